// GNU ld, gold, lld and mold at most warn when there is no entry point. It is also the first root, so with
// `--gc-sections` the whole program can go.
#include <algorithm>
#include <cctype>

#include "link/image/examination.h"
#include "link/inputs/toolchain.h"
#include "link/tables/bounds.h"
#include "support/error.h"

namespace inspect::link {
namespace {

bool image_has_code(const Binary& image) {
  return std::ranges::any_of(image.sections(),
                             [](const Section& section) { return section.is_code && section.size > 0; });
}

/// A link whose inputs have no code, such as that of a table for another program, loses none.
bool loses_all_code(const ImageExamination& exam) {
  if (exam.image != nullptr && image_has_code(*exam.image)) return false;
  bool had_code = exam.has_bitcode();
  for (u32 atom = 0; atom < exam.graph.atoms.size(); ++atom) {
    if (!exam.graph.atoms[atom].has(trait::code) || exam.graph.atoms[atom].size == 0) continue;
    if (exam.stays(atom) && exam.image == nullptr) return false;
    had_code |= exam.graph.is_in_link(atom);
  }
  return had_code;
}

/// Looks for the entry point's name mistyped, mangled, or made static.
void find_meant_entry(ImageExamination& exam, ImageFinding& finding) {
  const std::string& entry = exam.link.entry();
  for (const LinkedFile& file : exam.graph.files) {
    if (!file.is_loaded() || file.object->kind == ObjectKind::library || is_toolchain_file(file.path)) continue;
    for (const FileSymbol& symbol : file.object->symbols) {
      if (symbol.definition == Definition::undefined || !finding.other.empty()) continue;
      const bool is_mangled = unscoped_function_name(symbol.name) == entry;
      if (!is_mangled && !is_near(entry, symbol.name)) continue;
      finding.other = readable(symbol.name);
      finding.file = file.name();
      finding.fixes.push_back(fix_by({is_mangled ? Change::declare_extern_c : Change::rename, finding.other, entry}));
      const bool is_microsoft = exam.collection.linker.has_microsoft_options();
      exam.offer_flags(
          finding, is_microsoft ? Words{"/ENTRY:" + std::string(symbol.name)} : Words{"-e", std::string(symbol.name)},
          [&](const Binary& fixed) { return find_defined_symbol(fixed, symbol.name) != nullptr; });
      return;
    }
    if (std::ranges::count(file.object->read_labels(), entry, &Label::name) > 0) {
      finding.file = file.name();
      finding.fixes.push_back(fix_by({Change::make_global, entry, finding.file}));
      return;
    }
  }
  finding.fixes.push_back(fix_by({Change::link_entry, entry}));
}

/// The script has no ENTRY. GNU ld then roots nothing, though it would start at `_start` under its own script.
void check_unnamed_entry(ImageExamination& exam, bool is_empty) {
  for (const std::string_view name : {"_start", "start", "Reset_Handler", "reset_handler"}) {
    const u32 global = exam.graph.find(name);
    if (global == none || exam.is_refuted_by_symbol(name)) continue;
    const u32 atom = exam.graph.globals[global].atom;
    const LinkedFile* file = exam.is_collected(atom) ? &exam.graph.file_of(atom) : exam.bitcode_that_defined(name);
    // Firmware that starts from its vectors has no use for the C library's `_start`.
    if (file == nullptr || (!is_empty && (is_toolchain_file(file->path) || !live_vector_atoms(exam).empty()))) continue;
    ImageFinding finding{.fault = ImageFault::entry_not_named,
                         .is_problem = true,
                         .symbol = std::string(name),
                         .file = file->name(),
                         .leaves_no_code = is_empty};
    finding.fixes.push_back(fix_by({Change::add_entry, name}));
    exam.offer_flags(finding, {"-e", finding.symbol},
                     [&](const Binary& fixed) { return find_defined_symbol(fixed, name) != nullptr; });
    return exam.findings.push_back(std::move(finding));
  }
}

void check_named_entry(ImageExamination& exam, bool is_empty) {
  const Link& link = exam.link;
  const std::string& entry = link.entry();
  const u32 index = exam.graph.find(entry);
  // An entry point may be given as an address.
  if (std::isdigit(static_cast<unsigned char>(entry[0])) != 0 || exam.is_refuted_by_symbol(entry)) return;
  ImageFinding finding{
      .fault = ImageFault::entry_undefined, .is_problem = true, .symbol = entry, .leaves_no_code = is_empty};
  if (index != none && exam.graph.globals[index].definition != Definition::undefined) {
    const u32 atom = exam.graph.globals[index].atom;
    if (atom == none || link.output_of(atom) != discard_output) return;
    finding.fault = ImageFault::entry_discarded;
    finding.file = exam.graph.file_of(atom).name();
    finding.place = link.script.placements[exam.graph.atoms[atom].placement].place;
    finding.fixes.push_back(fix_by({Change::place_entry, exam.graph.atoms[atom].section}));
    return exam.findings.push_back(std::move(finding));
  }
  // Apple's and Microsoft's linkers fail without an entry point, so theirs is in a library that was not read.
  if (link.format() == Format::macho || exam.collection.linker.has_microsoft_options()) return;
  // A script that names no entry point is for an image that is started in some other way.
  const bool is_named = !link.options.entry.empty() || !link.script.entry.empty();
  if (!is_named && !is_empty && link.script.replaces_default_layout()) return;
  finding.is_problem = is_named || is_empty;
  find_meant_entry(exam, finding);
  exam.findings.push_back(std::move(finding));
}

}  // namespace

void check_entry(ImageExamination& exam) {
  const Link& link = exam.link;
  if (link.options.output != OutputKind::program) return;
  const bool is_empty = link.options.collects && loses_all_code(exam);
  const size_t before = exam.findings.size();
  if (link.entry().empty()) {
    check_unnamed_entry(exam, is_empty);
  } else {
    check_named_entry(exam, is_empty);
  }
  // An entry point that is data, or an address, roots no code either.
  if (!is_empty || exam.findings.size() != before || !link.unread_libraries.empty()) return;
  exam.findings.push_back({.fault = ImageFault::empty_image,
                           .is_problem = true,
                           .leaves_no_code = true,
                           .fixes = {fix_by(Change::name_first_function)}});
}

}  // namespace inspect::link
