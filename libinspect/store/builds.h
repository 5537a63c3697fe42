// What a symbol store holds: listing, removing and pruning its builds. Each function takes a folder that is a store.
#pragma once

#include "inspect/store.h"
#include "locate/store_manifest.h"

namespace inspect::store {

/// The key of the build that `id` names, in any case and with or without dashes. Empty if the store lacks it.
std::string find_key(const std::string& root, std::string_view id);

struct Build {
  Manifest manifest;
  StoredBuild report;
};

/// A build that cannot be read has that as its fault.
Build read_build(const std::string& root, const std::string& key);

/// See Store::remove().
StoredBuild remove_build(const std::string& root, const std::string& key);

/// The builds that meet the rule, and the dwz files that only they need.
std::vector<Build> choose_to_prune(const std::string& root, const PruneRule& rule);

/// What stopped a file from being read, as a fault of that file.
StoreFault fault_from(const std::string& path, const Reason& reason);

}  // namespace inspect::store
