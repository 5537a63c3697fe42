#include "debuginfo/dwarf/abbreviations.h"

#include <algorithm>
#include <utility>

namespace inspect::dwarf {
namespace {

/// Real entries have under thirty. With no limit, each byte of .debug_info could cost a pass over a huge list.
constexpr u32 most_attributes = 256;

bool places_code(u16 name) { return name == at::low_pc || name == at::high_pc || name == at::ranges; }

[[gnu::always_inline]] inline u16 read_code(Reader& in) {
  return static_cast<u16>(std::min<u64>(in.read_uleb(), 0xffff));
}

}  // namespace

AbbreviationTable::AbbreviationTable(Reader in, Encoding encoding) {
  // Each thread builds in the same lists, since growing new ones for each table would touch three times the memory.
  thread_local AbbreviationTable draft;
  draft.read(in, encoding);
  *this = draft;
}

void AbbreviationTable::read(Reader in, Encoding encoding) {
  abbreviations_.clear();
  sequential_count_ = 0;
  out_of_sequence_.clear();
  attributes_.clear();
  steps_.clear();
  while (!in.at_end()) {
    const u64 code = in.read_uleb();
    if (code == 0) break;
    if (out_of_sequence_.empty() && code == sequential_count_ + 1) {
      ++sequential_count_;
    } else {
      out_of_sequence_.emplace_back(code, abbreviations_.size());
    }
    read_abbreviation(in, encoding);
  }
  std::ranges::sort(out_of_sequence_);
}

void AbbreviationTable::read_abbreviation(Reader& in, Encoding encoding) {
  Abbreviation& entry = abbreviations_.emplace_back();
  entry.tag = read_code(in);
  entry.has_children = in.read_u8() != 0;
  entry.first_attribute = static_cast<u32>(attributes_.size());
  while (true) {
    const u16 name = read_code(in);
    const u16 code = read_code(in);
    if (name == 0 && code == 0) break;
    attributes_.push_back({name, code, code == form::implicit_const ? static_cast<u32>(in.read_sleb()) : 0});
    if (++entry.attribute_count > most_attributes) in.fail_here("an abbreviation has too many attributes");
  }
  compile(entry, encoding);
}

void AbbreviationTable::compile(Abbreviation& entry, Encoding encoding) {
  const bool may_have_code = entry.tag == tag::subprogram || entry.tag == tag::inlined_subroutine;
  entry.first_step = static_cast<u32>(steps_.size());
  u32 pending = 0;
  std::optional<u32> sibling_offset;
  for (const AttributeSpec& attribute : attributes(entry)) {
    const std::optional<u8> size = fixed_size(attribute.form, encoding);
    const bool is_wanted = may_have_code && places_code(attribute.name);
    entry.has_code |= is_wanted;
    if (size && !is_wanted) {
      if (attribute.name == at::sibling && attribute.form == form::ref4) sibling_offset = pending;
      pending += *size;
    } else {
      steps_.push_back({std::exchange(pending, 0), attribute.name, attribute.form});
      sibling_offset.reset();
    }
  }
  entry.step_count = static_cast<u32>(steps_.size()) - entry.first_step;
  entry.bytes_after_steps = pending;
  if (sibling_offset && pending - *sibling_offset <= 0xff) {
    entry.sibling_from_end = static_cast<u8>(pending - *sibling_offset);
  }
}

const Abbreviation* AbbreviationTable::find_out_of_sequence(u64 code) const {
  const auto found = std::ranges::lower_bound(out_of_sequence_, std::pair<u64, size_t>(code, 0));
  return found != out_of_sequence_.end() && found->first == code ? &abbreviations_[found->second] : nullptr;
}

}  // namespace inspect::dwarf
