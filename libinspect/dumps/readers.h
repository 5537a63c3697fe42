// One reader for each format of dump. Each throws only if the headers are unreadable, and its Error names no file.
#pragma once

#include <map>
#include <set>

#include "dumps/core_memory.h"
#include "formats/minidump/file.h"

namespace inspect {

/// `dump` has its `core_file` already.
void read_elf_core(const CoreBytes& bytes, Dump& dump);
void read_macho_core(const CoreBytes& bytes, Dump& dump);

void read_minidump(Bytes bytes, Dump& dump);

bool has_microdump(std::string_view log);
void read_microdump(std::string_view log, Dump& dump);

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

struct WindowsThread {
  /// The address of its TEB.
  u64 environment_block = 0;
  Bytes context;
};

/// Makes a 64-bit dump of a 32-bit process describe the 32-bit side. `dump` is otherwise whole, and `threads` is by ID.
void turn_to_wow64_guest(const std::map<u64, WindowsThread>& threads, Dump& dump);

/// Joins the modules that Breakpad split, and moves each to where the loader put it. Either list may be empty.
void mend_linux_modules(const std::vector<LinuxMapping>& maps, std::set<u64> load_addresses, Dump& dump);

}  // namespace inspect
