// Listing folders.
#pragma once

#include "object/binary.h"
#include "support/files.h"

namespace inspect {

/// By its name alone.
bool is_dsym(std::string_view path);

/// The paths of a folder's entries, sorted. A folder that cannot be listed joins `problems`.
std::vector<std::string> entries_of(const std::string& folder, Problems& problems);

/// Every regular file at any depth, in a fixed order. Of links to folders, only those to bundles are followed.
/// If `folder` is a file, such as a zip of debug files, it is the one that is listed.
std::vector<std::string> files_under(const std::string& folder, Problems& problems);

struct FolderListing {
  /// Binaries, compressed binaries and packages. A file with several names is listed once.
  std::vector<std::string> paths;
  /// How many files are none of those.
  u64 others = 0;
};

/// By their first bytes alone, so one that is damaged further on is listed too.
FolderListing binary_files_under(const std::string& folder, Problems& problems);

/// `folder/.build-id/ab/cdef….debug`.
std::string build_id_path(std::string_view folder, const Identity& build_id);

}  // namespace inspect
