#include "object/debug_pieces.h"

#include <array>

#include "base/reader.h"

namespace inspect {
namespace {

bool is_packed_name(std::string_view name) { return name.starts_with(".zdebug_") || name.starts_with("__zdebug_"); }

/// Mach-O cuts a section's name at 16 bytes.
std::string_view uncut(std::string_view suffix) {
  constexpr std::array<std::string_view, 7> long_suffixes{"str_offsets", "line_str", "rnglists",   "loclists",
                                                          "pubnames",    "pubtypes", "gdb_scripts"};
  for (const std::string_view whole : long_suffixes) {
    if (whole.starts_with(suffix)) return whole;
  }
  return suffix;
}

}  // namespace

std::optional<std::string> dwarf_section_name(std::string_view stored_name) {
  for (const std::string_view prefix : {".debug_", ".zdebug_", "__debug_", "__zdebug_"}) {
    if (!stored_name.starts_with(prefix)) continue;
    const std::string_view suffix = stored_name.substr(prefix.size());
    const bool may_be_cut = prefix.starts_with("__") && stored_name.size() == 16;
    return ".debug_" + std::string(may_be_cut ? uncut(suffix) : suffix);
  }
  return std::nullopt;
}

DebugSection::Piece stored_piece(std::string_view stored_name, Bytes stored) {
  if (!is_packed_name(stored_name) || !as_text(stored).starts_with("ZLIB")) {
    return {.stored = stored, .size = stored.size()};
  }
  Reader in = Reader(stored, ByteOrder::big, "compression header").at(4);
  const u64 size = in.read_u64();
  return {.stored = in.rest(), .compression = Compression::zlib, .size = size};
}

void add_debug_piece(DebugSections& sections, std::string_view name, std::string_view stored_name,
                     const std::function<DebugSection::Piece(const DebugSection&)>& make_piece) {
  // Real files have a few dozen. Each new name costs a search of the others.
  constexpr size_t most_debug_sections = 256;
  if (sections.all().size() >= most_debug_sections) return;
  DebugSection& section = sections.find_or_add(name, stored_name);
  try {
    section.add(make_piece(section));
  } catch (const Error& error) {
    section.mark_damaged(error.what());
  }
}

RelocatedField::RelocatedField(std::span<u8> section, u64 offset, unsigned size, ByteOrder order) : order_(order) {
  if (!fits(offset, size, section.size())) fail("a relocation at offset {:#x} is outside the section", offset);
  bytes_ = section.subspan(offset, size);
}

u64 RelocatedField::value() const {
  return Reader(bytes_, order_, "relocated field").read_sized(static_cast<unsigned>(bytes_.size()));
}

void RelocatedField::set(u64 value) const {
  for (size_t i = 0; i < bytes_.size(); ++i, value >>= 8) {
    bytes_[order_ == ByteOrder::little ? i : bytes_.size() - 1 - i] = static_cast<u8>(value);
  }
}

}  // namespace inspect
