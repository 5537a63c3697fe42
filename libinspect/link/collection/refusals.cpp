#include "link/collection/refusals.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "link/collection/linker_symbols.h"
#include "support/files.h"

namespace inspect::link {
namespace {

bool has_no_op_initializer(const Graph& graph) {
  for (u32 atom = 0; atom < graph.atoms.size(); ++atom) {
    const bool is_empty = graph.atoms[atom].section == ".init_array" && graph.atoms[atom].size == 0;
    if (is_empty && !graph.arrows_from(atom).empty()) return true;
  }
  return false;
}

class RefusalFinder {
 public:
  explicit RefusalFinder(const Collection& collection)
      : collection_(collection), link_(collection.link), rules_(collection.rules) {}

  std::vector<Refusal> find() {
    check_command();
    if (rules_.crashes_on_no_op_initializer && has_no_op_initializer(graph_)) add(Kind::no_op_initializer);
    if (!options_.warnings.are_fatal || options_.warnings.are_off) return std::move(found_);
    if (link_.format() == Format::macho) check_folders();
    if (link_.format() != Format::elf) return std::move(found_);
    if (options_.warnings.cover_commons) check_commons();
    if (options_.output == OutputKind::relocatable) return std::move(found_);
    check_entry();
    if (rules_.warns_of_deprecated_symbols) check_deprecated_symbols();
    if (rules_.warns_of_executable_stack && options_.warnings.cover_stack) check_stack();
    return std::move(found_);
  }

 private:
  using Kind = Refusal::Kind;

  void add(Kind kind, std::string_view subject = {}) { found_.push_back({kind, std::string(subject)}); }

  static bool is_loaded_object(const LinkedFile& file) {
    return file.is_loaded() && file.storage && file.object->kind == ObjectKind::object;
  }

  void check_command() {
    for (const std::string& option : options_.disputed) {
      if (is_among(option, rules_.rejected_options)) add(Kind::foreign_option, option);
    }
    for (const std::string& option : options_.abbreviated) {
      if (!rules_.takes_abbreviations) add(Kind::abbreviated_option, option);
    }
    if (options_.inputs.empty() && options_.created_sections.empty()) add(Kind::no_input);
    if (link_.script.has_layout && !rules_.reads_layout_scripts) add(Kind::layout_script);
    if (!options_.collects || options_.output != OutputKind::relocatable) return;
    if (!rules_.collects_partial_links) {
      add(Kind::collected_partial_link, link_.format() == Format::macho ? "-dead_strip" : "--gc-sections");
    }
    const bool has_root = !link_.entry().empty() || !link_.forced_symbols.empty() || options_.keeps_exportable;
    if (rules_.partial_links_need_root && !has_root) add(Kind::rootless_partial_link);
  }

  void check_folders() {
    for (const FilePaths* folders : {&options_.library_paths, &options_.framework_paths}) {
      for (const std::string& folder : *folders) {
        if (!is_folder(folder) && !is_folder(options_.sysroot + folder)) {
          add(Kind::missing_folder, folder);
        }
      }
    }
  }

  void check_commons() {
    std::map<std::string_view, unsigned> counts;
    for (const LinkedFile& file : graph_.files) {
      for (const FileSymbol& symbol : file.object->symbols) {
        if (symbol.definition == Definition::common && is_loaded_object(file)) ++counts[symbol.name];
      }
    }
    for (const auto& [name, count] : counts) {
      const bool is_overridden = graph_.globals[graph_.find(name)].definition == Definition::strong;
      if (is_overridden || count > 1) add(Kind::repeated_common, name);
    }
  }

  void check_entry() {
    const std::string& name = link_.entry();
    const bool is_named = !options_.entry.empty() || !link_.script.entry.empty();
    const bool is_checked = is_named ? rules_.warns_of_named_entry
                                     : rules_.warns_of_default_entry && options_.output == OutputKind::program;
    const bool is_address = name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) != 0;
    const u32 entry = graph_.find(name);
    const bool is_defined = entry != none && graph_.globals[entry].definition != Definition::undefined;
    if (is_checked && !is_address && !is_defined && !is_linker_symbol(name, Format::elf))
      add(Kind::missing_entry, name);
  }

  void check_deprecated_symbols() {
    constexpr std::string_view prefix = ".gnu.warning.";
    for (u32 index = 0; index < graph_.files.size(); ++index) {
      for (const Atom& atom : graph_.files[index].object->atoms) {
        const u32 global = atom.section.starts_with(prefix) ? graph_.find(atom.section.substr(prefix.size())) : none;
        if (global == none || graph_.globals[global].file != index || !graph_.globals[global].is_required) continue;
        if (collection_.marks.is_read[global]) add(Kind::deprecated_symbol, graph_.globals[global].name);
      }
    }
  }

  /// An object with no note about the stack asks for nothing if no object has a note.
  void check_stack() {
    const LinkedFile* unmarked = nullptr;
    bool has_note = false;
    for (const LinkedFile& file : graph_.files) {
      if (!is_loaded_object(file) || file.object->atoms.empty()) continue;
      const auto note = std::ranges::find(file.object->atoms, std::string_view(".note.GNU-stack"), &Atom::section);
      if (note == file.object->atoms.end()) {
        const u32 machine = file.object->target >> 1;
        if (machine == elf::em::x86 || machine == elf::em::x86_64) unmarked = &file;
        continue;
      }
      if (note->has(trait::code)) return add(Kind::executable_stack, file.name());
      has_note = true;
    }
    if (unmarked != nullptr && has_note && rules_.assumes_executable_stack)
      add(Kind::executable_stack, unmarked->name());
  }

  const Collection& collection_;
  const Link& link_;
  const Rules& rules_;
  const Options& options_ = link_.options;
  const Graph& graph_ = link_.graph;
  std::vector<Refusal> found_;
};

}  // namespace

std::vector<Refusal> find_refusals(const Collection& collection) { return RefusalFinder(collection).find(); }

}  // namespace inspect::link
