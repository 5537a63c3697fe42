// The files that a build has only if they are asked for: a Breakpad file that we write, and its sources.
#pragma once

#include "store/build_folder.h"
#include "store/filings.h"

namespace inspect::store {

/// The store that a file lies in, and what that has on record for the file's build.
struct StoreOrigin {
  std::string root;
  /// The file's path from the root.
  std::string path;
  Manifest manifest;
};

std::optional<StoreOrigin> store_origin_of(const Binary& file);

/// Writes the module's Breakpad file, which has no name on the store's disk.
BinaryPtr make_breakpad_file(const std::string& root, const Module& module, const ImageNames& names, unsigned threads);

/// The source files that match their checksums. Any other file could be another revision, or anything that a stranger's
/// binary names. The search is warned of those that are left out.
std::vector<Filing> source_filings_of(const Module& module);

/// The sources that a build has in another store and lacks in `folder`.
std::vector<Filing> source_filings_from(const StoreOrigin& origin, const BuildFolder& folder, Search& search);

}  // namespace inspect::store
