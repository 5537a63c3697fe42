#include "odr/definition.h"

#include <algorithm>
#include <array>

#include "odr/type_names.h"
#include "support/hash_table.h"

namespace inspect::odr {
namespace {

bool are_alike(const Item& first, const Item& second) {
  // Each compiler's own headers name the members of `max_align_t` and the like in their own way.
  const bool are_reserved = first.name.starts_with("__") && second.name.starts_with("__");
  if (first.aspect != second.aspect || (first.name != second.name && !are_reserved)) return false;
  const u64 mask = first.is_cut || second.is_cut ? 0xffffffff : ~u64{0};
  if (((first.position ^ second.position) & mask) != 0 || first.is_virtual != second.is_virtual) return false;
  return first.shape.empty() || second.shape.empty() || (first.shape == second.shape && first.width == second.width);
}

}  // namespace

std::string_view name_of(Aspect aspect) {
  constexpr std::array names{"kind", "base", "member", "virtual-function", "enumerator", "size"};
  return names[static_cast<size_t>(aspect)];
}

u64 Definition::hash() const {
  u64 sum = 0;
  const auto mix = [&](u64 value) { sum = scatter(std::rotl(sum, 23) ^ value); };
  const std::hash<std::string> of_text;
  for (const u64 value : {static_cast<u64>(kind), size, u64{of_text(argument_types)}}) mix(value);
  mix(abi_tag ? of_text(*abi_tag) : 0);
  for (const Item& item : items) {
    for (const u64 value : {static_cast<u64>(item.aspect), u64{of_text(item.name)}, item.position, item.width,
                            u64{of_text(item.shape)}, u64{item.is_virtual}}) {
      mix(value);
    }
  }
  return sum;
}

std::optional<Difference> first_difference(const Definition& first, const Definition& second) {
  const bool have_arguments = !first.argument_types.empty() && !second.argument_types.empty();
  if (have_arguments && first.argument_types != second.argument_types) return std::nullopt;
  if (first.abi_tag && second.abi_tag && first.abi_tag != second.abi_tag) return std::nullopt;
  // The standard library changes its bases and members with the language's version, and keeps the layout.
  if (first.size == second.size && is_reserved_type(first.name)) return std::nullopt;
  if (first.kind != second.kind) return Difference{Aspect::kind, {}, {}};
  const auto [one, other] = std::ranges::mismatch(first.items, second.items, are_alike);
  const bool has_one = one != first.items.end();
  const bool has_other = other != second.items.end();
  if (!has_one && !has_other) return first.size == second.size ? std::nullopt : std::optional(Difference());
  Difference difference{
      std::min(has_one ? one->aspect : Aspect::size, has_other ? other->aspect : Aspect::size), {}, {}};
  if (has_one && one->aspect == difference.aspect) difference.first = *one;
  if (has_other && other->aspect == difference.aspect) difference.second = *other;
  return difference;
}

}  // namespace inspect::odr
