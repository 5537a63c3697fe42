// From a dump to the named frames of its threads.
#pragma once

#include <map>

#include "dumps/dump_images.h"
#include "unwind/walk.h"

namespace inspect {

/// What is at the address of a frame. All the frames that have one address share it.
struct FrameSite {
  /// Null if the address is in no image.
  const DumpImage* image = nullptr;
  Result result;
};

struct ThreadStack {
  const DumpThread& thread;
  unwind::Walk walk;
  /// One for each of the walk's frames.
  std::vector<const FrameSite*> sites;

  /// Whether it reaches the stack's end with no guess, and each frame has a name.
  bool is_complete() const;
};

struct StackOptions {
  /// Only the thread with this ID.
  std::optional<u64> thread;
  bool scan = false;
  LookupOptions lookup{.folded = true};
};

/// Borrows from `images`.
class Stacks {
 public:
  /// Throws if the architecture cannot be unwound, or there is no such thread.
  Stacks(DumpImages& images, const StackOptions& options);
  Stacks(const Stacks&) = delete;

  /// In the dump's order.
  const std::vector<ThreadStack>& threads() const { return threads_; }

  /// By address, and whether that is a return address.
  using Sites = std::map<std::pair<u64, bool>, FrameSite>;
  const Sites& sites() const { return sites_; }

 private:
  void walk_threads(DumpImages& images, const StackOptions& options);
  void read_debug_info(DumpImages& images) const;

  std::vector<ThreadStack> threads_;
  Sites sites_;
};

}  // namespace inspect
