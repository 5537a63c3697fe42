// Which servers to ask, and under which paths they may have a file.
#pragma once

#include "locate/server_request.h"

namespace inspect {

/// URLs and folders, in the order in which to ask them.
std::vector<std::string> servers_for(const SearchOptions& options, const ServerRequest& request);

/// Where the file goes in a store.
std::string stored_path_for(const ServerRequest& request);

/// The file at the root of a store that has a further level of folders, named for the first two letters of each name.
inline constexpr std::string_view two_tier_marker = "index2.txt";

struct ServerPath {
  std::string path;
  /// It is a `file.ptr`, which says where the file is.
  bool is_pointer = false;
  /// It is of use only in a store that has two tiers.
  bool is_two_tier = false;
  /// debuginfod's protocol has it too.
  bool is_for_debuginfod = false;
};

/// Likeliest first. A folder has more of them than a URL, since each guess there is cheap.
std::vector<ServerPath> server_paths_for(const ServerRequest& request, bool is_folder);

}  // namespace inspect
