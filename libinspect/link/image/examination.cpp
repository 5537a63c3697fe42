#include "link/image/examination.h"

#include <algorithm>
#include <ranges>

#include "link/diagnosis/fixes.h"
#include "link/diagnosis/member_remedies.h"
#include "link/inputs/toolchain.h"
#include "support/error.h"

namespace inspect::link {

bool ImageExamination::stays(u32 atom) const {
  if (atom == none || !collection.marks.atoms[atom].is_live()) return false;
  const u32 placement = graph.atoms[atom].placement;
  return placement == none || link.script.placements[placement].output != discard_output;
}

bool ImageExamination::is_collected(u32 atom) const {
  return atom != none && graph.is_in_link(atom) && graph.is_section(atom) && !collection.marks.atoms[atom].is_live();
}

bool ImageExamination::is_toolchains(u32 atom) const { return is_toolchain_file(graph.file_of(atom).path); }

bool ImageExamination::is_refuted_by_symbol(std::string_view name) const {
  return image != nullptr && find_defined_symbol(*image, name) != nullptr;
}

const LinkedFile* ImageExamination::bitcode_that_defined(std::string_view name) const {
  const u32 global = graph.find(name);
  if (!has_bitcode() || global == none || graph.globals[global].definition != Definition::undefined) return nullptr;
  const auto defines = [&](const FileSymbol& symbol) {
    return symbol.definition != Definition::undefined && symbol.name == name;
  };
  for (const LinkedFile& file : graph.files) {
    if (file.is_loaded() && file.object->is_bitcode() && std::ranges::any_of(file.object->symbols, defines))
      return &file;
  }
  return nullptr;
}

void ImageExamination::offer(ImageFinding& finding, Fix fix, const Trial& trial, const ImageTest& works) const {
  if (const BinaryPtr fixed = evidence_.link_with ? evidence_.link_with(trial) : nullptr) {
    if (!works(*fixed)) return;
    fix.is_verified = true;
  }
  finding.fixes.push_back(std::move(fix));
}

void ImageExamination::offer_flags(ImageFinding& finding, const Words& linker_flags, const ImageTest& works) const {
  const Fix fix = make_fix(evidence_.invocation.command, {}, linker_flags);
  offer(finding, fix, {.flags = fix.flags}, works);
}

void ImageExamination::offer_script_edit(ImageFinding& finding, Edit edit,
                                         const std::vector<ScriptInsertion>& insertions, const ImageTest& works) const {
  const std::string& path = insertions[0].spot.file;
  std::string script;
  if (image == nullptr || !ignoring_damage([&] { script = read_text_file(path); })) {
    return finding.fixes.push_back(fix_by(std::move(edit)));
  }
  const size_t size = script.size();
  for (const ScriptInsertion& insertion : std::views::reverse(insertions)) {
    script.insert(size - std::min(insertion.spot.from_end, size), insertion.text);
  }
  offer(finding, fix_by(std::move(edit)), {.files = {{path, std::move(script)}}}, works);
}

void ImageExamination::offer_root(ImageFinding& finding, std::string_view symbol) const {
  offer_flags(finding, flags_that_ask_for(collection.linker, symbol),
              [&](const Binary& fixed) { return find_defined_symbol(fixed, symbol) != nullptr; });
}

const Symbol* find_defined_symbol(const Binary& image, std::string_view name) {
  const auto found = std::ranges::find_if(image.symbols(), [&](const Symbol& symbol) {
    return symbol.section != Symbol::no_section && symbol.kind != SymbolKind::undefined && symbol.name() == name;
  });
  return found != image.symbols().end() ? &*found : nullptr;
}

}  // namespace inspect::link
