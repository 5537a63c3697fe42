// The places where each platform keeps DWARF that was moved out of a binary, in the order in which they are tried.
#pragma once

#include "locate/candidates.h"
#include "locate/links.h"

namespace inspect {

/// Where distributions install debug files.
inline constexpr std::string_view system_debug_folder = "/usr/lib/debug";

/// The file that holds the DWARF of the search's binary. Its identity decides; failing that, the CRC in `link`.
Wanted debug_file_of(const Binary& binary, const std::optional<DebugLink>& link);

/// `.gnu_debuglink`, build-ID folders and debuginfod.
void try_gnu_places(Candidates& candidates, const Search& search, const std::optional<DebugLink>& link);

/// dSYMs beside the binary and beside each bundle that encloses it.
void try_dsym_places(Candidates& candidates, const Binary& binary);

/// The dwz file that `referrer` names.
void try_supplement_places(Candidates& candidates, const Search& search, const Binary& referrer,
                           const SupplementLink& link);

}  // namespace inspect
