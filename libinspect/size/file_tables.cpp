#include "size/file_tables.h"

#include "formats/coff/file.h"
#include "formats/elf/file.h"
#include "formats/macho/file.h"

namespace inspect::size {
namespace {

void add_elf_tables(const elf::File& file, std::vector<FileTable>& tables) {
  const elf::Header& header = file.header();
  tables.push_back({"[headers]", 0, header.is_64 ? 64U : 52U});
  tables.push_back({"[headers]", header.segments_offset, file.segments().size() * (header.is_64 ? 56 : 32)});
  tables.push_back({"[headers]", header.sections_offset, file.sections().size() * (header.is_64 ? 64 : 40)});
  if (!file.sections().empty()) return;
  for (const elf::Segment& segment : file.segments()) {
    if (segment.type != elf::pt::load) continue;
    tables.push_back({fmt::format("[segment {}]", &segment - file.segments().data()), segment.offset, segment.file_size,
                      segment.address, segment.memory_size, (segment.flags & elf::pf::write) != 0});
  }
}

void add_macho_tables(const macho::File& file, std::vector<FileTable>& tables) {
  constexpr u32 required = 0x80000000, dysymtab = 0xb, dyld_info = 0x22;
  // These commands have only an offset and a size.
  constexpr std::pair<u32, const char*> plain_tables[] = {{0x1d, "[code signature]"},  {0x1e, "[segment split info]"},
                                                          {0x26, "[function starts]"}, {0x29, "[data in code]"},
                                                          {0x2e, "[linker hints]"},    {0x33, "[exports]"},
                                                          {0x34, "[fixups]"}};
  const bool is_64 = file.header().is_64;
  u64 headers_size = is_64 ? 32 : 28;
  for (const macho::LoadCommand& command : file.commands()) headers_size += command.bytes.size();
  tables.push_back({"[headers]", 0, headers_size});
  for (const macho::Section& section : file.sections()) {
    tables.push_back({"[relocations]", section.relocations_offset, u64{8} * section.relocation_count});
  }
  for (const macho::LoadCommand& command : file.commands()) {
    Reader in = file.reader(command.bytes, "load command").at(8);
    const auto add = [&](const char* name, u64 entry_size) {
      const u32 offset = in.read_u32();
      tables.push_back({name, offset, in.read_u32() * entry_size});
    };
    const u32 type = command.type & ~required;
    if (type == macho::lc::symtab) {
      add("[symbol table]", is_64 ? 16 : 12);
      add("[string table]", 1);
    } else if (type == dysymtab) {
      in.seek(56);
      add("[indirect symbols]", 4);
      add("[relocations]", 8);
      add("[relocations]", 8);
    } else if (type == dyld_info) {
      for (const char* name : {"[fixups]", "[fixups]", "[fixups]", "[fixups]", "[exports]"}) add(name, 1);
    }
    for (const auto& [known, name] : plain_tables) {
      if (type == known) add(name, 1);
    }
  }
}

void add_coff_tables(const coff::File& file, std::vector<FileTable>& tables) {
  const coff::Header& header = file.header();
  tables.push_back({"[headers]", 0, header.headers_size});
  for (const coff::Section& section : file.sections()) {
    tables.push_back({"[relocations]", section.relocations_offset, u64{10} * section.relocation_count});
    // An image's sections are padded to the file alignment, which is at least this.
    constexpr u64 file_alignment = 512;
    const u64 end = u64{section.offset} + section.stored_size;
    if (file.is_image() && section.stored_size != 0)
      tables.push_back({"[padding]", end, align_up(end, file_alignment) - end});
  }
  const u64 symbols_size = header.symbol_count * header.symbol_size();
  tables.push_back({"[symbol table]", header.symbols_offset, symbols_size});
  tables.push_back({"[string table]", header.symbols_offset + symbols_size, file.strings().size()});
  // The certificates are not loaded, so their entry holds an offset in the file.
  constexpr unsigned certificates = 4;
  tables.push_back({"[code signature]", file.directory(certificates).rva, file.directory(certificates).size});
}

}  // namespace

std::vector<FileTable> file_tables(const Binary& binary, Problems& problems) {
  std::vector<FileTable> tables;
  attempt(problems, [&] {
    if (binary.elf() != nullptr) add_elf_tables(*binary.elf(), tables);
    if (binary.macho() != nullptr) add_macho_tables(*binary.macho(), tables);
    if (binary.coff() != nullptr) add_coff_tables(*binary.coff(), tables);
  });
  return tables;
}

}  // namespace inspect::size
