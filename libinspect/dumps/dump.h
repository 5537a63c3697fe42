// A core or a minidump as one model of a stopped process: its threads, its images and some of its memory.
#pragma once

#include "object/binary.h"
#include "traces/frames.h"
#include "unwind/memory.h"
#include "unwind/registers.h"

namespace inspect {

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
  /// From its header on.
  AddressRange range;
  /// What an ELF image's file must agree with, where the dump has no build ID for it.
  std::optional<u64> dynamic_address;
  std::optional<u64> entry_address;
  /// Set only where the images come from the dynamic loader's own list.
  bool is_loader = false;

  std::string name() const;
};

struct DumpCrash {
  /// Such as "SIGSEGV" or "EXCEPTION_ACCESS_VIOLATION".
  std::string cause;
  /// The memory that could not be used, or the instruction that could not be run.
  std::optional<u64> address;
};

struct Dump {
  enum class Kind { core, minidump };

  std::string path;
  Kind kind = Kind::core;
  Arch arch;
  /// That of its images, which stands for the system: ELF for Linux and Android, Mach-O for Apple's, PE for Windows.
  Format image_format = Format::elf;
  std::string process;
  std::optional<u64> process_id;
  /// Nothing if the dump was taken of a process that had not crashed.
  std::optional<DumpCrash> crash;
  /// The crashed one first.
  std::vector<DumpThread> threads;
  /// By address.
  std::vector<DumpImage> images;
  unwind::Memory memory;
  /// Damage met while reading; what could be read is still here.
  Problems problems;

  /// A core as the ELF file that it is. Null for a minidump.
  BinaryPtr core_file;
  /// Keeps alive the bytes that the rest refers to.
  std::shared_ptr<const void> storage;
};

/// "core" or "minidump".
std::string_view name_of(Dump::Kind kind);

/// Whether a regular file is there that holds a core or a minidump, compressed or not.
bool is_dump_file(const std::string& path);

/// These throw an Error that names the file if it is no dump, or if nothing of it can be read.
Dump open_dump(const std::string& path);
Dump open_dump(const std::shared_ptr<const MappedFile>& file);

}  // namespace inspect
