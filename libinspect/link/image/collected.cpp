// References that a linker does not follow. Their targets are collected, and what refers to them stays.
#include <algorithm>

#include "link/collection/registrations.h"
#include "link/image/examination.h"
#include "support/error.h"

namespace inspect::link {
namespace {

/// A USDT probe's note is not loaded, so only GNU ld follows it. Tracers move each probe by the difference between
/// the base that the note records and that section's address.
void check_probe_base(ImageExamination& exam) {
  constexpr std::string_view name = "_.stapsdt.base";
  const Graph& graph = exam.graph;
  const u32 base = graph.find(name);
  if (base == none || !exam.is_collected(graph.globals[base].atom)) return;
  if (exam.image != nullptr && exam.image->find_section(".stapsdt.base") != nullptr) return;
  for (u32 note = 0; note < graph.atoms.size(); ++note) {
    if (!graph.atoms[note].has(trait::note) || graph.atoms[note].section != ".note.stapsdt") continue;
    const bool has_live_probe = std::ranges::any_of(graph.arrows_from(note), [&](Arrow arrow) {
      return arrow.kind == EdgeKind::relocation && exam.stays(graph.atom_of(arrow)) &&
             graph.atoms[graph.atom_of(arrow)].has(trait::code);
    });
    // The C and C++ libraries have probes too, which the program's author did not ask for.
    if (!exam.stays(note) || !has_live_probe || exam.is_toolchains(note)) continue;
    ImageFinding finding{.fault = ImageFault::probe_base_collected,
                         .is_problem = true,
                         .symbol = ".stapsdt.base",
                         .file = graph.file_of(note).name()};
    exam.offer_flags(finding, {"-u", std::string(name)},
                     [](const Binary& fixed) { return fixed.find_section(".stapsdt.base") != nullptr; });
    return exam.findings.push_back(std::move(finding));
  }
}

/// See Rules::makes_local_imports.
void check_local_imports(ImageExamination& exam) {
  const Graph& graph = exam.graph;
  std::set<u32> reported;
  exam.for_each_live_reference([&](u32 source, Arrow arrow) {
    if (!arrow.is_to_global) return;
    const Global& pointer = graph.globals[arrow.target];
    if (pointer.atom != none || !pointer.is_defined_here() || !pointer.name.starts_with(import_prefix)) return;
    const std::string_view name = pointer.name.substr(import_prefix.size());
    const u32 target = graph.find(name);
    if (target == none || !exam.is_collected(graph.globals[target].atom) || !reported.insert(target).second) return;
    if (exam.is_refuted_by_symbol(name)) return;
    ImageFinding finding{.fault = ImageFault::local_import_collected,
                         .is_problem = true,
                         .symbol = readable(name),
                         .other = exam.names.name(source),
                         .file = graph.file_of(source).name()};
    finding.fixes.push_back(fix_by({Change::remove_dllimport, finding.symbol}));
    exam.offer_root(finding, name);
    exam.findings.push_back(std::move(finding));
  });
}

/// The loader finds thread-local data through the header, which points at `_tls_used`. No relocation does.
void check_tls_directory(ImageExamination& exam) {
  const Graph& graph = exam.graph;
  const u32 index = tls_directory_symbol(graph);
  const bool is_defined = index != none && graph.globals[index].is_defined_here();
  const bool was_optimised_away = index != none && exam.bitcode_that_defined(graph.globals[index].name) != nullptr;
  if (is_defined ? !exam.is_collected(graph.globals[index].atom) : !exam.link.unread_libraries.empty()) return;
  if (index != none && exam.is_refuted_by_symbol(graph.globals[index].name)) return;
  for (u32 user = 0; user < graph.atoms.size(); ++user) {
    const Atom& atom = graph.atoms[user];
    // Callbacks with no directory at all are reported as registrations.
    const bool needs_directory =
        atom.section.starts_with(".tls") || (is_defined && atom.section.starts_with(".CRT$XL"));
    if (!needs_directory || atom.size == 0 || !exam.stays(user) || exam.is_toolchains(user)) continue;
    ImageFinding finding{.fault = ImageFault::tls_directory_missing,
                         .is_problem = true,
                         .symbol = "_tls_used",
                         .other = exam.names.name(user),
                         .file = graph.file_of(user).name()};
    if (is_defined || was_optimised_away || (index != none && graph.globals[index].file != none)) {
      exam.offer_root(finding, graph.globals[index].name);
    } else {
      finding.fixes.push_back(fix_by(Change::supply_tls_directory));
    }
    return exam.findings.push_back(std::move(finding));
  }
}

/// In Mach-O every label that does not start with `L` begins an atom, and running into the next atom is no reference.
void check_cut_functions(ImageExamination& exam) {
  const Graph& graph = exam.graph;
  for (u32 atom = 0; atom < graph.atoms.size(); ++atom) {
    if (!graph.atoms[atom].has(trait::code) || !exam.stays(atom)) continue;
    for (const Arrow arrow : graph.arrows_from(atom)) {
      const bool runs_on = arrow.kind == EdgeKind::fall_through;
      if ((!runs_on && arrow.kind != EdgeKind::may_fall_through) || !exam.is_collected(arrow.target)) continue;
      const std::span<const std::string_view> labels = exam.names.symbols(arrow.target);
      if (labels.empty() || exam.is_refuted_by_symbol(labels[0])) continue;
      exam.findings.push_back(
          {.fault = ImageFault::function_cut,
           .is_problem = runs_on,
           .symbol = exam.names.name(atom),
           .other = std::string(labels[0]),
           .file = graph.file_of(atom).name(),
           .fixes = {fix_by({Change::make_label_local, labels[0]}), fix_by({Change::add_alt_entry, labels[0]})}});
    }
  }
}

}  // namespace

void check_collected_targets(ImageExamination& exam) {
  const bool collects = exam.link.options.collects;
  if (exam.link.format() == Format::elf && collects) check_probe_base(exam);
  if (exam.link.format() == Format::macho && collects) check_cut_functions(exam);
  if (exam.collection.rules.makes_local_imports && collects) check_local_imports(exam);
  if (exam.link.format() == Format::coff) check_tls_directory(exam);
}

}  // namespace inspect::link
