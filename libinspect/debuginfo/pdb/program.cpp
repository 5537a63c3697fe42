#include "debuginfo/pdb/program.h"

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace inspect::pdb {

const Compiland& Program::compiland(u32 index) const {
  const auto& slots = compilands_.get([&] { return std::vector<Slot>(file_.compilands().size()); });
  if (index >= slots.size()) fail("a section contribution belongs to compiland {} of {}", index, slots.size());
  return *slots[index].get([&] {
    const CompilandEntry& entry = file_.compilands()[index];
    return with_context(entry.name, [&] { return std::make_unique<Compiland>(file_, entry, arena_); });
  });
}

const Compiland& Program::compiland_named(std::string_view name) const {
  const auto& by_name = compilands_by_name_.get([&] {
    std::unordered_map<std::string, u32> indexes;
    for (u32 index = 0; index < file_.compilands().size(); ++index) {
      indexes.emplace(to_lower(file_.compilands()[index].name), index);
    }
    return indexes;
  });
  const auto found = by_name.find(to_lower(name));
  if (found == by_name.end()) fail("a function was inlined from {}, which is not listed", name);
  return compiland(found->second);
}

Inlinee Program::inlinee_of(const Compiland& compiland, u32 own_id) const {
  u32 id = own_id;
  if (Compiland::is_imported(id)) {
    const ImportedId imported = compiland.imported(id);
    id = compiland_named(imported.compiland).exported(imported.id);
  }
  const std::string_view name =
      inlinee_names_.get(id, [&] { return arena_.copy(std::string_view(types_.function_name(id))); });
  const auto start = compiland.inlinee_start(own_id);
  if (!start) return {name};
  return {.name = name, .has_start = true, .line = start->line, .file = compiland.file_name(start->file)};
}

std::optional<Program::SizedVariable> Program::variable_at(Place place) const {
  const auto find_in = [&](const std::vector<Variable>& variables) -> std::optional<SizedVariable> {
    const auto next = std::ranges::upper_bound(variables, place, {}, &Variable::start);
    if (next == variables.begin() || next[-1].start.section != place.section) return std::nullopt;
    const SizedVariable nearest{next[-1], types_.size_of(next[-1].type)};
    const u32 distance = place.offset - nearest.variable.start.offset;
    return distance == 0 || distance < nearest.size ? std::optional(nearest) : std::nullopt;
  };
  if (const auto global = find_in(globals_.variables())) return global;
  const auto contribution = file_.contribution_at(place);
  return contribution ? find_in(compiland(contribution->compiland).variables()) : std::nullopt;
}

}  // namespace inspect::pdb
