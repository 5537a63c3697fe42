// What the three formats share in storing DWARF: section names, and the "ZLIB" header of a `zdebug` section.
#pragma once

#include <optional>
#include <string>

#include "base/debug_section.h"

namespace inspect {

/// ".debug_info" for ".debug_info", ".zdebug_info", "__debug_info" or "__zdebug_info"; nothing for other sections.
std::optional<std::string> dwarf_section_name(std::string_view stored_name);

/// The piece for a section's stored bytes, packed if they start with the GNU header that its name announces.
DebugSection::Piece stored_piece(std::string_view stored_name, Bytes stored);

/// Adds the piece that `make_piece` returns. If that throws, only this section is damaged.
void add_debug_piece(DebugSections& sections, std::string_view name, std::string_view stored_name,
                     const std::function<DebugSection::Piece(const DebugSection&)>& make_piece);

/// A field of a debug section that a relocation rewrites.
class RelocatedField {
 public:
  /// Throws if the field lies outside `section`.
  RelocatedField(std::span<u8> section, u64 offset, unsigned size, ByteOrder order);

  u64 value() const;
  void set(u64 value) const;

 private:
  std::span<u8> bytes_;
  ByteOrder order_;
};

}  // namespace inspect
