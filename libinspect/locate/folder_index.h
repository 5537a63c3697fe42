// Finding files by what they are, whatever they are called. A crash report asks about one folder many times, so a
// session keeps what it has read of each, and looks again when that lacks something.
#pragma once

#include <atomic>
#include <list>
#include <mutex>
#include <unordered_set>

#include "object/binary.h"

namespace inspect {

/// Safe to use from several threads. It throws no Error.
class FolderIndexes {
 public:
  /// The files, slices and packages' members under `folders` that have this identity, those with DWARF first. A folder
  /// is walked only if its `.build-id` entry is not the answer.
  std::vector<BinaryPtr> find(const std::vector<std::string>& folders, const Identity& identity);

  /// As find(), in the dSYMs that lie directly in `folder`.
  std::vector<BinaryPtr> find_in_dsyms(const std::string& folder, const Identity& uuid);

  /// Those under `folder` that have one of the keys of file_keys.h. A store's own builds are not among them.
  std::vector<BinaryPtr> find_by_key(const std::string& folder, const std::string& key);

  /// The paths of the files at any depth whose names have this name_key(). No file is read.
  std::vector<std::string> files_called(const std::string& folder, const std::string& key);

  /// The build_key() of every build under `folders`, those in stores too. This reads every other file.
  std::unordered_set<std::string> build_keys_under(const std::vector<std::string>& folders);

  /// What the finders could not read under `folders`, and so may have missed.
  Problems unreadable_under(const std::vector<std::string>& folders);

  /// Until this is called, a folder is taken to be as it was when it was last listed.
  void expect_changes() { ++generation_; }

 private:
  class Index;
  enum class Scope { all_files, dsyms };

  std::shared_ptr<Index> index_of(const std::string& folder, Scope scope);

  std::atomic<u64> generation_ = 1;
  std::mutex mutex_;
  /// The one that was used last comes first.
  std::list<std::shared_ptr<Index>> indexes_;
};

/// None for a file that is unreadable or is no binary: a folder of debug files holds all sorts.
std::vector<BinaryPtr> binaries_with_identity(const std::string& path, const Identity& identity);

}  // namespace inspect
