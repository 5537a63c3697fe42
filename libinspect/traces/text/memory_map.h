#pragma once

#include "images/image_map.h"

namespace inspect {

/// Adds the code of a file that a row of /proc/PID/maps or of gdb's `info proc mappings` shows.
/// Returns whether the text is such a row, of code or not.
bool read_memory_map_row(std::string_view text, ImageMap& images);

}  // namespace inspect
