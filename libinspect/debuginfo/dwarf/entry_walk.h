// The inner loop of every pass over a unit's entries.
#pragma once

#include "debuginfo/dwarf/unit.h"

namespace inspect::dwarf {

class EntryWalk {
 public:
  EntryWalk(const Unit& unit, Reader start) : unit_(unit), encoding_(unit.encoding()), in_(start) {}

  bool at_end() const { return in_.at_end(); }

  [[gnu::always_inline]] void prefetch() const {
    constexpr size_t distance = 2048;
    in_.prefetch(distance);
    in_.prefetch(distance + 64);
  }

  /// The section offset of the next entry.
  u64 offset() const { return in_.offset(); }

  /// Starts the next entry; null ends a list of children. Follow it with skip_attributes() or read_code().
  [[gnu::always_inline]] const Abbreviation* next() { return unit_.read_abbreviation(in_); }

  [[gnu::always_inline]] void skip_attributes(const Abbreviation& entry) {
    for (const Step& step : unit_.abbreviations().steps(entry)) {
      in_.skip(step.bytes_before);
      read_value(in_, step.form, encoding_);
    }
    in_.skip(entry.bytes_after_steps);
  }

  [[gnu::always_inline]] CodeAttributes read_code(const Abbreviation& entry) {
    CodeAttributes code;
    for (const Step& step : unit_.abbreviations().steps(entry)) {
      in_.skip(step.bytes_before);
      code.note(step.name, read_value(in_, step.form, encoding_));
    }
    in_.skip(entry.bytes_after_steps);
    return code;
  }

  /// Where the entry just crossed says that its children end, or 0 if it does not say.
  [[gnu::always_inline]] u64 sibling_of(const Abbreviation& entry) const {
    if (entry.sibling_from_end == 0) return 0;
    const u64 sibling = unit_.header().offset + in_.at(in_.offset() - entry.sibling_from_end).read_u32();
    return sibling < in_.offset() || sibling > unit_.header().end ? 0 : sibling;
  }

  /// Jumps over the children of the entry just crossed, if it says where they end. Returns whether it did.
  [[gnu::always_inline]] bool jump_to_sibling(const Abbreviation& entry) {
    const u64 sibling = sibling_of(entry);
    if (sibling != 0) in_.seek(sibling);
    return sibling != 0;
  }

  /// Whether nothing is left but zeros, and no more of them than `most_padding`.
  bool is_at_padding(u64 most_padding) const {
    return in_.remaining() <= most_padding && as_text(in_.rest()).find_first_not_of('\0') == std::string_view::npos;
  }

 private:
  const Unit& unit_;
  Encoding encoding_;
  Reader in_;
};

}  // namespace inspect::dwarf
