// A core has no list of images as such. The kernel and gdb list mapped files, and QEMU leaves only the loader's list.
#pragma once

#include <map>

#include "dumps/dump.h"

namespace inspect {

/// An entry of NT_FILE.
struct MappedPart {
  AddressRange range;
  u64 file_offset = 0;
  std::string_view path;
};

/// What a core's notes say of its images.
struct CoreClues {
  std::vector<MappedPart> files;
  /// The auxiliary vector.
  std::map<u64, u64> auxiliary;
  /// The first word of the command line, unless the process has put a title there.
  std::string program_path;
};

/// `dump` has its memory already.
void add_core_images(const CoreClues& clues, Dump& dump);

}  // namespace inspect
