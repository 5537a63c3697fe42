#include "object/breakpad_binary.h"

#include "debuginfo/breakpad/lookup.h"
#include "support/name_set.h"
#include "support/text.h"
#include "support/text_input.h"

namespace inspect {
namespace {

constexpr size_t guid_digits = 32;

/// Between the digits of 16 bytes and those of the GUID that has them, whose first three fields are little-endian.
std::string with_guid_fields_swapped(const std::string& digits) {
  std::string swapped;
  for (const size_t byte : {3, 2, 1, 0, 5, 4, 7, 6}) swapped += digits.substr(2 * byte, 2);
  return swapped + digits.substr(16);
}

Format format_for_system(std::string_view system) {
  const std::string name = to_lower(system);
  if (name == "windows") return Format::pe;
  return is_among(name, {"mac", "macos", "ios"}) ? Format::macho : Format::elf;
}

Identity identity_in(const breakpad::Header& header, Format format) {
  if (header.debug_id.size() < guid_digits) return {};
  const std::string digits = to_lower(header.debug_id.substr(0, guid_digits));
  if (digits.find_first_not_of('0') == std::string::npos) return {};
  if (format == Format::macho) return {Identity::Kind::uuid, digits};
  if (format == Format::pe) {
    return {Identity::Kind::guid, digits, static_cast<u32>(parse_hex(header.debug_id.substr(guid_digits)).value_or(0))};
  }
  const Identity cut{Identity::Kind::build_id, with_guid_fields_swapped(digits)};
  const Identity whole{Identity::Kind::build_id, to_lower(header.code_id)};
  const bool is_hex = whole.digits.find_first_not_of("0123456789abcdef") == std::string::npos;
  return is_hex && whole.digits.size() % 2 == 0 && is_same_build(whole, cut) ? whole : cut;
}

class BreakpadBinary final : public Binary {
 public:
  explicit BreakpadBinary(Origin from)
      : Binary(std::move(from)), file_(origin().bytes), image_format_(format_for_system(file_.header().system)) {
    format_ = Format::breakpad;
    kind_ = FileKind::debug_info;
    arch_ = Arch(file_.header().arch == "x86" ? "i386" : file_.header().arch);
    is_64_ = arch_.word_size() == 8;
    identity_ = identity_in(file_.header(), image_format_);
    // The file does not say how large its image is.
    segments_.push_back({"image", 0, u64{1} << 32, "r-x"});
  }

  const breakpad::File& file() const { return file_; }

  Format image_format() const override { return image_format_; }
  Bytes contents(const Section& /*section*/) const override { return {}; }
  std::vector<FunctionBounds> function_bounds() const override { return {}; }

 private:
  std::vector<Symbol> read_symbols() const override {
    std::vector<Symbol> symbols;
    for (const auto& entry : file_.functions().entries()) {
      if (entry.range.begin >= entry.range.end || entry.value.name == breakpad::omitted_name) continue;
      symbols.push_back({.name_onwards = entry.value.name,
                         .address = entry.range.begin,
                         .size = entry.range.end - entry.range.begin,
                         .kind = SymbolKind::function,
                         .binding = Binding::global});
    }
    return symbols;
  }

  void add_debug_sections(DebugSections& /*sections*/) const override {}

  breakpad::File file_;
  Format image_format_;
};

}  // namespace

bool is_breakpad_file(Bytes bytes) {
  constexpr size_t enough_for_header = 16 << 10;
  if (!has_utf16_mark(as_text(bytes))) return breakpad::File::matches(bytes);
  return breakpad::File::matches(as_bytes(decoded_text(as_text(bytes).substr(0, enough_for_header))));
}

BinaryPtr open_breakpad(Origin origin) {
  // Windows PowerShell's `dump_syms app.pdb > app.sym` writes UTF-16.
  if (has_utf16_mark(as_text(origin.bytes))) {
    const std::string text = decoded_text(as_text(origin.bytes));
    origin.file = MappedFile::from_memory(origin.file->path(), {text.begin(), text.end()}, origin.file->stamp());
    origin.bytes = origin.file->bytes();
  }
  return std::make_shared<BreakpadBinary>(std::move(origin));
}

const breakpad::File& breakpad_file_of(const Binary& binary) {
  return dynamic_cast<const BreakpadBinary&>(binary).file();
}

std::string build_key(const Identity& identity) {
  std::string digits = identity.digits;
  digits.resize(guid_digits, '0');
  return digits;
}

std::string breakpad_id(const Identity& identity) {
  const std::string digits = build_key(identity);
  const bool is_build_id = identity.kind == Identity::Kind::build_id;
  return fmt::format("{}{:X}", to_upper(is_build_id ? with_guid_fields_swapped(digits) : digits), identity.age);
}

bool is_same_build(const Identity& one, const Identity& other) {
  if (one.kind != Identity::Kind::build_id || other.kind != Identity::Kind::build_id) return one == other;
  return one == other || one.digits == build_key(other) || other.digits == build_key(one);
}

}  // namespace inspect
