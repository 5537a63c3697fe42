#include "formats/coff/directories.h"

namespace inspect::coff {
namespace {

/// Follows UNW_FLAG_CHAININFO, and the indirect entries of post-link optimisers, to the function's first range.
u32 x64_function_entry(const File& file, u32 begin, u32 unwind_rva) {
  constexpr unsigned longest_chain = 32;
  constexpr u8 chained_flag = 4 << 3;
  for (unsigned step = 0; step < longest_chain; ++step) {
    Reader in = file.reader_at(unwind_rva & ~1U, "unwind information");
    if ((unwind_rva & 1) == 0) {
      const Bytes header = in.read_bytes(4);
      if ((header[0] & chained_flag) == 0) break;
      in.skip(2 * align_up(header[2], 2));  // the unwind codes
    }
    begin = in.read_u32();
    in.skip(4);
    unwind_rva = in.read_u32();
  }
  return begin;
}

/// ARM counts instructions: in the entry itself if it is packed, otherwise in the record that it points to.
u32 arm_function_units(const File& file, u32 unwind_word) {
  if ((unwind_word & 3) != 0) return unwind_word >> 2 & 0x7ff;
  return file.reader_at(unwind_word, "unwind information").read_u32() & 0x3ffff;
}

}  // namespace

std::vector<Export> read_all_exports(const File& file) {
  std::vector<Export> exports;
  const Directory directory = file.directory(directory::exports);
  if (directory.rva == 0 || directory.size == 0) return exports;
  Reader in = file.reader_at(directory.rva, "export table").at(16);
  const u32 first_ordinal = in.read_u32();
  const u32 address_count = in.read_u32();
  const u32 name_count = in.read_u32();
  if (address_count == 0) return exports;
  const Reader addresses = file.reader_at(in.read_u32(), "export addresses").take_records(address_count, 4);
  const auto add = [&](std::string_view name, u32 index) {
    const u32 rva = addresses.at(u64{4} * index).read_u32();
    if (rva == 0) return;  // an ordinal that is not in use
    const bool is_forwarded = rva - directory.rva < directory.size;
    exports.push_back({name, rva, first_ordinal + index,
                       is_forwarded ? file.reader_at(rva, "export forwarder").read_string() : std::string_view()});
  };
  std::vector<bool> is_named(address_count);
  if (name_count != 0) {
    Reader names = file.reader_at(in.read_u32(), "export names").take_records(name_count, 4);
    for (Reader indices = file.reader_at(in.read_u32(), "export ordinals"); !names.at_end();) {
      const u16 index = indices.read_u16();
      add(file.reader_at(names.read_u32(), "export name").read_string(), index);
      is_named[index] = true;
    }
  }
  for (u32 index = 0; index < address_count; ++index) {
    if (!is_named[index]) add({}, index);
  }
  return exports;
}

std::vector<Export> read_exports(const File& file) {
  std::vector<Export> exports = read_all_exports(file);
  std::erase_if(exports, [](const Export& entry) { return entry.name.empty() || !entry.forwarded_to.empty(); });
  return exports;
}

std::string_view read_export_name(const File& file) {
  const Directory directory = file.directory(directory::exports);
  const u32 rva = directory.size == 0 ? 0 : file.reader_at(directory.rva, "export table").at(12).read_u32();
  return rva == 0 ? std::string_view() : file.reader_at(rva, "DLL name").read_string();
}

std::vector<UnwindRange> read_unwind_ranges(const File& file) {
  std::vector<UnwindRange> ranges;
  const Directory directory = file.directory(directory::exceptions);
  const u16 target = file.header().machine;
  const bool is_x64 = target == machine::amd64;
  if (directory.size == 0 || !(is_x64 || target == machine::arm64 || target == machine::armnt)) return ranges;
  const u32 instruction_size = target == machine::arm64 ? 4 : 2;
  Reader in = file.reader_at(directory.rva, "exception table").take(directory.size);
  const u64 entry_size = is_x64 ? 12 : 8;
  ranges.reserve(in.remaining() / entry_size);
  while (in.remaining() >= entry_size) {
    const u32 begin = is_x64 ? in.read_u32() : in.read_u32() & ~1U;
    const u32 second = in.read_u32();
    const u32 unwind_rva = is_x64 ? in.read_u32() : 0;
    if (begin == 0) continue;  // padding left by an incremental link
    ranges.push_back(is_x64 ? UnwindRange{begin, second, x64_function_entry(file, begin, unwind_rva)}
                            : UnwindRange{begin, begin + instruction_size * arm_function_units(file, second), begin});
  }
  return ranges;
}

std::optional<PdbReference> read_pdb_reference(const File& file) {
  constexpr u64 entry_size = 28;
  constexpr u32 codeview_type = 2;
  const Directory directory = file.directory(directory::debug);
  if (directory.size == 0) return std::nullopt;
  Reader in = file.reader_at(directory.rva, "debug directory").take(directory.size);
  while (in.remaining() >= entry_size) {
    Reader entry = in.take(entry_size);
    entry.skip(12);
    if (entry.read_u32() != codeview_type) continue;
    const u32 size = entry.read_u32();
    entry.skip(4);  // the address; the record need not be loaded
    Reader record(slice(file.bytes(), entry.read_u32(), size, "the CodeView record"), ByteOrder::little,
                  "CodeView record");
    if (as_text(record.read_bytes(4)) != "RSDS") continue;
    PdbReference reference;
    reference.guid = record.read_bytes(16);
    reference.age = record.read_u32();
    reference.path = until_nul(as_text(record.rest()));
    return reference;
  }
  return std::nullopt;
}

bool is_wholly_managed(const File& file) {
  // ReadyToRun's precompiled assemblies have the second flag in place of the first.
  constexpr u32 il_only = 1, il_library = 4;
  const Directory directory = file.directory(directory::runtime_header);
  if (directory.size == 0) return false;
  return (file.reader_at(directory.rva, ".NET header").at(16).read_u32() & (il_only | il_library)) != 0;
}

}  // namespace inspect::coff
