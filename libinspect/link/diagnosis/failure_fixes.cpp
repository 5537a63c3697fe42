#include "link/diagnosis/failure_fixes.h"

#include <algorithm>

#include "link/command/programs.h"
#include "link/diagnosis/known_symbols.h"
#include "link/diagnosis/member_remedies.h"
#include "support/name_set.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect::link {
namespace {

bool is_same_failure(const Failure& one, const Failure& other) {
  return one.cause == other.cause && one.symbol == other.symbol && (!one.symbol.empty() || one.file == other.file);
}

/// Finds the fixes for one failure.
class FailureFixer {
 public:
  /// `reported` is the failure as the linker's message gave it, which is how a trial would give it again.
  FailureFixer(const FixContext& context, const Failure* reported, Failure& failure)
      : invocation_(context.invocation),
        link_(context.link),
        real_(context.real),
        reported_(reported),
        failure_(failure) {}

  void fix() {
    using enum FailureCause;
    const std::string& symbol = failure_.symbol;
    const std::string& other_file = failure_.other_file;
    switch (failure_.cause) {
      case library_not_named:
      case object_not_named: return name_provider();
      case cxx_runtime_not_named: name_provider(); return advise({Change::use_cxx_driver});
      case instrumented: return supply_runtime();
      case system_call: return supply_system_calls();
      case library_order: offer_words({other_file}); return advise({Change::move_library, other_file, failure_.file});
      case other_linkage:
        return advise({Change::declare_extern_c_in_source, source_name().substr(0, source_name().find('('))});
      case other_abi: return advise({Change::match_abi, failure_.file, other_file});
      case other_version: return advise({Change::match_version, other_file, failure_.file});
      case other_signature: return advise({Change::match_signature, failure_.file});
      case key_function: return supply_key_function();
      case no_rtti: return advise({Change::match_rtti, other_file, failure_.file});
      case other_architecture: return advise({Change::match_architecture, other_file});
      case static_definition: return advise({Change::remove_static_definition, other_file});
      case hidden_definition: return export_definition();
      case hidden_reference: return advise({Change::declare_visible, symbol});
      case archive_without_index:
      case archive_index_incomplete: return write_index();
      case dropped_by_lto: return keep_from_optimiser();
      case script_symbol: return define_in_script();
      case dead_code: return drop_dead_code();
      case needed_by_library: return supply_library();
      case duplicate_symbol: return drop_duplicate();
      case discarded_section: return keep_discarded();
      case losing_group: return advise({Change::refer_to_group, failure_.file});
      case region_full: return make_room();
      case relocation_out_of_range: return advise({Change::lengthen_reach, failure_.file});
      case not_position_independent: return compile_as_pic();
      case float_abi: return match_float_abi();
      case missing_input: return find_input();
      case rejected_option: return advise({Change::drop_option, symbol});
      case output_folder_missing: return advise({Change::make_output_folder, other_file});
      case output_folder_read_only:
      case output_locked:
      case output_is_folder:
      case output_is_input: return advise({Change::choose_other_output, symbol});
      case undefined: return define_symbol();
      case table_bounds:
      case other: return;
    }
  }

 private:
  /// A guess is offered only if the real linker bears it out.
  enum class Confidence { likely, guess };

  void advise(Edit edit) { failure_.fixes.push_back(fix_by(std::move(edit))); }

  /// Returns whether the fix is offered.
  bool offer(Fix fix, const Trial& trial, Confidence confidence = Confidence::likely) {
    const RealLinker::Result* result = real_ != nullptr && reported_ != nullptr ? real_->try_with(trial) : nullptr;
    if (result == nullptr) {
      if (confidence == Confidence::likely) failure_.fixes.push_back(std::move(fix));
      return confidence == Confidence::likely;
    }
    // The link may fail in several ways, each with a fix of its own.
    const auto is_obstacle = [&](const Failure& left) {
      const auto is_it = [&](const Failure& earlier) { return is_same_failure(earlier, left); };
      return is_it(*reported_) || std::ranges::none_of(real_->run().failures, is_it);
    };
    const auto obstacle = std::ranges::find_if(result->failures, is_obstacle);
    if (obstacle == result->failures.end()) {
      fix.is_verified = true;
      failure_.fixes.push_back(std::move(fix));
      return true;
    }
    const bool remains =
        std::ranges::any_of(result->failures, [&](const Failure& left) { return is_same_failure(left, *reported_); });
    if (obstacle->excess != 0 && obstacle->excess < reported_->excess) {
      failure_.failed_fixes.push_back(
          {std::move(fix), FailedFix::Effect::saves_too_little, reported_->excess - obstacle->excess});
    } else if (confidence == Confidence::likely && remains) {
      failure_.failed_fixes.push_back({std::move(fix)});
    } else if (confidence == Confidence::likely) {
      fix.next_failure = obstacle->symbol;
      failure_.fixes.push_back(std::move(fix));
    }
    return false;
  }

  /// Words that the command takes as they are.
  bool offer_words(const Words& words, Confidence confidence = Confidence::likely) {
    return offer({.flags = words}, {words}, confidence);
  }

  bool offer_linker_flags(const Words& flags, Confidence confidence = Confidence::likely) {
    const Command driver{.words = {"cc"}, .is_driver = !is_microsoft()};
    return offer_words(spell_for(invocation_ != nullptr ? invocation_->command : driver, flags), confidence);
  }

  /// For flags that let the link through, and leave its fault in the program.
  void offer_with_warning(const Words& flags, Drawback drawback) {
    if (offer_linker_flags(flags)) failure_.fixes.back().drawback = drawback;
  }

  bool is_microsoft() const {
    return invocation_ != nullptr ? invocation_->linker.has_microsoft_options()
                                  : failure_.dialect == Dialect::microsoft;
  }
  Format format() const { return invocation_ != nullptr ? invocation_->options.format : format_of(failure_.dialect); }
  bool has_driver() const { return invocation_ == nullptr || invocation_->command.is_driver; }
  /// Mach-O puts an underscore before each name that the source has.
  std::string_view source_name() const {
    return std::string_view(failure_.symbol)
        .substr(format() == Format::macho && failure_.symbol.starts_with('_') ? 1 : 0);
  }

  bool command_has(std::string_view word) const {
    return invocation_ != nullptr && std::ranges::count(invocation_->command.words, word) != 0;
  }

  /// Spec files are GCC's, and do nothing where the command turns the standard libraries off.
  bool takes_specs() const {
    const bool is_clang = invocation_ != nullptr && tool_name(invocation_->command.words[0]).starts_with("clang");
    return has_driver() && !is_clang && !command_has("-nostdlib") && !command_has("-nodefaultlibs");
  }

  void name_provider() {
    const std::string& library = failure_.other_symbol;
    offer_words({library.empty() ? failure_.other_file : is_microsoft() ? library + ".lib" : "-l" + library});
  }

  /// GCC's and Clang's runtimes differ, so the option helps only with the compiler that made the object.
  void supply_runtime() {
    if (has_driver() && offer_words({failure_.other_symbol})) return;
    advise({Change::link_as_compiled, failure_.file.empty() ? "the objects" : failure_.file, failure_.other_symbol});
  }

  void supply_key_function() {
    if (!failure_.other_symbol.empty()) return advise({Change::link_moc_output, failure_.other_symbol});
    if (!failure_.key_functions.empty()) return advise({Change::define_key_function, failure_.key_functions});
    advise({Change::define_unknown_key_function, class_of_table(failure_.symbol)});
  }

  void supply_system_calls() {
    offer_words({takes_specs() ? "--specs=nosys.specs" : "-lnosys"});
    advise({Change::define_system_call, failure_.symbol});
  }

  void export_definition() {
    if (format() == Format::coff) return advise({Change::export_from_dll, failure_.symbol, failure_.other_file});
    advise({Change::export_from_library, source_name(), failure_.other_file});
  }

  /// The ranlib that reads the archive's kind of object, and that belongs to the command's toolchain.
  std::string ranlib_for(const std::string& archive) const {
    ObjectKind kind = ObjectKind::object;
    for (const LinkedFile& file : link_ != nullptr ? std::span(link_->graph.files) : std::span<const LinkedFile>()) {
      if (file.path == archive && file.object->is_bitcode()) kind = file.object->kind;
    }
    std::string tool = kind == ObjectKind::gcc_bitcode ? "gcc-ranlib"
                       : kind == ObjectKind::object    ? "ranlib"
                                                       : "llvm-ranlib";
    if (invocation_ == nullptr) return tool;
    const std::string_view program = base_name(invocation_->command.words[0]);
    const std::string_view name = tool_name(program);
    const size_t start = std::min(program.rfind(name), program.size());
    const std::string_view version =
        kind == ObjectKind::object ? "" : program.substr(std::min(start + name.size(), program.size()));
    return fmt::format("{}{}{}", kind == ObjectKind::llvm_bitcode ? "" : program.substr(0, start), tool, version);
  }

  void write_index() {
    const std::string& archive = failure_.other_file;
    const std::string ranlib = ranlib_for(archive);
    if (archive.empty()) return advise({Change::index_unknown_archive, "", ranlib});
    Fix fix = fix_by({Change::index_archive, archive, ranlib});
    std::optional<std::string> indexed;
    ignoring_damage([&] {
      const auto file = real_ != nullptr ? MappedFile::open(archive, PathOrigin::recorded) : nullptr;
      // A thin archive names its members by their paths from its own folder, so a copy would not find them.
      if (file && !as_text(file->bytes()).starts_with("!<thin>"))
        indexed = real_->with_index(as_text(file->bytes()), ranlib);
    });
    if (indexed) {
      offer(std::move(fix), {.files = {{archive, std::move(*indexed)}}});
    } else {
      failure_.fixes.push_back(std::move(fix));
    }
    if (failure_.cause == FailureCause::archive_index_incomplete) {
      advise({Change::use_lto_archiver});
    }
  }

  void define_in_script() {
    if (!failure_.other_symbol.empty()) {
      if (real_ != nullptr) offer_linker_flags({fmt::format("--defsym={}={}", failure_.symbol, failure_.other_symbol)});
      return advise({Change::match_spelling, "", "", failure_.other_file});
    }
    if (link_ != nullptr && !link_->script.has_layout) return advise({Change::give_script});
    const bool is_stack = to_lower(failure_.symbol).find("stack") != std::string::npos &&
                          failure_.symbol.find("Size") == std::string::npos;
    advise({Change::assign_in_script, failure_.symbol, is_stack ? "ORIGIN(RAM) + LENGTH(RAM)" : "."});
  }

  Words collection_flags() const {
    return {format() == Format::macho ? "-dead_strip" : is_microsoft() ? "/OPT:REF" : "--gc-sections"};
  }

  void keep_from_optimiser() {
    advise({Change::mark, source_name(), "__attribute__((used))"});
    if (real_ != nullptr)
      offer_linker_flags(flags_that_ask_for(invocation_->linker, failure_.symbol), Confidence::guess);
  }

  void supply_library() {
    advise({Change::complete_library, failure_.symbol, failure_.file.empty() ? "each shared library" : failure_.file});
    offer_with_warning({"--allow-shlib-undefined"}, Drawback::left_to_loader);
  }

  void drop_dead_code() {
    if (!failure_.other_symbol.empty()) {
      advise({Change::split_sections, failure_.file});
      return advise({Change::remove_or_define, failure_.other_symbol, failure_.symbol});
    }
    const bool may_help = !link_->options.collects && !invocation_->linker.rules().dead_code_needs_definitions;
    if (may_help) offer_linker_flags(collection_flags());
    advise({Change::remove_from_file_or_define, failure_.chain[0].name, failure_.symbol, failure_.file});
  }

  void define_symbol() {
    if (std::ranges::count(failure_.notes, Note::Kind::unread_gcc_bitcode, &Note::kind) != 0)
      return advise(Change::use_gcc_plugin);
    if (is_among(failure_.symbol, {"main", "_main", "WinMain"})) return advise({Change::link_main});
    const std::string_view name = std::string_view(failure_.symbol).substr(0, failure_.symbol.find('('));
    if (!name.starts_with("std::") && name.find("operator") == name.npos) {
      if (name.find('<') != name.npos) {
        advise({Change::instantiate_template, failure_.symbol});
      } else if (name == failure_.symbol && name.find("::") != name.npos && name.find(' ') == name.npos) {
        advise({Change::define_variable, name});
      }
    }
    advise({Change::link_definition, failure_.symbol.empty() ? "it" : failure_.symbol});
  }

  void drop_duplicate() {
    const std::vector<Culprit>& copies = failure_.culprits;
    if (copies.size() == 2 && copies[0].file == copies[1].file) return advise({Change::name_once, copies[0].file});
    advise({Change::keep_one_definition});
    if (format() == Format::macho) return;
    offer_with_warning({is_microsoft() ? "/FORCE:MULTIPLE" : "--allow-multiple-definition"}, Drawback::first_copy_wins);
  }

  void keep_discarded() {
    const std::string& place = failure_.other_file;
    const bool has_place = link_ != nullptr && !place.empty();
    Fix fix =
        fix_by({has_place ? Change::stop_discarding_at : Change::stop_discarding, failure_.other_symbol, "", place});
    const std::string script = place.substr(0, place.rfind(':'));
    std::string text;
    for (const Placement& rule :
         link_ != nullptr ? std::span(link_->script.placements) : std::span<const Placement>()) {
      if (rule.place != place || rule.output != discard_output ||
          rule.text.find(failure_.other_symbol) == std::string::npos)
        continue;
      ignoring_damage([&] { text = read_text_file(script); });
      const size_t start = text.find(rule.text, text.find(discard_output));
      text = start == text.npos ? "" : text.erase(start, rule.text.size());
    }
    if (text.empty()) {
      failure_.fixes.push_back(std::move(fix));
    } else {
      offer(std::move(fix), {.files = {{script, text}}});
    }
    advise({Change::drop_reference, failure_.file});
  }

  void make_room() {
    if (link_ != nullptr && !link_->options.collects) offer_linker_flags(collection_flags(), Confidence::guess);
    const auto is_full_newlib = [](const LinkedFile& file) {
      return file.is_loaded() && is_among(base_name(file.path), {"libc.a", "libg.a"});
    };
    if (link_ != nullptr && takes_specs() && std::ranges::any_of(link_->graph.files, is_full_newlib)) {
      offer_words({"--specs=nano.specs"}, Confidence::guess);
    }
    Edit shrinking(Change::shrink);
    shrinking.bytes = failure_.excess;
    advise(std::move(shrinking));
    advise({Change::enlarge_region, failure_.symbol});
  }

  void compile_as_pic() {
    const bool is_program = invocation_ != nullptr && invocation_->options.output == OutputKind::program;
    advise({Change::compile_with, failure_.file, is_program ? "-fPIE" : "-fPIC"});
    if (is_program && format() == Format::elf) offer_words({"-no-pie"});
  }

  void match_float_abi() {
    // The driver chooses the runtime libraries by the link's own options, which are easily left off.
    const bool is_arm = failure_.dialect == Dialect::gnu_for_arm;
    if (has_driver() && is_arm && !offer_words({"-mfloat-abi=hard"}, Confidence::guess)) {
      offer_words({"-mfloat-abi=soft"}, Confidence::guess);
    }
    advise({Change::match_options, is_arm ? Names{"-mcpu", "-mfloat-abi", "-mfpu"} : Names{"-march", "-mabi"}});
  }

  void find_input() {
    const std::string& name = failure_.symbol;
    if (name.starts_with("-framework "))
      return advise({Change::give_framework_folder, name.substr(name.find(' ') + 1)});
    if (is_microsoft() && to_lower(name).ends_with(".lib")) return advise({Change::give_microsoft_folder, name});
    if (!name.starts_with("-l")) return advise({Change::build_input, name});
    for (const std::string_view suffix : {".a", ".so", ".dylib"}) {
      if (FileStamp::of(fmt::format("lib{}{}", name.substr(2), suffix)) && offer_words({"-L."})) return;
    }
    advise({Change::give_library_folder, name.substr(2)});
  }

  const Invocation* invocation_;
  const Link* link_;
  RealLinker* real_;
  const Failure* reported_;
  Failure& failure_;
};

}  // namespace

void add_failure_fixes(const FixContext& context, std::vector<Failure>& failures) {
  const std::vector<Failure>* reported = context.real != nullptr ? &context.real->run().failures : nullptr;
  for (size_t index = 0; index < failures.size(); ++index) {
    const bool is_reported = reported != nullptr && index < reported->size();
    FailureFixer(context, is_reported ? &(*reported)[index] : nullptr, failures[index]).fix();
  }
}

}  // namespace inspect::link
