// A core or a minidump as one model of a stopped process: its threads, its images and some of its memory.
#pragma once

#include "inspect/stack.h"
#include "locate/image_description.h"
#include "object/binary.h"
#include "unwind/memory.h"
#include "unwind/registers.h"

namespace inspect {

class PackedCore;

struct DumpThread {
  u64 id = 0;
  /// Cores record none.
  std::string name;
  /// For the crashed thread, as they were at the fault.
  unwind::Registers registers;
  /// Why it has no registers.
  std::string damage;
  bool is_crashed = false;
  /// Breakpad on Windows lists the thread that wrote the dump, whose stack went on changing meanwhile.
  bool is_writer = false;
};

struct DumpImage {
  ImageDescription logged;
  /// From its header to its end. Other things may lie in the gaps between its segments.
  AddressRange range;
  /// The addresses that are its own, in order. No two images share one.
  std::vector<AddressRange> parts;
  /// What an ELF image's file must agree with, where the dump has no build ID for it.
  std::optional<u64> dynamic_address;
  /// Only the program has one.
  std::optional<u64> entry_address;
  /// Set only where the dump has the dynamic loader's own list.
  bool is_loader = false;
  /// It is the one program of a board with no loader, and nothing says where it starts or ends.
  bool is_firmware = false;
  /// The JSON text of its package note, if it has one.
  std::string_view package;

  std::string name() const;
  /// Linux adds " (deleted)" to the path of a mapped file that has been removed or replaced.
  void set_path(std::string_view path);

  /// How far the image lies above the addresses of a file of its build. Throws for a file that DumpImages refuses.
  u64 slide_of(const Binary& file) const;
};

/// Where MSVC's runtime left a thrown object and the table of its types.
struct WindowsThrow {
  u64 object = 0;
  u64 throw_info = 0;
  /// What the table's links count from.
  u64 image_base = 0;
};

struct Dump {
  std::string path;
  DumpKind kind = DumpKind::core;
  Arch arch;
  /// The format of its images tells the system: ELF is Linux or Android, Mach-O is Apple's, and PE is Windows.
  Format image_format = Format::elf;
  std::string process;
  std::optional<u64> process_id;
  /// The arguments with spaces between them. A core keeps only the first 80 bytes.
  std::string command_line;
  /// As the dump's own records have it. Nothing if the dump was taken of a process that had not crashed.
  std::optional<Crash> crash;
  std::optional<WindowsThrow> windows_throw;
  /// What Apple's libraries left in their `__crash_info` sections.
  std::vector<std::string> annotations;
  /// A debugger wrote it, so its signal may be that of a breakpoint.
  bool is_from_debugger = false;
  /// The crashed one first.
  std::vector<DumpThread> threads;
  /// By address.
  std::vector<DumpImage> images;
  /// Windows' list of recently unloaded images. They may overlap each other and the loaded ones.
  std::vector<DumpImage> unloaded_images;
  unwind::Memory memory;
  /// Damage met while reading; what could be read is still here.
  Problems problems;

  /// A core as the ELF or Mach-O file that it is. Null for a minidump.
  BinaryPtr core_file;
  /// Null unless it is a compressed core.
  std::shared_ptr<const PackedCore> packed;
  /// Keeps alive the bytes that the rest refers to.
  std::shared_ptr<const MappedFile> file;
  /// The index in `images` of each part.
  RangeIndex<size_t> image_parts;

  /// Null if the address is in none.
  const DumpImage* image_at(u64 address) const;
  /// For an address that no loaded image has. Null unless the list agrees on one image that was there.
  const DumpImage* unloaded_image_at(u64 address) const;
};

inline constexpr std::string_view microdump_start = "-----BEGIN BREAKPAD MICRODUMP-----";
inline constexpr std::string_view microdump_end = "-----END BREAKPAD MICRODUMP-----";

/// Whether it is a core or a minidump, compressed or not.
bool holds_dump(const MappedFile& file);
/// The same, and false unless a regular file is there.
bool is_dump_file(const std::string& path);

/// These throw an Error that names the file if it is no dump, or if nothing of it can be read.
Dump open_dump(const std::string& path, PathOrigin origin = PathOrigin::user);
Dump open_dump(const std::shared_ptr<const MappedFile>& file);

}  // namespace inspect
