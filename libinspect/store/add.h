// Filing binaries, their debug info and their indexes in a symbol store.
#pragma once

#include "inspect/store.h"
#include "locate/search.h"

namespace inspect::store {

/// See Store::add().
std::vector<AddedBuild> add_paths(const std::string& root, const std::vector<std::string>& paths,
                                  const AddOptions& options);

/// The name and identity of each debug file that a binary led to, which needs no adding of its own.
using FilesRead = std::vector<std::pair<std::string, Identity>>;

/// Adds one form of a build. `context` stands for the search options. Throws Error if the binary has no identity, or a
/// file cannot be written.
AddedBuild add_build(const std::string& root, const BinaryPtr& binary, const AddOptions& options,
                     const SearchContext& context, FilesRead& files_read);

/// A dwz file, which serves several programs and describes none by itself.
bool is_supplement(const Binary& file);

}  // namespace inspect::store
