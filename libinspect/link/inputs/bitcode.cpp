#include "link/inputs/bitcode.h"

#include "base/decompress.h"
#include "formats/coff/symbols.h"
#include "formats/elf/symbols.h"
#include "link/limits.h"
#include "support/error.h"

#include <algorithm>

namespace inspect::link {
namespace {

constexpr std::string_view bitcode_magic = "BC\xc0\xde";
constexpr std::string_view wrapper_magic = "\xde\xc0\x17\x0b";
constexpr u32 string_table_block = 23, symbol_table_block = 25;

/// Flags of a symbol in LLVM's IRSymtab.
namespace ir {
constexpr u32 visibility = 3, hidden = 1, has_uncommon = 1 << 2, undefined = 1 << 3, weak = 1 << 4, common = 1 << 5,
              used = 1 << 7, global = 1 << 10, format_specific = 1 << 11;
}

/// Both tables are a block with one abbreviation, 21 bits long, and then one blob: a 3-bit code, a length in 6-bit
/// chunks, and the bytes from the next word on.
Bytes blob_of(Reader block) {
  const u64 bits = Reader(block).read_u64();
  u64 length = 0;
  unsigned place = 24;
  for (unsigned shift = 0; place <= 58; shift += 5) {
    const u64 chunk = bits >> place;
    length |= (chunk & 31) << shift;
    place += 6;
    if ((chunk & 32) == 0) break;
  }
  block.skip(align_up(place, 32) / 8);
  return block.read_bytes(length);
}

class LlvmBitcode : public ObjectFile {
 public:
  explicit LlvmBitcode(Bytes bytes) {
    kind = ObjectKind::llvm_bitcode;
    Reader in(bytes, ByteOrder::little, "bitcode");
    if (as_text(bytes).starts_with(wrapper_magic)) {
      Reader wrapper = in.at(8);
      in.seek(wrapper.read_u32());
      in = in.take(wrapper.read_u32());
    }
    Bytes table;
    // At the top level there are only blocks, each with its ID in one word and its length in the next.
    for (in.skip(bitcode_magic.size()); in.remaining() > 8;) {
      const u32 id = in.read_u32() >> 2 & 0xff;
      const Reader block = in.take_records(in.read_u32(), 4);
      if (id == symbol_table_block) table = blob_of(block);
      if (id == string_table_block) strings_ = blob_of(block);
    }
    if (table.empty()) {
      gap = "it is bitcode with no symbol table";
    } else {
      read_symbols(Reader(table, ByteOrder::little, "bitcode symbol table"));
    }
  }

  std::vector<Label> read_labels() const override { return labels_; }

 private:
  std::string_view read_name(Reader& in) const {
    const u32 offset = in.read_u32();
    return as_text(slice(strings_, offset, in.read_u32(), "a name in the bitcode symbol table"));
  }

  void read_symbols(const Reader& table) {
    Reader header = table.at(28);  // after the version, the producer, the modules and the COMDATs
    Reader records = table.at(header.read_u32());
    records = records.take_records(header.read_u32(), 24);
    Reader uncommon = table.at(header.read_u32());
    while (!records.at_end()) {
      const std::string_view name = read_name(records);
      records.skip(8);  // the name in the IR
      const bool is_in_comdat = records.read_u32() != none;
      const u32 flags = records.read_u32();
      std::string_view section;
      if ((flags & ir::has_uncommon) != 0) {
        uncommon.skip(16);  // a common symbol's size and alignment, and a COFF fallback
        section = read_name(uncommon);
      }
      add_symbol(name, flags | (is_in_comdat ? ir::weak : 0), section);
    }
  }

  void add_symbol(std::string_view name, u32 flags, std::string_view section) {
    if ((flags & ir::format_specific) != 0) return;
    const bool is_undefined = (flags & ir::undefined) != 0;
    u32 atom = none;
    if (!section.empty() && !is_undefined) {
      atom = static_cast<u32>(atoms.size());
      labels_.push_back({atom, name});
      // A Mach-O name may go on to give a type and attributes.
      atoms.push_back({.section = section.substr(0, section.find(',', section.find(',') + 1)),
                       .traits = trait::allocated | trait::uncompiled | ((flags & ir::used) != 0 ? trait::retain : 0)});
    }
    if ((flags & ir::global) == 0) return;
    const Definition strength = (flags & (ir::weak | ir::common)) != 0 ? Definition::weak : Definition::strong;
    symbols.push_back({.name = name,
                       .atom = atom,
                       .definition = is_undefined ? Definition::undefined : strength,
                       .is_weak_reference = (flags & ir::weak) != 0,
                       .is_hidden = (flags & ir::visibility) == ir::hidden});
  }

  Bytes strings_;
  std::vector<Label> labels_;
};

/// The kinds and visibilities are those of the linker plugin interface.
FileSymbol read_gcc_symbol(Reader& in) {
  enum : u8 { defined, weak_defined, undefined, weak_undefined };
  FileSymbol symbol{.name = in.read_string()};
  const bool is_in_comdat = !in.read_string().empty();
  const u8 kind = in.read_u8();
  symbol.is_hidden = in.read_u8() >= 2;
  in.skip(12);  // the size and the slot
  symbol.is_weak_reference = kind == weak_undefined;
  if (kind != undefined && kind != weak_undefined) {
    symbol.definition = kind == defined && !is_in_comdat ? Definition::strong : Definition::weak;
  }
  return symbol;
}

/// GCC packs each part of its bitcode as one zstd frame, which records its size. Before GCC 10, or if it was built
/// without zstd, it uses zlib.
std::string unpack_gcc_part(Bytes packed) {
  constexpr u32 zstd_magic = 0xfd2fb528;
  Reader in(packed, ByteOrder::little, "GCC's bitcode");
  const bool is_zstd = in.read_u32() == zstd_magic;
  const u8 descriptor = in.read_u8();
  const unsigned size_bytes = 1U << (descriptor >> 6);
  const bool has_window = (descriptor & 0x20) == 0;
  if (!is_zstd || (descriptor & 3) != 0 || (has_window && size_bytes == 1))
    fail("GCC's bitcode does not record its size");
  in.skip(has_window ? 1 : 0);
  const u64 size = in.read_sized(size_bytes) + (size_bytes == 2 ? 256 : 0);
  if (size > max_gcc_symbol_bytes) fail(ReasonCode::over_limit, "GCC's bitcode has {} bytes of symbols", size);
  std::string plain(size, '\0');
  unpack(Compression::zstd, packed, {reinterpret_cast<u8*>(plain.data()), plain.size()});
  return plain;
}

class GccBitcode : public ObjectFile {
 public:
  /// The records of `.gnu.lto_.symbol_nodes` change with each release, but in all a section's name is a C string.
  std::optional<std::vector<std::string>> read_uncompiled_sections() const override {
    std::vector<std::string> names;
    const bool is_read = ignoring_damage([&] {
      for (const Bytes part : symbol_nodes) {
        std::string name;
        for (const char letter : unpack_gcc_part(part)) {
          if (letter == '\0' && !name.empty()) names.push_back(name);
          if (letter > ' ' && letter <= '~') {
            name += letter;
          } else {
            name.clear();
          }
        }
      }
    });
    return is_read ? std::optional(std::move(names)) : std::nullopt;
  }

  std::vector<Bytes> symbol_nodes;
};

bool has_only_bitcode(const elf::File& file) {
  const elf::SymbolTable table = elf::SymbolTable::full(file);
  for (u64 index = 1; index < table.size(); ++index) {
    if (table[index].name() == "__gnu_lto_slim") return true;
  }
  return false;
}

bool has_only_bitcode(const coff::File& file) {
  const coff::SymbolTable table(file);
  for (u64 index = 0; index < table.size(); index += 1 + table[index].auxiliary_count) {
    if (table[index].name().ends_with("__gnu_lto_slim")) return true;
  }
  return false;
}

template <typename File>
[[gnu::flatten]] ObjectPtr gcc_bitcode_in(const File& file, ByteOrder order, bool prefers_bitcode) {
  const auto is_symbol_table = [](const auto& section) { return section.name.starts_with(".gnu.lto_.symtab"); };
  if (std::ranges::none_of(file.sections(), is_symbol_table) || (!prefers_bitcode && !has_only_bitcode(file)))
    return nullptr;
  auto object = std::make_shared<GccBitcode>();
  object->kind = ObjectKind::gcc_bitcode;
  for (const auto& section : file.sections()) {
    if (section.name.starts_with(".gnu.lto_.symbol_nodes")) object->symbol_nodes.push_back(file.contents(section));
    if (!is_symbol_table(section)) continue;
    for (Reader in(file.contents(section), order, "GCC's LTO symbol table"); !in.at_end();) {
      object->symbols.push_back(read_gcc_symbol(in));
    }
  }
  return object;
}

}  // namespace

bool is_llvm_bitcode(Bytes bytes) {
  return as_text(bytes).starts_with(bitcode_magic) || as_text(bytes).starts_with(wrapper_magic);
}

ObjectPtr read_llvm_bitcode(Bytes bytes) { return std::make_shared<LlvmBitcode>(bytes); }

ObjectPtr read_gcc_bitcode(const elf::File& file, bool prefers_bitcode) {
  return gcc_bitcode_in(file, file.header().order, prefers_bitcode);
}

ObjectPtr read_gcc_bitcode(const coff::File& file, bool prefers_bitcode) {
  return gcc_bitcode_in(file, ByteOrder::little, prefers_bitcode);
}

}  // namespace inspect::link
