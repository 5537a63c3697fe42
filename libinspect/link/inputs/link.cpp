#include "link/inputs/link.h"

#include <algorithm>
#include <map>
#include <utility>

#include "link/inputs/assignments.h"
#include "link/inputs/implied_libraries.h"
#include "link/inputs/lto.h"
#include "link/inputs/made_objects.h"
#include "link/inputs/pe_driver.h"
#include "link/inputs/placement.h"
#include "link/inputs/resolver.h"
#include "link/inputs/search_paths.h"
#include "link/inputs/toolchain.h"
#include "support/error.h"
#include "support/input_limits.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect::link {
namespace {

Rules rules_for(const Invocation& invocation) {
  Rules rules = invocation.linker.rules();
  if (const std::optional<bool> searches = invocation.options.searches_for_commons) {
    rules.common_search = *searches ? CommonSearch::for_variables : CommonSearch::never;
  }
  rules.imports_automatically |= invocation.options.pe.is_mingw;
  return rules;
}

class Loader {
 public:
  Loader(const Invocation& invocation, Link& link)
      : invocation_(invocation),
        options_(link.options),
        rules_(rules_for(invocation)),
        link_(link),
        graph_(link.graph),
        resolver_(link.graph, rules_),
        paths_(options_, invocation.linker) {}

  void load(const FilePaths& compiled) {
    open_ahead();
    read_lists();
    read_default_script();
    for (const std::string& name : options_.wrapped) resolver_.wrap(name);
    for (const std::string& name : rules_.undefined_option_only_extracts ? options_.required : options_.undefined) {
      ask_for(name);
    }
    for (const std::string& assignment : options_.assignments) read_script(assignment + ";", "--defsym");
    for (const std::string& alias : options_.aliases) read_script(alias + ";", "-alias");
    add_created_sections();
    read_command_scripts();
    if (rules_.extraction == Extraction::in_order) want_entry();
    for (input_index_ = 0; input_index_ < options_.inputs.size(); ++input_index_)
      add(options_.inputs[input_index_], "");
    input_index_ = none;
    if (link_.format() == Format::coff) finish_pe_inputs();
    want_entry();
    ask_for_patterns();
    resolver_.search_archives();
    add_implied_libraries();
    assignments_.add_provided();
    replace_bitcode(compiled);
    if (link_.format() != Format::elf) resolver_.bind_aliases();
    if (link_.format() == Format::elf) resolver_.bind_versioned_references();
    resolver_.finish();
    link_.has_libraries = graph_.has_loaded(ObjectKind::library);
    link_.has_llvm_bitcode = graph_.has_loaded(ObjectKind::llvm_bitcode);
    link_.has_gcc_bitcode = graph_.has_loaded(ObjectKind::gcc_bitcode);
    add_unreadable_inputs(graph_, !compiled.empty(), link_.gaps);
    if (!link_.script.replaces_default_layout())
      std::ranges::move(default_.placements, back_inserter(link_.script.placements));
    place_sections(link_.script, rules_, graph_);
  }

 private:
  /// Reading the objects takes most of a large link's time, and does not depend on their order.
  void open_ahead() {
    FilePaths paths;
    for (const Input& input : options_.inputs) {
      if (input.kind == Input::Kind::file && !is_made_by_linker(input) && options_.chroot.empty())
        paths.push_back(input.name);
    }
    link_.inputs->open_ahead(paths);
    size_t atom_count = 0;
    size_t symbol_count = 0;
    u32 machine = 0;
    for (const std::string& path : paths) {
      const InputFile* input = link_.inputs->find(path);
      for (const LinkedFile& file : input != nullptr ? std::span(input->objects) : std::span<const LinkedFile>()) {
        atom_count += file.object->atoms.size();
        symbol_count += file.object->symbols.size();
        if (machine == 0) machine = file.object->target;
      }
    }
    // The margin is for the libraries that have yet to be found.
    graph_.atoms.reserve(atom_count + atom_count / 4);
    // Most symbols are mentioned by more than one object.
    graph_.reserve_globals(symbol_count / 2);
    if (invocation_.linker.has_microsoft_options())
      paths_.add_microsoft_folders(machine, invocation_.command.setting("LIB"));
  }

  /// An object may name more libraries, whose members may name more again.
  void finish_pe_inputs() {
    PeDriver driver(link_, invocation_.linker, resolver_);
    for (u32 loaded = none; std::exchange(loaded, resolver_.loaded_count()) != resolver_.loaded_count();) {
      for (const std::string& library : driver.follow_directives()) add({.name = library}, "");
      driver.ask_for_roots();
      resolver_.search_archives();
      if (resolver_.loaded_count() == loaded) resolver_.want_alias_targets();
      if (resolver_.loaded_count() == loaded) driver.extract_optional_symbols();
    }
  }

  /// A library that an object names or a dylib re-exports may bring in files that name more.
  void add_implied_libraries() {
    if (link_.format() == Format::coff) return;
    ImpliedLibraries implied(link_, rules_, paths_);
    for (FilePaths paths = implied.find_new(); !paths.empty(); paths = implied.find_new()) {
      for (const std::string& path : paths) add_file(path, {}, none);
      resolver_.search_archives();
    }
  }

  /// Windows' own libraries are seldom on a machine that does not have its linker.
  bool may_be_absent(const Input& input) const {
    return invocation_.linker.has_microsoft_options() && !invocation_.is_linker_installed &&
           base_name(input.name) == input.name && to_lower(input.name).ends_with(".lib");
  }

  TextSource script_source() {
    return [this](const std::string& name) { return read_text_file(paths_.find({Input::Kind::script, name})); };
  }

  void read_lists() {
    const auto read_into = [&](VersionScript& versions, const std::string& name) {
      const std::string text = script_source()(name);
      attempt(link_.gaps, [&] {
        Scanner in(text, name);
        versions.read(in);
      });
    };
    VersionScript listed;
    for (const std::string& name : options_.dynamic_lists) read_into(listed, name);
    for (const std::string& name : options_.version_scripts) read_into(link_.script.versions, name);
    for (const std::string& pattern : options_.unexported) link_.script.versions.local.add(pattern);
    link_.exported = std::move(listed.global);
    for (const std::string& pattern : options_.exported) link_.exported.add(pattern);
  }

  /// GNU ld has no built-in script when it is given one with `-T`, unless that one says INSERT.
  void read_default_script() {
    attempt(link_.gaps, [&] { default_.read(invocation_.default_script, "GNU ld's default script", script_source()); });
    if (!default_.entry.empty()) link_.options.default_entry = default_.entry;
    if (!options_.searches_default_paths) return;
    for (const std::string& folder : default_.search_paths) paths_.add(folder);
  }

  /// Linkers read these before any input, so ENTRY and EXTERN count wherever `-T` stands. Their inputs wait their turn.
  void read_command_scripts() {
    for (const Input& input : options_.inputs) {
      if (input.kind != Input::Kind::script) continue;
      const std::string path = paths_.find(input);
      script_inputs_[path] = read_script(read_text_file(path), path);
      if (rules_.default_entry_is_in_script && !link_.script.is_inserted) link_.options.default_entry.clear();
    }
  }

  /// Apple's linkers never strip these.
  void add_created_sections() {
    for (const CreatedSection& section : options_.created_sections) {
      const ObjectPtr object = make_created_section(section);
      resolver_.load(resolver_.add({.path = section.path.empty() ? section.name : section.path, .object = object}));
    }
  }

  void ask_for(const std::string& name) {
    const u32 global = link_.forced_symbols.emplace_back(graph_.intern_copy(name));
    graph_.globals[global].is_mentioned = true;
    resolver_.want(global);
  }

  void want_entry() {
    if (!link_.entry().empty()) resolver_.want(graph_.intern_copy(link_.entry()));
  }

  void ask_for_patterns() {
    for (const std::string& pattern : options_.undefined_patterns) {
      for (size_t index = 0; index < graph_.globals.size(); ++index) {  // NOLINT(modernize-loop-convert): it grows
        if (!matches_glob(pattern, graph_.globals[index].name)) continue;
        resolver_.want(static_cast<u32>(index));
        if (rules_.undefined_patterns_are_roots) ask_for(std::string(graph_.globals[index].name));
      }
    }
    for (const std::string& name : options_.exports_only_listed ? options_.exported : Globs()) {
      if (!has_wildcard(name)) ask_for(name);
    }
  }

  void add(const Input& input, const std::string& named_by) {
    if (input.kind == Input::Kind::group_start) return void(++open_groups_);
    if (input.kind == Input::Kind::group_end) {
      if (open_groups_ > 0) --open_groups_;
      if (open_groups_ == 0) resolver_.close_archives();
      return;
    }
    const bool counts_once =
        input.kind == Input::Kind::library && named_by.empty() && rules_.ignores_repeated_library_option;
    if (counts_once && !library_options_.insert(input.name).second) return;
    if (is_made_by_linker(input)) {
      if (std::optional<LinkedFile> file = make_input(input, paths_)) resolver_.load(resolver_.add(std::move(*file)));
      return;
    }
    // After an option that is not understood, what looks like a file may be its value.
    std::string path = input.kind == Input::Kind::file && named_by.empty() && link_.inputs->find(input.name) != nullptr
                           ? input.name
                           : "";
    const auto find = [&] {
      path = paths_.find(input, named_by, [&](const std::string& library) {
        return rules_.skips_incompatible_libraries && target_ != 0 && is_foreign(peek_target(library));
      });
    };
    if (path.empty() && may_be_absent(input) && !ignoring_damage(find)) {
      return link_.unread_libraries.push_back(input.name);
    }
    if (path.empty() && link_.gaps.empty()) find();
    if (path.empty() && !attempt(link_.gaps, find)) return;
    if (input.kind == Input::Kind::script) return add_script_inputs(script_inputs_[path], path, input.state);
    add_file(path, input.state, named_by.empty() ? input_index_ : none);
  }

  bool is_foreign(u32 target) const { return target != 0 && target != target_; }

  void check_target(const LinkedFile& file) {
    if (target_ == 0) target_ = file.object->target;
    if (is_foreign(file.object->target) && link_.format() != Format::macho) {
      link_.gaps.push_back(file.name() + " is for another processor than the inputs before it");
    }
  }

  void add_file(const std::string& path, const InputState& state, u32 input_index) {
    const InputFile& input = link_.inputs->open(path);
    const FileStamp& stamp = input.storage->stamp();
    const Identity identity{stamp.device, stamp.inode, rules_.knows_archives_by_spelling ? path : ""};
    if (const auto known = libraries_.find(identity); known != libraries_.end()) {
      if (!rules_.reads_archive_once) take_or_offer(known->second, state);
      return;
    }
    if (input.kind == InputFile::Kind::script) {
      return add_script_inputs(read_script(as_text(input.storage->bytes()), path), path, state);
    }
    if (!input.objects.empty()) check_target(input.objects[0]);
    std::vector<u32> files;
    const bool is_archive = input.kind == InputFile::Kind::archive;
    // MinGW's linkers leave the runtime out of a DLL's automatic exports.
    const bool is_hidden = state.is_hidden || (is_archive && is_excluded(path)) ||
                           (link_.format() == Format::coff && is_toolchain_file(path));
    for (LinkedFile file : input.objects) {
      file.is_hidden = is_hidden;
      file.input = input_index;
      if (link_.format() == Format::macho && target_ != 0 && is_foreign(file.object->target)) {
        link_.ignored_files.push_back(std::move(file));
      } else {
        files.push_back(resolver_.add(std::move(file)));
      }
    }
    if (files.empty() && !is_archive) return;
    // link.exe and lld-link also ignore an object that is named again.
    const bool is_remembered = is_archive || graph_.files.back().object->kind == ObjectKind::library ||
                               invocation_.linker.has_microsoft_options();
    if (is_remembered) libraries_[identity] = files;
    take_or_offer(files, state);
  }

  bool is_excluded(const std::string& archive) const {
    return std::ranges::any_of(options_.excluded_libraries,
                               [&](const std::string& name) { return name == "ALL" || name == base_name(archive); });
  }

  bool is_forced(const LinkedFile& member) const {
    return options_.forced_members.contains(member.name()) ||
           (options_.loads_objc_members && holds_objc(*member.object));
  }

  void take_or_offer(const std::vector<u32>& files, const InputState& state) {
    for (const u32 index : files) {
      const LinkedFile& file = graph_.files[index];
      const bool is_lazy = (!file.member.empty() || state.is_lazy) && !state.is_whole;
      if (file.object->kind == ObjectKind::library) {
        resolver_.load_library(index, state.is_as_needed);
      } else if (is_lazy && !is_forced(file)) {
        resolver_.offer(index);
      } else if (file.is_loaded() && state.is_whole && rules_.repeats_members) {
        resolver_.load(resolver_.add(file));
      } else {
        resolver_.load(index);
      }
    }
    if (rules_.extraction == Extraction::in_order) resolver_.search_archives();
    if (open_groups_ == 0) resolver_.close_archives();
  }

  std::vector<Input> read_script(std::string_view text, const std::string& path) {
    Script& script = link_.script;
    std::vector<Input> inputs;
    attempt(link_.gaps, [&] { inputs = script.read(text, path, script_source()); });
    for (const std::string& folder : std::exchange(script.search_paths, {})) paths_.add(folder);
    for (const std::string& name : std::exchange(script.externs, {})) ask_for(name);
    assignments_.add_new();
    return inputs;
  }

  void add_script_inputs(std::vector<Input> inputs, const std::string& path, const InputState& state) {
    if (++script_depth_ > limits::include_depth || ++script_count_ > limits::included_files) {
      fail("{}: linker scripts are nested too deeply; does one name itself?", path);
    }
    for (Input& input : inputs) {
      const bool is_as_needed = input.state.is_as_needed || state.is_as_needed;
      input.state = state;
      input.state.is_raw_data = false;
      input.state.is_as_needed = is_as_needed;
      add(input, path);
    }
    --script_depth_;
  }

  void replace_bitcode(const FilePaths& compiled) {
    if (compiled.empty()) return;
    resolver_.forget_bitcode();
    const size_t first_compiled = graph_.files.size();
    for (const std::string& path : compiled) {
      for (LinkedFile& file : open_input(path, options_, false).objects) {
        file.path = fmt::format("{} (from LTO)", base_name(path));
        file.is_from_lto = true;
        resolver_.load(resolver_.add(std::move(file)));
      }
    }
    retire_compiled_atoms(graph_, first_compiled);
    // The compiler can bring in calls that the bitcode did not show, so GNU linkers search their archives again.
    for (u32 file = 0; file < first_compiled; ++file) {
      if (!graph_.files[file].member.empty()) resolver_.offer(file);
    }
  }

  /// A file's device and inode, and its path if the linker goes by that.
  using Identity = std::tuple<u64, u64, std::string>;

  const Invocation& invocation_;
  const Options& options_;
  const Rules rules_;
  Link& link_;
  Graph& graph_;
  Resolver resolver_;
  SearchPaths paths_;
  ScriptAssignments assignments_{link_, resolver_};
  Script default_;
  /// The files of each archive and shared library, which may be named again.
  std::map<Identity, std::vector<u32>> libraries_;
  /// What each `-T` script names.
  std::map<std::string, std::vector<Input>> script_inputs_;
  /// The value of each `-l` so far.
  std::set<std::string> library_options_;
  u32 input_index_ = none;
  /// That of `-arch`, or of the first input that has one.
  u32 target_ = link_.format() == Format::macho ? macho_target(Arch(options_.target)) : 0;
  unsigned open_groups_ = 0;
  unsigned script_depth_ = 0;
  unsigned script_count_ = 0;
};

}  // namespace

const std::string& Link::entry() const {
  if (!options.entry.empty()) return options.entry;
  return script.entry.empty() && options.output != OutputKind::relocatable ? options.default_entry : script.entry;
}

std::string_view Link::output_of(u32 atom) const {
  const Atom& input = graph.atoms[atom];
  if (input.placement != none) return script.placements[input.placement].output;
  return format() == Format::coff ? input.section.substr(0, input.section.find('$')) : input.section;
}

Link load_link(const Invocation& invocation, const FilePaths& compiled, std::shared_ptr<InputCache> inputs) {
  Link link{.options = invocation.options, .inputs = std::move(inputs), .gaps = invocation.options.gaps};
  const bool prefers_bitcode = link.options.has_plugin && invocation.linker.rules().runs_gcc_plugin;
  if (!link.inputs) link.inputs = std::make_shared<InputCache>(link.options, prefers_bitcode);
  for (const std::string& word : link.options.unknown) {
    link.gaps.push_back(fmt::format("the option {} is not modelled", word));
  }
  Loader(invocation, link).load(compiled);
  return link;
}

}  // namespace inspect::link
