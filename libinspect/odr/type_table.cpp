#include "odr/type_table.h"

#include <algorithm>
#include <unordered_set>

#include "odr/type_names.h"

namespace inspect::odr {
namespace {

constexpr size_t most_listed_objects = 16;
constexpr size_t most_definitions = 256;

std::string_view last_identifier(std::string_view qualified) {
  const size_t colon = qualified.rfind(':');
  return colon == qualified.npos ? qualified : qualified.substr(colon + 1);
}

void rank_clashes(std::vector<Clash>& clashes) {
  std::unordered_set<std::string_view> plain_names;
  for (const Clash& clash : clashes) {
    if (clash.name().find('<') == std::string::npos) plain_names.insert(last_identifier(clash.name()));
  }
  for (Clash& clash : clashes) {
    clash.is_consequence =
        has_argument(clash.name(), [&](std::string_view word) { return plain_names.contains(word); });
  }
  std::ranges::stable_sort(clashes, {}, [](const Clash& clash) {
    return std::tuple(clash.is_consequence, is_reserved_type(clash.name()), std::string_view(clash.name()));
  });
}

}  // namespace

void TypeTable::add(std::string_view target, Rank rank, const std::string& object, const dwarf::Unit& unit,
                    UnitTypes found) {
  std::vector<u64> hashes;
  hashes.reserve(found.types.size());
  for (const UnitTypes::Type& type : found.types) hashes.push_back(type.definition.hash());
  const std::lock_guard lock(mutex_);
  objects_.emplace(rank, object);
  auto& names = targets_[std::string(target)];
  for (size_t index = 0; index < found.types.size(); ++index) {
    UnitTypes::Type& type = found.types[index];
    Name& name = names[std::move(type.key)];
    name.is_ambiguous |= type.is_ambiguous;
    auto seen = std::ranges::find(name.definitions, hashes[index], &Seen::hash);
    if (seen == name.definitions.end()) {
      if (name.definitions.size() == most_definitions) continue;
      seen = name.definitions.insert(seen, {.hash = hashes[index]});
    }
    const auto place = std::ranges::lower_bound(seen->ranks, rank);
    if (place != seen->ranks.end() && *place == rank) continue;
    if (place == seen->ranks.begin()) {
      seen->definition = std::move(type.definition);
      if (type.file) ignoring_damage([&] { seen->definition.file = unit.file_path(type.file.number); });
    }
    ++seen->count;
    seen->ranks.insert(place, rank);
    if (seen->ranks.size() > most_listed_objects) seen->ranks.pop_back();
  }
}

/// Definitions that hash differently may still agree, since one may know less than another.
std::vector<Variant> TypeTable::variants_of(Name& name) const {
  std::ranges::sort(name.definitions, {}, [](const Seen& seen) { return std::pair(seen.ranks.front(), seen.hash); });
  std::vector<Variant> variants;
  for (Seen& seen : name.definitions) {
    auto alike = std::ranges::find_if(
        variants, [&](const Variant& variant) { return !first_difference(variant.definition, seen.definition); });
    if (alike == variants.end()) {
      const Difference difference =
          variants.empty() ? Difference() : *first_difference(variants[0].definition, seen.definition);
      alike = variants.insert(alike, {std::move(seen.definition), {}, 0, difference});
    }
    alike->object_count += seen.count;
    for (const Rank& rank : seen.ranks) {
      if (alike->objects.size() < most_listed_objects) alike->objects.push_back(objects_.at(rank));
    }
  }
  return variants;
}

void TypeTable::finish(TypeReport& report) {
  for (auto& [target, names] : targets_) {
    for (auto& [key, name] : names) {
      ++report.type_count;
      if (name.is_ambiguous) continue;
      report.compared_count += name.definitions.size() > 1 || name.definitions[0].count > 1 ? 1 : 0;
      if (name.definitions.size() == 1) continue;
      if (std::vector<Variant> variants = variants_of(name); variants.size() > 1)
        report.clashes.push_back({std::move(variants)});
    }
  }
  rank_clashes(report.clashes);
}

}  // namespace inspect::odr
