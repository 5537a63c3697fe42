// Reading a store's files against their checksums. A store is whole only if every file that a reader can reach has
// been.
#pragma once

#include "store/builds.h"

namespace inspect::store {

StoredBuild verify_build(const std::string& root, const std::string& key);
StoreCheck verify_store(const std::string& root);

}  // namespace inspect::store
