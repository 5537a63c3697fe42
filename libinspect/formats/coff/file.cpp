#include "formats/coff/file.h"

#include <algorithm>

#include "support/text.h"

namespace inspect::coff {
namespace {

using namespace std::string_view_literals;

/// Starts every header that is not the classic one: an unknown machine with 65,535 sections.
constexpr std::string_view anonymous_signature = "\0\0\xff\xff"sv;
constexpr std::string_view big_object_class = "\xc7\xa1\xba\xd1\xee\xba\xa9\x4b\xaf\x20\xfa\xf6\x6a\xa4\xdc\xb8"sv;
constexpr u16 pe32_magic = 0x10b;
constexpr u16 pe32_plus_magic = 0x20b;

/// A classic object has no magic number: only a known machine and no optional header tell it from other data.
bool looks_like_object(Bytes bytes) {
  if (bytes.size() < 20) return false;
  const Reader in(bytes, ByteOrder::little, "COFF header");
  return arch_of(in.at(0).read_u16()).cpu() != Cpu::unknown && in.at(16).read_u16() == 0;
}

std::optional<u64> parse_base64_offset(std::string_view digits) {
  constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  u64 value = 0;
  for (const char digit : digits) {
    const size_t index = alphabet.find(digit);
    if (index == std::string_view::npos) return std::nullopt;
    value = value * 64 + index;
  }
  return value;
}

}  // namespace

Arch arch_of(u16 machine) {
  switch (machine) {
    case machine::x86: return Arch("i386");
    case machine::amd64: return Arch("x86_64");
    case machine::arm:
    case machine::thumb:
    case machine::armnt: return Arch("arm");
    case machine::arm64:
    case machine::arm64x: return Arch("arm64");
    case machine::arm64ec: return Arch("arm64ec");
    case machine::riscv64: return Arch("riscv64");
    default: return Arch(fmt::format("machine{:#x}", machine));
  }
}

bool File::matches(Bytes bytes) {
  const std::string_view text = as_text(bytes);
  return text.starts_with("MZ") || text.starts_with(anonymous_signature) || looks_like_object(bytes);
}

File::File(Bytes bytes) : bytes_(bytes) {
  Reader in(bytes, ByteOrder::little, "COFF header");
  if (as_text(bytes).starts_with("MZ")) {
    header_.layout = Layout::image;
    in.seek(in.at(0x3c).read_u32());
    if (as_text(in.read_bytes(4)) != "PE\0\0"sv) fail("a DOS or 16-bit Windows program, not a PE image");
  }
  const bool is_anonymous = as_text(bytes).starts_with(anonymous_signature);
  const u32 section_count = is_anonymous ? read_anonymous_header(in) : read_file_header(in);
  header_.headers_size = in.offset() + u64{40} * section_count;
  if (!is_image()) header_.is_64 = arch_of(header_.machine).word_size() == 8;
  attempt(problems_, [&] { read_strings(); });
  attempt(problems_,
          [&] { read_sections(Reader(bytes, ByteOrder::little, "section table").at(in.offset()), section_count); });
}

u32 File::read_file_header(Reader& in) {
  header_.machine = in.read_u16();
  const u16 section_count = in.read_u16();
  header_.timestamp = in.read_u32();
  header_.symbols_offset = in.read_u32();
  header_.symbol_count = in.read_u32();
  const u16 optional_size = in.read_u16();
  header_.characteristics = in.read_u16();
  const Reader optional_header = in.take(optional_size);
  if (is_image()) read_optional_header(optional_header);
  return section_count;
}

u32 File::read_anonymous_header(Reader& in) {
  in.skip(anonymous_signature.size());
  const u16 version = in.read_u16();
  header_.machine = in.read_u16();
  header_.timestamp = in.read_u32();
  if (version == 0) {
    header_.layout = Layout::import_stub;
    return 0;
  }
  if (as_text(in.read_bytes(16)) != big_object_class) {
    fail("an object for link-time code generation (/GL), which has no sections until it is linked");
  }
  header_.layout = Layout::big_object;
  in.skip(16);  // fields for managed code
  const u32 section_count = in.read_u32();
  header_.symbols_offset = in.read_u32();
  header_.symbol_count = in.read_u32();
  return section_count;
}

void File::read_optional_header(Reader in) {
  const u64 start = in.offset();
  const u16 magic = in.read_u16();
  if (magic != pe32_magic && magic != pe32_plus_magic) fail("the optional header has the unknown magic {:#x}", magic);
  header_.is_64 = magic == pe32_plus_magic;
  header_.image_base = in.at(start + (header_.is_64 ? 24 : 28)).read_word(header_.is_64);
  header_.entry_rva = in.at(start + 16).read_u32();
  header_.subsystem_major = in.at(start + 48).read_u16();
  header_.subsystem_minor = in.at(start + 50).read_u16();
  header_.image_size = in.at(start + 56).read_u32();
  in.seek(start + (header_.is_64 ? 108 : 92));
  for (u32 count = in.read_u32(); count > 0 && in.remaining() >= 8; --count) {
    const u32 rva = in.read_u32();
    directories_.push_back({rva, in.read_u32()});
  }
}

void File::read_strings() {
  if (header_.symbols_offset == 0) return;
  const u64 offset = header_.symbols_offset + header_.symbol_count * header_.symbol_size();
  const u32 size = Reader(bytes_, ByteOrder::little, "string table").at(offset).read_u32();
  strings_ = slice(bytes_, offset, size, "the string table");
}

void File::read_sections(Reader in, u32 count) {
  for (in = in.take_records(count, 40); !in.at_end();) {
    Section& section = sections_.emplace_back();
    section.name = long_name(in.read_padded_string(8));
    const u32 virtual_size = in.read_u32();
    section.rva = in.read_u32();
    const u32 raw_size = in.read_u32();
    section.offset = in.read_u32();
    section.relocations_offset = in.read_u32();
    in.skip(4);  // line numbers
    section.relocation_count = in.read_u16();
    in.skip(2);
    section.flags = in.read_u32();
    section.size = is_image() && virtual_size != 0 ? virtual_size : raw_size;
    section.stored_size = section.offset == 0 ? 0 : std::min(raw_size, section.size);
  }
}

/// `/123`, or `//AAAAAA` in base 64 once decimal no longer fits, is an offset in the string table.
std::string_view File::long_name(std::string_view field) const {
  if (!field.starts_with('/')) return field;
  const auto offset = field.starts_with("//") ? parse_base64_offset(field.substr(2)) : parse_decimal(field.substr(1));
  return offset && *offset < strings_.size() ? until_nul(table_tail(strings_, *offset)) : field;
}

Bytes File::contents(const Section& section) const {
  return section.stored_size == 0 ? Bytes() : slice(bytes_, section.offset, section.stored_size, section.name);
}

Reader File::reader_at(u32 rva, const char* place) const {
  for (const Section& section : sections_) {
    if (rva >= section.rva && rva - section.rva < section.stored_size) {
      return {contents(section).subspan(rva - section.rva), ByteOrder::little, place};
    }
  }
  fail("{}: no section stores its address {:#x}", place, rva);
}

}  // namespace inspect::coff
