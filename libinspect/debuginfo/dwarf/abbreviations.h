// An abbreviation lists an entry's attributes. Each is compiled into steps that cross all the values of fixed size at
// once, so most entries are skipped by one addition.
#pragma once

#include <vector>

#include "debuginfo/dwarf/forms.h"

namespace inspect::dwarf {

struct AttributeSpec {
  u16 name = 0;
  u16 form = 0;
  /// DW_FORM_implicit_const's value, which for the attributes that we read is a file, a line or a size.
  u32 constant = 0;
};

/// A value that a walk must read: one that says where code is, or one of variable size.
struct Step {
  u32 bytes_before = 0;
  u16 name = 0;
  u16 form = 0;
};

struct Abbreviation {
  u16 tag = 0;
  bool has_children = false;
  /// A function or inlined call with addresses.
  bool has_code = false;
  /// How far before the entry's end its 4-byte DW_AT_sibling starts, or 0. GCC puts it last; clang writes none.
  u8 sibling_from_end = 0;
  u32 bytes_after_steps = 0;
  u32 first_step = 0;
  u32 step_count = 0;
  u32 first_attribute = 0;
  u32 attribute_count = 0;
};

class AbbreviationTable {
 public:
  AbbreviationTable(Reader in, Encoding encoding);

  /// Null for a code that the table lacks.
  const Abbreviation* find(u64 code) const {
    // Compilers number from 1 with no gaps.
    if (code - 1 < sequential_count_) [[likely]]
      return &abbreviations_[code - 1];
    return find_out_of_sequence(code);
  }

  std::span<const Abbreviation> all() const { return abbreviations_; }

  std::span<const Step> steps(const Abbreviation& entry) const {
    return {steps_.data() + entry.first_step, entry.step_count};
  }

  std::span<const AttributeSpec> attributes(const Abbreviation& entry) const {
    return {attributes_.data() + entry.first_attribute, entry.attribute_count};
  }

 private:
  AbbreviationTable() = default;

  void read(Reader in, Encoding encoding);
  void read_abbreviation(Reader& in, Encoding encoding);
  void compile(Abbreviation& entry, Encoding encoding);
  const Abbreviation* find_out_of_sequence(u64 code) const;

  std::vector<Abbreviation> abbreviations_;
  size_t sequential_count_ = 0;
  /// Code and index, sorted.
  std::vector<std::pair<u64, size_t>> out_of_sequence_;
  std::vector<AttributeSpec> attributes_;
  std::vector<Step> steps_;
};

}  // namespace inspect::dwarf
