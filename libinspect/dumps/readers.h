// One reader for each format of dump. Each throws only if the headers are unreadable, and its Error names no file.
#pragma once

#include "dumps/core_memory.h"
#include "formats/minidump/file.h"

namespace inspect {

/// `dump` has its `core_file` already.
void read_elf_core(const CoreBytes& bytes, Dump& dump);
void read_macho_core(const CoreBytes& bytes, Dump& dump);

void read_minidump(Bytes bytes, Dump& dump);

// The parts of read_minidump().

/// A line of /proc/PID/maps.
struct LinuxMapping {
  AddressRange range;
  bool is_executable = false;
  u64 file_offset = 0;
  std::string_view path;
};

void read_minidump_images(const minidump::File& file, const std::vector<LinuxMapping>& maps, Dump& dump);
/// `dump` has its crash already.
void read_crashpad_annotations(const minidump::File& file, Dump& dump);

/// Linux adds " (deleted)" to the path of a mapped file that has been removed or replaced.
std::string_view without_deleted_mark(std::string_view path);

}  // namespace inspect
