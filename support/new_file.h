// Writing files that others may be reading: each appears whole or not at all, through a kill, a full disk or a second
// writer. Every function throws an Error that names the file and the cause.
#pragma once

#include <string>

#include "support/bytes.h"

namespace inspect {

/// A file that has no name until it is published. Where the system cannot make one, it has a hidden name meanwhile.
class NewFile {
 public:
  /// The start of such a hidden name. Only a writer that was killed leaves one behind.
  static constexpr std::string_view hidden_prefix = ".incoming-";

  /// Without the wait for the disk, a power cut may leave the file empty. That suits output that is easily made again.
  enum class Flush : bool { no, yes };

  /// Makes the file in `folder`, and that too if need be. It can be published anywhere on the same file system.
  explicit NewFile(const std::string& folder);
  NewFile(const NewFile&) = delete;
  NewFile& operator=(const NewFile&) = delete;
  ~NewFile();

  void append(Bytes bytes);

  /// Where what has been written so far can be read.
  const std::string& readable_path() const { return readable_path_; }

  /// Waits until the disk has it, and gives it its name. Returns false, and changes nothing, if the name is taken.
  bool publish(const std::string& path);

  /// As publish(), but takes the name from a file that has it. Those who have that file open keep its contents.
  void publish_over(const std::string& path, Flush flush = Flush::yes);

 private:
  bool link_to(const std::string& path);
  void prepare_to_publish(const std::string& path, Flush flush);

  std::string folder_;
  int descriptor_ = -1;
  std::string readable_path_;
  bool has_hidden_name_ = false;
};

/// Makes a symbolic link, and its folder. Returns false if the name is taken. On Windows, where few users may make one,
/// it is a hard link or failing that a copy, so the target must be there.
bool publish_link(const std::string& path, const std::string& target);

/// Makes a folder, and keeps other processes that lock it waiting. A file system that has no locks is left unlocked, so
/// a lock may save work but must not be what keeps files whole.
class FolderLock {
 public:
  explicit FolderLock(const std::string& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  int descriptor_ = -1;
};

/// A number that changes whenever the file at `path` does, even if its size and date are kept. It is 0 if that cannot
/// be relied on: the file is missing, or changed so lately that another change could get the same time.
u64 change_mark(const std::string& path);

/// As change_mark(), for a file that may just have been written: it waits a moment if that helps.
u64 settled_change_mark(const std::string& path);

}  // namespace inspect
