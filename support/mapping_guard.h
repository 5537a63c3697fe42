// A read past the end of a mapped file that has shrunk raises SIGBUS, which would kill a host of the library. Only a
// signal handler can prevent that, and a handler belongs to the whole process, so this is the library's one piece of
// process-wide state. The handler is in place only while a file is mapped. It gives zeros for the lost pages of those
// files, and passes every other signal to the action that it found.
#pragma once

#include "support/bytes.h"

namespace inspect {

/// One mapping's place in the list that the handler reads.
class MappingGuard {
 public:
  /// `path` must outlive the guard.
  MappingGuard(Bytes mapping, const char* path);
  MappingGuard(const MappingGuard&) = delete;
  MappingGuard& operator=(const MappingGuard&) = delete;
  ~MappingGuard();

  /// For a mapping that no longer depends on its file: the handler need not stay for it.
  void stand_down();

  /// Whether zeros have taken the place of some of the file.
  bool has_lost_pages() const;

  struct Slot;

 private:
  Slot* slot_;
  bool needs_handler_;
};

/// What stands between a read of a lost page, on this thread, and the host's death.
enum class Protection {
  /// The program's own handler, or the library's where the host has none.
  own_handler,
  /// The library's handler, which lies over the host's and passes the host's signals on.
  chained_handler,
  /// The host has since put a handler of its own on top, or blocks the signal. That is left as it is.
  none,
};

/// For a caller that holds a MappingGuard. It takes two system calls in a host.
Protection current_protection();

/// How many times zeros have been given, in any mapping.
u64 count_of_page_losses();

/// The path of the mapping that holds `address`, or null. Safe in a signal handler.
const char* mapped_path_at(const void* address);

}  // namespace inspect
