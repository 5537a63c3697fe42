// A path inside an input was chosen by whoever made that input. Windows signs in to any server that a path names, so
// such a path is followed onto the network only where the user's prefix map leads it there.
#pragma once

#include "locate/search.h"
#include "support/files.h"
#include "support/path.h"

namespace inspect {

/// Only the file's name, if `recorded` is on a network share.
inline std::string_view kept_off_network(std::string_view recorded) {
  return reaches_network(recorded) ? base_name(recorded) : recorded;
}

/// Where to look for the file that an input records.
inline std::string place_of_recorded(const SearchOptions& options, std::string_view recorded) {
  std::string mapped = remap_path(options, recorded);
  return mapped != recorded ? mapped : std::string(kept_off_network(recorded));
}

}  // namespace inspect
