// A list of constructors is only data. They run if the loader, or code in the image, walks that list.
#include <algorithm>
#include <map>

#include "link/image/examination.h"
#include "link/tables/regions.h"
#include "support/error.h"
#include "support/name_set.h"

namespace inspect::link {
namespace {

class StartupCheck {
 public:
  explicit StartupCheck(ImageExamination& exam) : exam_(exam), link_(exam.link), graph_(exam.graph) {}

  void run() {
    // The verdict on one atom holds for all that have the same rule and list.
    std::set<std::pair<u32, std::string_view>> judged;
    std::set<std::string_view> reported;
    for (u32 index = 0; index < graph_.atoms.size(); ++index) {
      const Atom& atom = graph_.atoms[index];
      if (!atom.has(trait::constructors) || atom.size == 0 || !exam_.stays(index) ||
          atom.section.starts_with(".CRT$XL"))
        continue;
      const std::string_view list = list_of(index);
      if (judged.contains({atom.placement, list}) || graph_.arrows_from(index).empty() || exam_.is_toolchains(index))
        continue;
      judged.emplace(atom.placement, list);
      if (!is_walked(index, list) && reported.insert(list).second) report(index, list);
    }
  }

 private:
  /// With no script, linkers gather the sections that have a priority, such as `.init_array.101`, with the rest.
  std::string_view list_of(u32 atom) const {
    const std::string_view section = graph_.atoms[atom].section;
    if (section.starts_with(".CRT$")) return section.substr(0, std::string_view(".CRT$XC").size());
    if (graph_.atoms[atom].placement != none || link_.script.replaces_default_layout()) return link_.output_of(atom);
    const std::string_view list = section.substr(0, section.find('.', 1));
    return list == ".ctors" && exam_.collection.rules.converts_ctors ? ".init_array" : list;
  }

  bool is_read(std::string_view name) const {
    const u32 global = graph_.find(name);
    return global != none && exam_.collection.marks.is_read[global];
  }

  bool is_walked(u32 atom, std::string_view list) const {
    if (is_walked_by_runtime(list) || is_read_between_script_symbols(atom, list)) return true;
    // crtbegin.o and Microsoft's runtime have markers of their own at the ends of the list.
    bool is_marked = false;
    exam_.for_each_live_reference([&](u32 source, Arrow arrow) {
      const u32 target = graph_.atom_of(arrow);
      is_marked |= target != none && graph_.atoms[target].has(trait::constructors) &&
                   !graph_.atoms[source].has(trait::constructors) && list_of(target) == list;
    });
    return is_marked;
  }

  bool is_walked_by_runtime(std::string_view list) const {
    if (link_.format() == Format::coff)
      return !list.starts_with(".CRT") && (is_read("__CTOR_LIST__") || is_read("___CTOR_LIST__"));
    if (!is_among(list, {".init_array", ".preinit_array"})) return false;
    // The loader walks a library's lists. A program's are left to its C library, which finds them through `_DYNAMIC`.
    if (link_.options.output == OutputKind::library || is_read("_DYNAMIC")) return true;
    if (link_.has_libraries && list == ".preinit_array") return true;
    for (const char* name : {"__libc_start_main", "__libc_start1", "__libc_init", "__uClibc_main"}) {
      if (is_read(name) && graph_.globals[graph_.find(name)].definition == Definition::library) return true;
    }
    const std::string start = fmt::format("__{}_start", list.substr(1));
    return is_read(start) && graph_.globals[graph_.find(start)].definition != Definition::script;
  }

  /// Whether code reads symbols on both sides of the atom's rule, with no ordinary sections between them.
  bool is_read_between_script_symbols(u32 atom, std::string_view list) const {
    const std::vector<Placement>& rules = link_.script.placements;
    const u32 own = graph_.atoms[atom].placement;
    u32 first = own;
    u32 last = own;
    while (own != none && first > 0 && !gathers_ordinary_sections(rules[first - 1])) --first;
    while (own != none && last + 1 < rules.size() && !gathers_ordinary_sections(rules[last + 1])) ++last;
    bool has_start = false;
    bool has_end = false;
    for (const Assignment& assignment : link_.script.assignments) {
      if (!is_read(assignment.symbol)) continue;
      if (assignment.address_of == list || assignment.size_of == list) return true;
      if (own == none || !assignment.position || *assignment.position < first || *assignment.position > last + 1)
        continue;
      // A symbol inside the section is enough, since the list may end with a zero or start with a count.
      if (assignment.output == list) return true;
      if (assignment.output.empty()) (*assignment.position <= own ? has_start : has_end) = true;
    }
    return has_start && has_end;
  }

  void report(u32 atom, std::string_view list) {
    const u32 function = graph_.atom_of(graph_.arrows_from(atom)[0]);
    const bool is_named = function != none && exam_.names.symbols(function).size() == 1;
    ImageFinding finding{.fault = ImageFault::constructors_never_run,
                         .is_problem = true,
                         .symbol = std::string(graph_.atoms[atom].section),
                         .other = is_named ? exam_.names.name(function) : "",
                         .file = graph_.file_of(atom).name()};
    finding.fixes.push_back(fix_by(advice(atom, list)));
    exam_.findings.push_back(std::move(finding));
  }

  Edit advice(u32 atom, std::string_view list) const {
    const std::string_view section = graph_.atoms[atom].section;
    if (list.starts_with(".CRT")) {
      return {Change::walk_microsoft_list, list};
    }
    if (link_.format() == Format::coff) return Change::call_mingw_main;
    const bool is_array_walked = is_read("__init_array_start") || is_walked_by_runtime(".init_array");
    if (is_array_walked && section.starts_with(".ctors")) {
      return {Change::use_init_array, exam_.collection.linker.describe()};
    }
    const std::string_view array = section.starts_with(".preinit") ? "preinit_array"
                                   : section.starts_with(".ctors") ? "ctors"
                                                                   : "init_array";
    if (is_read(fmt::format("__{}_start", array))) {
      return {Change::gather_list, array};
    }
    if (!link_.script.replaces_default_layout() && link_.has_libraries) return Change::link_start_files;
    return {array == "ctors" ? Change::walk_list : Change::walk_list_as_newlib, array};
  }

  ImageExamination& exam_;
  const Link& link_;
  const Graph& graph_;
};

}  // namespace

void check_constructors(ImageExamination& exam) {
  // dyld runs those of Mach-O.
  if (exam.link.format() != Format::macho && exam.link.unread_libraries.empty()) StartupCheck(exam).run();
}

}  // namespace inspect::link
