#include "dwarf/unit_index.h"

#include "dwarf/ranges.h"

namespace inspect::dwarf {

const UnitLookup& UnitIndex::lookup_at(u64 offset) const {
  return *cell_for(mutex_, lookups_, offset).get([&] {
    return std::make_unique<UnitLookup>(files_, offset, files_.main().arena());
  });
}

const UnitIndex::Claims& UnitIndex::listed() const {
  return listed_.get([&] {
    std::vector<Claim> claims;
    Problems problems;
    if (files_.main().find(SectionId::aranges) != nullptr) attempt(problems, [&] { read_aranges(claims); });
    return index(claims, {}, std::move(problems));
  });
}

bool UnitIndex::is_in_no_unit(u64 address) const {
  if (!files_.surroundings().is_loaded(address)) return true;
  const std::optional<AddressRange> gap = files_.surroundings().padding_around(address);
  return gap && listed().ranges.find(gap->begin - 1) != nullptr;
}

void UnitIndex::read_aranges(std::vector<Claim>& claims) const {
  Reader section = files_.main().reader(SectionId::aranges);
  claims.reserve(section.remaining() / 16);
  while (section.remaining() >= 4) {
    const u64 start = section.offset();
    u8 offset_size = 0;
    Reader in = take_contribution(section, offset_size);
    if (in.at_end() || in.read_u16() != 2) continue;
    const u64 unit = in.read_sized(offset_size);
    const unsigned address_size = in.read_u8();
    const bool has_selectors = in.read_u8() != 0;
    if (has_selectors || address_size > 8 || !std::has_single_bit(address_size)) continue;
    in.seek(start + align_up(in.offset() - start, 2 * address_size));
    // A pair of zeros should end the list, but lld leaves such pairs in the middle for empty dropped sections.
    while (in.remaining() >= 2 * address_size) {
      const u64 begin = in.read_sized(address_size);
      const u64 end = begin + in.read_sized(address_size);
      if (begin < end && files_.surroundings().is_loaded(begin)) claims.push_back({{begin, end}, unit});
    }
  }
}

const UnitIndex::Claims& UnitIndex::complete() const {
  return complete_.get([&] {
    const InfoFile::Directory& directory = files_.main().directory();
    std::vector<Claim> claims;
    Problems problems = directory.problems;
    for (const u64 offset : directory.offsets) attempt(problems, [&] { add_unit_claims(offset, claims); });
    return index(claims, directory.offsets, std::move(problems));
  });
}

void UnitIndex::add_unit_claims(u64 offset, std::vector<Claim>& claims) const {
  // Units may share one long range list, so the bytes of a file do not bound the claims.
  constexpr size_t most_claims = 1 << 25;
  if (claims.size() > most_claims) fail("the units have over {} ranges", most_claims);
  const Unit& unit = files_.main().unit_at(offset);
  const Unit::Root& root = unit.root();
  if (root.tag != tag::compile_unit && root.tag != tag::skeleton_unit) return;
  if (root.code.ranges || root.code.high_pc) {
    std::vector<CodeRange> ranges;
    read_ranges(unit, root.code, ranges);
    for (const auto& [range, anchor] : ranges) {
      if (files_.surroundings().is_loaded(anchor)) claims.push_back({range, offset});
    }
  } else if (root.line_program) {
    // DWARF 2 cannot describe a unit in several pieces, so only its line table says where it is.
    for (const auto& sequence : lookup_at(offset).lines().sequences.entries())
      claims.push_back({sequence.range, offset});
  }
}

UnitIndex::Claims UnitIndex::index(const std::vector<Claim>& claims, std::vector<u64> offsets, Problems problems) {
  for (const Claim& claim : claims) {
    if (offsets.empty() || offsets.back() != claim.unit) offsets.push_back(claim.unit);
  }
  std::ranges::sort(offsets);
  offsets.erase(std::ranges::unique(offsets).begin(), offsets.end());

  Claims result{.problems = std::move(problems)};
  for (size_t index = 0; index < offsets.size(); ++index) {
    result.units.push_back({offsets[index], index + 1 < offsets.size() ? offsets[index + 1] : ~u64{0}});
  }
  std::vector<RangeIndex<u32>::Entry> entries;
  entries.reserve(claims.size());
  for (const Claim& claim : claims) {
    entries.push_back({claim.range, static_cast<u32>(count_up_to<u64>(offsets, claim.unit) - 1)});
  }
  result.ranges = RangeIndex<u32>(std::move(entries));
  return result;
}

}  // namespace inspect::dwarf
