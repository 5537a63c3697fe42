#include <map>

#include "link/survey/survey.h"
#include "link/tables/bounds.h"

namespace inspect::link {
namespace {

struct Ends {
  const Symbol* start = nullptr;
  const Symbol* stop = nullptr;

  BoundsFlaw flaw() const {
    for (const Symbol* end : {start, stop}) {
      if (end != nullptr && end->kind == SymbolKind::undefined)
        return end->binding == Binding::weak ? BoundsFlaw::weak : BoundsFlaw::undefined;
    }
    return start != nullptr && stop != nullptr && start->address == stop->address ? BoundsFlaw::equal
                                                                                  : BoundsFlaw::none;
  }
};

std::map<std::string, Ends> find_bounds(const Binary& image) {
  std::map<std::string, Ends> bounds;
  for (const Symbol& symbol : image.symbols()) {
    const auto bound = parse_bound(symbol.name(), image.format());
    if (!bound || symbol.kind == SymbolKind::function) continue;
    Ends& ends = bounds[bound->section];
    (bound->is_start ? ends.start : ends.stop) = &symbol;
  }
  return bounds;
}

/// Go's linker still writes the section for its old symbol table, which has been empty since Go 1.3.
bool is_empty_by_design(const Section& section) { return section.name == "__gosymtab"; }

}  // namespace

std::vector<SurveyedSection> survey_image(const Binary& image) {
  std::map<std::string, SurveyedSection> by_name;
  for (const auto& [name, ends] : find_bounds(image)) by_name[name] = {.readers = {image.name()}, .flaw = ends.flaw()};
  for (const Section& section : image.sections()) {
    const std::string name = fmt::format("{}{}{}", section.segment, section.segment.empty() ? "" : ",", section.name);
    const bool can_be_bounded = image.format() == Format::elf ? is_identifier(name, true) : !is_compilers_section(name);
    if (!can_be_bounded && !by_name.contains(name)) continue;
    SurveyedSection& surveyed = by_name[name];
    surveyed.inputs.push_back({.file = image.name(), .section = name, .name = name, .size = section.size});
    // ld64 leaves no symbols for bounds, but it does leave the section that it emptied.
    if (section.size == 0 && surveyed.flaw == BoundsFlaw::none && !is_empty_by_design(section))
      surveyed.flaw = BoundsFlaw::equal;
  }
  std::vector<SurveyedSection> sections;
  for (auto& [name, section] : by_name) {
    section.name = name;
    section.arch = image.arch().name();
    section.image = image.name();
    sections.push_back(std::move(section));
  }
  return sections;
}

}  // namespace inspect::link
