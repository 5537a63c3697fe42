#include "object/index_binary.h"

#include <algorithm>
#include <utility>

#include "base/arena.h"
#include "debuginfo/breakpad/file.h"
#include "formats/coff/directories.h"
#include "formats/elf/file.h"
#include "object/breakpad_binary.h"
#include "support/path.h"

namespace inspect {
namespace {

using index::read_text;

static_assert(static_cast<int>(Identity::Kind::guid) == 3, "an index holds it as a number");

namespace symbol_bits {
constexpr u8 kind_mask = 0x07, binding_shift = 3, binding_mask = 0x03;
constexpr u8 may_have_prefix = 0x20, in_section = 0x40;
/// The name is stored without its underscore, so that it shares its text with the function's frames.
constexpr u8 had_underscore = 0x80;
}  // namespace symbol_bits

template <typename Enum>
Enum checked_enum(const Reader& in, u64 number, Enum last) {
  if (number > static_cast<u64>(last)) in.fail_here("a value is of no known kind");
  return static_cast<Enum>(number);
}

class IndexBinary final : public Binary {
 public:
  explicit IndexBinary(Origin from) : Binary(std::move(from)), file_(origin().bytes) {
    format_ = Format::index;
    Reader in = file_.table(index::TableId::image).read_all();
    image_format_ = checked_enum(in, in.read_uleb(), Format::breakpad);
    kind_ = checked_enum(in, in.read_uleb(), FileKind::other);
    arch_ = Arch(read_text(in));
    is_64_ = in.read_u8() != 0;
    order_ = in.read_u8() != 0 ? ByteOrder::big : ByteOrder::little;
    read_identity(in);
    image_base_ = in.read_uleb();
    names_ = {std::string(read_text(in)), std::string(read_text(in)), in.read_u32(), in.read_u32()};
    for (u64 count = in.read_uleb(); count > 0; --count) {
      sections_.push_back({read_text(in), read_text(in), in.read_uleb(), in.read_uleb(), in.read_uleb(),
                           /*is_loaded=*/true, /*is_code=*/in.read_u8() != 0});
    }
    for (u64 count = in.read_uleb(); count > 0; --count) {
      segments_.push_back({std::string(read_text(in)), in.read_uleb(), in.read_uleb(), std::string(read_text(in))});
    }
    for (u64 count = in.read_uleb(); count > 0; --count) {
      loaded_parts_.push_back({in.read_uleb(), in.read_uleb(), in.read_uleb()});
    }
  }

  const index::File& file() const { return file_; }
  const ImageNames& names() const { return names_; }
  const std::vector<LoadedPart>& loaded_parts() const { return loaded_parts_; }

  Format image_format() const override { return image_format_; }
  Bytes contents(const Section& /*section*/) const override { return {}; }

  std::vector<FunctionBounds> function_bounds() const override {
    Reader table = file_.table(index::TableId::symbols).read_all();
    std::vector<FunctionBounds> bounds;
    u64 begin = 0;
    for (Reader in = table.take(table.read_uleb()); !in.at_end();) {
      begin += static_cast<u64>(in.read_sleb());
      bounds.push_back({begin, begin + in.read_uleb(), begin + static_cast<u64>(in.read_sleb())});
    }
    return bounds;
  }

 private:
  void read_identity(Reader& in) {
    identity_.kind = checked_enum(in, in.read_uleb(), Identity::Kind::guid);
    identity_.digits = read_text(in);
    identity_.age = in.read_u32();
    // The digits become part of paths.
    const size_t count = identity_.digits.size();
    const bool has_right_length =
        identity_.kind == Identity::Kind::build_id ? count != 0 && count % 2 == 0 : count == 32;
    if (!identity_ || !has_right_length || identity_.digits.find_first_not_of("0123456789abcdef") != std::string::npos)
      in.fail_here("the identity is malformed");
  }

  std::vector<Symbol> read_symbols() const override {
    namespace bits = symbol_bits;
    const index::Table& names = file_.table(index::TableId::names);
    Reader in = file_.table(index::TableId::symbols).read_all();
    in.skip(in.read_uleb());
    std::vector<Symbol> symbols;
    // Symbols may share a name, and each name is copied only once.
    std::unordered_map<const char*, std::string_view> with_underscore;
    u64 copied_size = 0;
    for (u64 address = 0; !in.at_end();) {
      const u8 flags = in.read_u8();
      std::string_view name = names.text(in.read_uleb());
      if ((flags & bits::had_underscore) != 0) {
        const auto [copy, is_new] = with_underscore.try_emplace(name.data());
        copied_size += is_new ? name.size() : 0;
        if (copied_size > names.size()) in.fail_here("names overlap");
        if (is_new) copy->second = arena_.copy(std::string_view("_" + std::string(name)));
        name = copy->second;
      }
      address += static_cast<u64>(in.read_sleb());
      Symbol symbol{.name_onwards = name, .address = address, .size = in.read_uleb()};
      if ((flags & bits::in_section) != 0) symbol.section = static_cast<u32>(in.read_uleb());
      if ((flags & bits::in_section) != 0 && symbol.section >= sections_.size())
        in.fail_here("there is no such section");
      symbol.kind = static_cast<SymbolKind>(flags & bits::kind_mask);
      symbol.binding = checked_enum(in, flags >> bits::binding_shift & bits::binding_mask, Binding::global);
      symbol.may_have_prefix = (flags & bits::may_have_prefix) != 0;
      symbols.push_back(symbol);
    }
    return symbols;
  }

  void add_debug_sections(DebugSections& /*sections*/) const override {}

  index::File file_;
  Format image_format_ = Format::elf;
  ImageNames names_;
  std::vector<LoadedPart> loaded_parts_;
  mutable Arena arena_;
};

const IndexBinary& as_index(const Binary& binary) { return dynamic_cast<const IndexBinary&>(binary); }

/// In a PE image even the debug link is loaded. An index has none of its bytes, and would seem to have a damaged one.
bool is_kept_in_index(const Section& section) { return section.is_loaded && section.name != ".gnu_debuglink"; }

class SymbolEncoder {
 public:
  SymbolEncoder(const Binary& binary, index::Writer& names, index::Encoder& out)
      : binary_(binary), names_(names), out_(out) {
    u32 count = 0;
    for (const Section& section : binary.sections()) {
      section_numbers_.push_back(is_kept_in_index(section) ? count++ : Symbol::no_section);
    }
  }

  void add_all_of(const Binary& file) {
    // ELF lists local symbols under the marker of their source file, and the last one must not reach into this table.
    add({.kind = SymbolKind::marker}, Symbol::no_section);
    for (const Symbol& symbol : file.symbols()) {
      if (symbol.kind == SymbolKind::undefined) continue;
      if (symbol.section == Symbol::no_section) {
        add(symbol, Symbol::no_section);
      } else if (symbol.kind != SymbolKind::marker && file.sections()[symbol.section].is_loaded) {
        add(symbol, number_of(file.sections()[symbol.section]));
      }
    }
  }

 private:
  /// The section may be a debug file's, which can number them in its own way.
  u32 number_of(const Section& section) const {
    const Section* own = binary_.section_at({section.address});
    return own == nullptr ? Symbol::no_section : section_numbers_[static_cast<size_t>(own - binary_.sections().data())];
  }

  void add(const Symbol& symbol, u32 section) {
    namespace bits = symbol_bits;
    const std::string_view name = symbol.unprefixed_name();
    auto flags = static_cast<u8>(static_cast<u8>(symbol.kind) | static_cast<u8>(symbol.binding) << bits::binding_shift);
    if (symbol.may_have_prefix) flags |= bits::may_have_prefix;
    if (section != Symbol::no_section) flags |= bits::in_section;
    if (name.data() != symbol.name_onwards.data()) flags |= bits::had_underscore;
    out_.u8_value(flags);
    out_.number(names_.add_name(name));
    out_.signed_number(static_cast<i64>(symbol.address - std::exchange(last_address_, symbol.address)));
    out_.number(symbol.size);
    if (section != Symbol::no_section) out_.number(section);
  }

  const Binary& binary_;
  index::Writer& names_;
  index::Encoder& out_;
  std::vector<u32> section_numbers_;
  u64 last_address_ = 0;
};

}  // namespace

bool is_index(Bytes bytes) { return index::File::matches(bytes); }

BinaryPtr open_index(Origin origin) { return std::make_shared<IndexBinary>(std::move(origin)); }

const index::File& index_file_of(const Binary& binary) { return as_index(binary).file(); }

ImageNames image_names_of(const Binary& binary) {
  if (binary.format() == Format::index) return as_index(binary).names();
  ImageNames names{.file =
                       std::string(base_name(binary.origin().member.empty() ? binary.path() : binary.origin().member))};
  if (binary.format() == Format::breakpad) names.file = base_name(breakpad_file_of(binary).header().name);
  if (binary.image_format() != Format::pe && binary.format() != Format::pdb) return names;
  if (binary.format() != Format::pe) names.pdb = names.file;
  if (binary.format() != Format::pe) return names;
  names.timestamp = binary.coff()->header().timestamp;
  names.image_size = binary.coff()->header().image_size;
  ignoring_damage([&] {
    if (const auto reference = coff::read_pdb_reference(*binary.coff())) names.pdb = base_name(reference->path);
  });
  return names;
}

std::vector<LoadedPart> loaded_parts_of(const Binary& binary) {
  if (binary.format() == Format::index) return as_index(binary).loaded_parts();
  std::vector<LoadedPart> parts;
  if (binary.elf() == nullptr) return parts;
  for (const elf::Segment& segment : binary.elf()->segments()) {
    if (segment.type == elf::pt::load) parts.push_back({segment.address, segment.offset, segment.file_size});
  }
  return parts;
}

index::Encoder encode_image(const Binary& binary, const ImageNames& names) {
  index::Encoder out;
  out.number(static_cast<u64>(binary.image_format()));
  out.number(static_cast<u64>(binary.kind()));
  out.text(binary.arch().name());
  out.u8_value(binary.is_64() ? 1 : 0);
  out.u8_value(binary.order() == ByteOrder::big ? 1 : 0);
  out.number(static_cast<u64>(binary.identity().kind));
  out.text(binary.identity().digits);
  out.u32_value(binary.identity().age);
  out.number(binary.image_base());
  out.text(names.file);
  out.text(names.pdb);
  out.u32_value(names.timestamp);
  out.u32_value(names.image_size);

  out.number(static_cast<u64>(std::ranges::count_if(binary.sections(), is_kept_in_index)));
  for (const Section& section : binary.sections()) {
    if (!is_kept_in_index(section)) continue;
    out.text(section.name);
    out.text(section.segment);
    for (const u64 field : {section.address, section.file_address, section.size}) out.number(field);
    out.u8_value(section.is_code ? 1 : 0);
  }
  out.number(binary.segments().size());
  for (const Segment& segment : binary.segments()) {
    out.text(segment.name);
    out.number(segment.address);
    out.number(segment.size);
    out.text(segment.permissions);
  }
  const std::vector<LoadedPart> parts = loaded_parts_of(binary);
  out.number(parts.size());
  for (const LoadedPart& part : parts) {
    for (const u64 field : {part.address, part.offset, part.size}) out.number(field);
  }
  return out;
}

index::Encoder encode_symbols(const Binary& binary, std::span<const Binary* const> holders, index::Writer& names,
                              Problems& problems) {
  index::Encoder bounds;
  attempt(problems, [&] {
    u64 last = 0;
    for (const FunctionBounds& function : binary.function_bounds()) {
      bounds.signed_number(static_cast<i64>(function.begin - std::exchange(last, function.begin)));
      bounds.number(function.end - function.begin);
      bounds.signed_number(static_cast<i64>(function.entry - function.begin));
    }
  });
  index::Encoder out;
  out.text(as_text(bounds.bytes()));
  SymbolEncoder symbols(binary, names, out);
  attempt(problems, [&] { symbols.add_all_of(binary); });
  for (const Binary* holder : holders) attempt(problems, [&] { symbols.add_all_of(*holder); });
  return out;
}

}  // namespace inspect
