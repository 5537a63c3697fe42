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

/// Owns the bytes of its filings.
class Extras {
 public:
  /// A build from another store brings the sources that it had there.
  Extras(const std::string& root, const Module& module, const ImageNames& names,
         const std::optional<StoreOrigin>& origin, const BuildFolder& folder, const AddOptions& options);

  const std::vector<Filing>& filings() const { return filings_; }

 private:
  void add_sources_from(const StoreOrigin& origin, const BuildFolder& folder, Search& search);

  std::vector<Filing> filings_;
};

}  // namespace inspect::store
