// Finding a store's builds for an input that has no identity. A folder is searched through its manifests. A web server
// cannot be searched, so a store also keeps a list of builds for each name.
#pragma once

#include <mutex>

#include "locate/store_manifest.h"

namespace inspect::store {

struct NamedBuild {
  Identity identity;
  /// PE only. See image_key().
  std::string image_key;

  bool operator==(const NamedBuild&) const = default;
};

/// Empty if the name is not fit to be part of a path.
std::string name_list_path(std::string_view name);

/// A line that makes no sense is skipped.
std::vector<NamedBuild> parse_name_list(std::string_view text);

/// None if the store has no such list.
std::vector<NamedBuild> read_name_list(const std::string& root, std::string_view name);

/// The identities of those builds that have the timestamp and size in `names`, or of all if it has none.
std::vector<Identity> identities_for(const std::vector<NamedBuild>& builds, const ImageNames& names);

/// What the lists say of each build, by its key: its identity and names. They outlast a build whose folder is lost.
std::map<std::string, Manifest> listed_builds(const std::string& root);

/// Puts the build on the list for each of its names, or takes it off. They throw Error if they cannot write.
void list_under_names(const std::string& root, const Manifest& manifest);
void unlist_under_names(const std::string& root, const Manifest& manifest);

/// The names in the stores that one session has searched. Safe to use from several threads.
class NameCache {
 public:
  /// The builds that are called `names.file`, or failing that, called so under another spelling or suffix.
  std::vector<Identity> builds_called(const std::string& root, const ImageNames& names);

 private:
  struct Entry {
    NamedBuild build;
    std::vector<std::string> names;
  };

  std::mutex mutex_;
  /// By the store's root, and then by the build's key.
  std::map<std::string, std::map<std::string, Entry>> stores_;
};

}  // namespace inspect::store
