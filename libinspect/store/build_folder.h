// One build's files in a store, open for a change. It holds the build's lock for as long as it lives.
#pragma once

#include "inspect/store.h"
#include "locate/store_manifest.h"
#include "support/new_file.h"

namespace inspect::store {

/// By the name that a manifest gives the file.
StorePart part_of(std::string_view name);

class BuildFolder {
 public:
  /// Makes the store and the folder if need be. Each method throws Error if it cannot write.
  BuildFolder(const std::string& root, const Identity& identity);

  Manifest& manifest() { return manifest_; }

  /// The path of the file that the manifest lists, from the working folder. Empty if it lists none.
  std::string path_to(std::string_view name) const;

  /// Whether the file is there and matches its checksum, if it has one.
  bool is_intact(std::string_view name) const;

  /// Null unless the file is intact and can be read.
  BinaryPtr open(std::string_view name) const;

  /// Whether the stored file has these very bytes.
  bool holds(std::string_view name, Bytes bytes) const;

  /// Stores the bytes in place of any file of that name. `named_path` is the place in Microsoft's or Breakpad's
  /// layout, if there is one. `before_publishing` may throw to give up.
  void put(const std::string& name, Bytes bytes, const std::string& named_path,
           const std::function<void()>& before_publishing);

  /// Records a file that is in its place, and mends its links.
  void record(const std::string& name, const std::string& path, Checksum checksum);

  StoreFile describe(std::string_view name, bool is_new) const;

  /// Writes the manifest. It goes last, so a build that has one is whole.
  void commit();

 private:
  void give_own_copies(std::string_view name, const std::string& path, Checksum checksum);

  const std::string root_;
  const FolderLock lock_;
  Manifest manifest_;
};

}  // namespace inspect::store
