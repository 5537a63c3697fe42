// What is found by its name, from outside the link, and so has no relocation to keep it. Whether it was needed is not
// known, so these are notes.
#include <algorithm>
#include <map>

#include "link/image/examination.h"
#include "link/tables/regions.h"
#include "support/error.h"

namespace inspect::link {
namespace {

/// By atom: whether any other section of the link refers to it, even one that is collected.
std::vector<bool> find_referred_atoms(const Graph& graph) {
  std::vector<bool> is_referred(graph.atoms.size());
  for (u32 source = 0; source < graph.atoms.size(); ++source) {
    for (const Arrow arrow : graph.arrows_from(source)) {
      const u32 target = graph.atom_of(arrow);
      if (target == none || target == source || !graph.atoms[source].has(trait::allocated)) continue;
      is_referred[target] = true;
    }
  }
  return is_referred;
}

void report_emptied_section(ImageExamination& exam, std::string_view output, u32 atom) {
  const Placement& rule = exam.link.script.placements[exam.graph.atoms[atom].placement];
  ImageFinding finding{.fault = ImageFault::section_emptied,
                       .symbol = std::string(output),
                       .other = exam.names.name(atom),
                       .file = exam.graph.file_of(atom).name(),
                       .place = rule.place};
  const auto size_in = [&](const Binary& image) {
    const Section* section = image.find_section(output);
    return section != nullptr ? section->size : 0;
  };
  const u64 wanted = exam.graph.atoms[atom].size;
  if (exam.image != nullptr && size_in(*exam.image) >= wanted) return;
  if (exam.graph.atoms[atom].has(trait::uncompiled)) {
    finding.fixes.push_back(fix_by({Change::mark, finding.other, "__attribute__((used))"}));
    if (!rule.is_kept) finding.fixes.back().edits.emplace_back(Change::keep_rule);
  } else {
    exam.offer_script_edit(finding, {Change::wrap_in_keep, rule.text, "", rule.place},
                           {{rule.start, "KEEP("}, {rule.end, ")"}},
                           [&](const Binary& fixed) { return size_in(fixed) >= wanted; });
  }
  exam.findings.push_back(std::move(finding));
}

/// The functions that call `dlsym` or its like, and those that call them, since the name is often an argument.
std::set<u32> find_lookers(const ImageExamination& exam) {
  std::set<u32> lookups;
  for (const char* name : {"dlsym", "dlvsym", "_dlsym", "GetProcAddress", "__imp_GetProcAddress", "_GetProcAddress@8",
                           "__imp__GetProcAddress@8"}) {
    const u32 global = exam.graph.find(name);
    if (global != none && exam.collection.marks.is_read[global]) lookups.insert(global);
  }
  std::set<u32> direct;
  if (lookups.empty()) return direct;
  exam.for_each_live_reference([&](u32 source, Arrow arrow) {
    if (arrow.is_to_global && lookups.contains(arrow.target) && !exam.is_toolchains(source)) direct.insert(source);
  });
  // A function that has strings of its own is taken to look up those.
  std::set<u32> wrappers;
  for (const u32 atom : direct) {
    const LinkedFile& file = exam.graph.file_of(atom);
    if (file.object->read_strings_used_by(atom - file.first_atom).empty()) wrappers.insert(atom);
  }
  if (wrappers.empty()) return direct;
  exam.for_each_live_reference([&](u32 source, Arrow arrow) {
    if (wrappers.contains(exam.graph.atom_of(arrow)) && exam.graph.atoms[source].has(trait::code))
      direct.insert(source);
  });
  return direct;
}

Words flags_that_export(const ImageExamination& exam, const std::string& symbol, std::string_view name) {
  if (exam.link.format() == Format::elf) return {"--export-dynamic-symbol=" + symbol};
  if (exam.collection.linker.has_microsoft_options()) return {"/EXPORT:" + std::string(name)};
  if (exam.link.format() == Format::coff) return {};
  return {exam.link.options.exports_only_listed ? "-exported_symbol" : "-u", symbol};
}

}  // namespace

void check_emptied_sections(ImageExamination& exam) {
  const Link& link = exam.link;
  const Graph& graph = exam.graph;
  if (!link.script.has_layout) return;
  // Tables have their own reports.
  std::set<u32> entries;
  for (const Table& table : exam.collection.tables) entries.insert(table.entries.begin(), table.entries.end());
  std::set<std::string_view> filled;
  std::map<std::string_view, std::vector<u32>> collected;
  for (u32 index = 0; index < graph.atoms.size(); ++index) {
    const Atom& atom = graph.atoms[index];
    if (atom.placement == none || !atom.has(trait::allocated) || (atom.size == 0 && !atom.has(trait::uncompiled)))
      continue;
    const Placement& rule = link.script.placements[atom.placement];
    if (exam.stays(index)) filled.insert(rule.output);
    const bool has_contents =
        !rule.is_unloaded && !atom.has(trait::zero_filled | trait::link_order | trait::accompanies);
    if (has_contents && exam.is_collected(index) && !entries.contains(index)) collected[rule.output].push_back(index);
  }
  std::erase_if(collected, [&](const auto& output) {
    return output.first == discard_output || filled.contains(output.first) ||
           !link.script.output_sections.contains(output.first);
  });
  if (collected.empty()) return;
  const std::vector<bool> is_referred = find_referred_atoms(graph);
  for (const auto& [output, atoms] : collected) {
    // What some code refers to is ordinary, and goes because that code does.
    const auto lost = std::ranges::find_if(atoms, [&](u32 atom) {
      return !is_referred[atom] && !exam.is_toolchains(atom) &&
             !gathers_ordinary_sections(link.script.placements[graph.atoms[atom].placement]);
    });
    if (lost != atoms.end()) report_emptied_section(exam, output, *lost);
  }
}

void check_looked_up_names(ImageExamination& exam) {
  const Graph& graph = exam.graph;
  if (!exam.link.options.collects && !exam.has_bitcode()) return;
  std::set<std::string> reported;
  for (const u32 looker : find_lookers(exam)) {
    const LinkedFile& file = graph.file_of(looker);
    for (const std::string_view name : file.object->read_strings_used_by(looker - file.first_atom)) {
      const bool has_underscore =
          exam.link.format() == Format::macho || (exam.link.format() == Format::coff && graph.find(name) == none);
      const std::string symbol = (has_underscore ? "_" : "") + std::string(name);
      const u32 global = graph.find(symbol);
      if (global == none ||
          (!exam.is_collected(graph.globals[global].atom) && exam.bitcode_that_defined(symbol) == nullptr))
        continue;
      const u32 atom = graph.globals[global].atom;
      if ((atom != none && exam.is_toolchains(atom)) || exam.is_refuted_by_symbol(symbol) ||
          !reported.insert(symbol).second)
        continue;
      ImageFinding finding{.fault = ImageFault::looked_up_name_removed,
                           .symbol = std::string(name),
                           .other = exam.names.name(looker),
                           .file = file.name()};
      const Words flags = graph.globals[global].is_hidden ? Words() : flags_that_export(exam, symbol, name);
      if (!flags.empty())
        exam.offer_flags(finding, flags,
                         [&](const Binary& fixed) { return find_defined_symbol(fixed, symbol) != nullptr; });
      if (finding.fixes.empty()) {
        finding.fixes.push_back(fix_by(
            {exam.link.format() == Format::coff ? Change::export_by_declspec : Change::export_by_visibility, name}));
      }
      exam.findings.push_back(std::move(finding));
    }
  }
}

}  // namespace inspect::link
