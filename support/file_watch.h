// A process that answers for hours outlasts deployments, so it must notice what becomes of the files that it mapped.
#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <vector>

#include "support/mapped_file.h"

namespace inspect {

/// From best to worst.
enum class FileChange {
  none,
  /// The path now leads to another file, or to none. The mapping still holds the old bytes.
  replaced,
  /// The file was written in place, as `cp` does. The mapping now shows other bytes, and must not be read.
  overwritten,
};

/// Safe to use from several threads.
class FileWatch {
 public:
  struct Finding {
    FileChange change = FileChange::none;
    std::string path;
  };

  /// Bytes that came from no regular file cannot change, and are passed over. In a host of the library a small file is
  /// detached, so that it needs no signal handler.
  void add(const MappedFile& file);

  /// As add(), for one of what may be thousands, such as a debug map's objects. Its reader calls check_part() before
  /// each use, and check() passes over it unless it has been used since the last.
  void add_part(const MappedFile& file);

  /// The worst change so far. It takes a system call for each file, so a batch calls it once before and once after.
  /// It detaches every file if the host has taken the signal handler away.
  Finding check() const;
  /// As check(), with every part.
  Finding check_now() const;

  /// Whether a file shrank while it was being read, which spoils every answer since. It takes no system call.
  bool has_lost_pages() const;

  /// Throws if the part was overwritten. It looks once after each check(), and keeps count in `last_look`.
  void check_part(const MappedFile& file, std::atomic<u64>& last_look) const;

  /// The bytes in all of the files.
  u64 total_size() const;

 private:
  struct Watched {
    std::string path;
    FileStamp stamp;
    std::weak_ptr<const MappedFile> mapping;
  };

  void add_to(std::vector<Watched>& list, const MappedFile& file);
  void detach_if_unprotected() const;
  Finding look_at(std::span<const Watched> files) const;

  mutable std::mutex mutex_;
  std::vector<Watched> files_;
  std::vector<Watched> parts_;
  /// Those that have been read since the last check(), which the next looks at again.
  mutable std::vector<Watched> parts_in_use_;
  u64 total_size_ = 0;
  u64 detached_size_ = 0;
  /// Whether a file was too large to detach.
  mutable bool needs_handler_ = false;
  mutable Finding worst_;
  mutable std::atomic<u64> checks_ = 1;
  /// count_of_page_losses() when none was found to be ours.
  mutable std::atomic<u64> losses_of_others_ = 0;
};

}  // namespace inspect
