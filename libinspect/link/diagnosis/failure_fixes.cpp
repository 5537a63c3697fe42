#include "link/diagnosis/failure_fixes.h"

#include <algorithm>

#include "link/command/programs.h"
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
      case cxx_runtime_not_named:
        name_provider();
        return advise("link with the C++ driver, g++ or clang++, which adds the runtime itself");
      case system_call: return supply_system_calls();
      case library_order: offer_words({other_file}); return advise("move {} after {}", other_file, failure_.file);
      case other_linkage:
        return advise("declare {} extern \"C\" in the C++ source", symbol.substr(0, symbol.find('(')));
      case other_abi:
        return advise("build {} and {} with the same standard library and the same _GLIBCXX_USE_CXX11_ABI",
                      failure_.file, other_file);
      case other_version:
        return advise("link a release of {} that has this version, or rebuild {} against this one", other_file,
                      failure_.file);
      case other_signature: return advise("make the declaration match the definition, and rebuild {}", failure_.file);
      case key_function:
        return advise(
            "define the first virtual function of {} that is neither inline nor pure, or link the object that does",
            symbol.substr(symbol.find(" for ") + 5));
      case static_definition:
        return advise("take `static` off the definition in {}, or define it in a header for each user", other_file);
      case hidden_definition: return export_definition();
      case hidden_reference:
        return advise("declare {} with default visibility, or link its definition statically", symbol);
      case archive_without_index:
      case archive_index_incomplete: return write_index();
      case dropped_by_lto: return keep_from_optimiser();
      case script_symbol: return define_in_script();
      case dead_code: return drop_dead_code();
      case needed_by_library: return supply_library();
      case duplicate_symbol: return drop_duplicate();
      case discarded_section: return keep_discarded();
      case losing_group:
        return advise(
            "refer to a global symbol of the group, or move the reference in {} into the group; rebuild if the two "
            "copies come from different sources or options",
            failure_.file);
      case region_full: return make_room();
      case relocation_out_of_range:
        return advise(
            "bring the two closer, or compile {} for longer reaches: -mcmodel=medium or large, or -mlong-calls",
            blamed_file());
      case not_position_independent: return compile_as_pic();
      case float_abi: return match_float_abi();
      case missing_input: return find_input();
      case rejected_option: return advise("take {} off the command, or use a linker that knows it", symbol);
      case undefined: return define_symbol();
      case table_bounds:
      case other: return;
    }
  }

 private:
  /// A guess is offered only if the real linker bears it out.
  enum class Confidence { likely, guess };

  template <typename... Arguments>
  void advise(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    failure_.fixes.push_back({fmt::format(format, std::forward<Arguments>(arguments)...)});
  }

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
      failure_.notes.push_back(fmt::format("to {} saves {}, which is not enough", fix.text,
                                           count_of(reported_->excess - obstacle->excess, "byte")));
    } else if (confidence == Confidence::likely && remains) {
      failure_.notes.push_back("it does not help to " + fix.text);
    } else if (confidence == Confidence::likely) {
      fix.text +=
          fmt::format("; the link then fails on {}", obstacle->symbol.empty() ? "something else" : obstacle->symbol);
      fix.link_flags.clear();
      failure_.fixes.push_back(std::move(fix));
    }
    return false;
  }

  /// Words that the command takes as they are.
  bool offer_words(const Words& words, Confidence confidence = Confidence::likely) {
    Words quoted;
    for (const std::string& word : words) quoted.push_back(shell_quote(word));
    return offer({"link with " + join(quoted, " "), words}, {words}, confidence);
  }

  bool offer_linker_flags(const Words& flags, Confidence confidence = Confidence::likely) {
    const Command driver{.words = {"cc"}, .is_driver = true};
    return offer_words(spell_for(invocation_ != nullptr ? invocation_->command : driver, flags), confidence);
  }

  /// For flags that let the link through, and leave its fault in the program.
  void offer_with_warning(const Words& flags, std::string_view warning) {
    if (offer_linker_flags(flags)) failure_.fixes.back().text += fmt::format(", which {}", warning);
  }

  bool is_microsoft() const { return invocation_ != nullptr && invocation_->linker.has_microsoft_options(); }
  Format format() const { return invocation_ != nullptr ? invocation_->options.format : Format::elf; }
  bool has_driver() const { return invocation_ == nullptr || invocation_->command.is_driver; }
  std::string blamed_file() const { return failure_.file.empty() ? "the objects" : failure_.file; }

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

  void supply_system_calls() {
    offer_words({takes_specs() ? "--specs=nosys.specs" : "-lnosys"});
    advise("define {} for your board; the stubs of newlib's libnosys only make each call fail", failure_.symbol);
  }

  void export_definition() {
    if (format() == Format::coff)
      return advise("export {} from {} with __declspec(dllexport)", failure_.symbol, failure_.other_file);
    advise(
        "give {} __attribute__((visibility(\"default\"))) in {}, and see that it is not static and that no export list "
        "leaves it out",
        failure_.symbol, failure_.other_file);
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
    if (archive.empty()) return advise("run {} on the archive", shell_quote(ranlib));
    Fix fix{fmt::format("run {} {}", shell_quote(ranlib), shell_quote(archive))};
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
      advise("have the build make its archives with gcc-ar or llvm-ar, which read their own compiler's bitcode");
    }
  }

  void define_in_script() {
    if (!failure_.other_symbol.empty()) {
      if (real_ != nullptr) offer_linker_flags({fmt::format("--defsym={}={}", failure_.symbol, failure_.other_symbol)});
      return advise("use one spelling in the source and at {}", failure_.other_file);
    }
    if (link_ != nullptr && !link_->script.has_layout) return advise("give the linker the board's script, with -T");
    const bool is_stack = to_lower(failure_.symbol).find("stack") != std::string::npos &&
                          failure_.symbol.find("Size") == std::string::npos;
    advise(
        "assign it in the linker script, as in `{} = {};`, or use the script that was written for this start-up code",
        failure_.symbol, is_stack ? "ORIGIN(RAM) + LENGTH(RAM)" : ".");
  }

  Words collection_flags() const {
    return {format() == Format::macho ? "-dead_strip" : is_microsoft() ? "/OPT:REF" : "--gc-sections"};
  }

  void keep_from_optimiser() {
    advise("mark {} __attribute__((used))", failure_.symbol);
    if (real_ != nullptr)
      offer_linker_flags(flags_that_ask_for(invocation_->linker, failure_.symbol), Confidence::guess);
  }

  void supply_library() {
    advise("link {} with the library that defines {}, or add that library here", blamed_file(), failure_.symbol);
    offer_with_warning({"--allow-shlib-undefined"}, "leaves the symbol for the loader to find");
  }

  void drop_dead_code() {
    if (!failure_.other_symbol.empty()) {
      advise("compile {} with -ffunction-sections, and link with --gc-sections", failure_.file);
      return advise("remove {}, or define {}", failure_.other_symbol, failure_.symbol);
    }
    const bool may_help = !link_->options.collects && !invocation_->linker.rules().dead_code_needs_definitions;
    if (may_help) offer_linker_flags(collection_flags());
    advise("remove {} from {}, or define {}", failure_.chain[0].name, failure_.file, failure_.symbol);
  }

  void define_symbol() {
    if (is_among(failure_.symbol, {"main", "_main", "WinMain"}))
      return advise("link the object that defines main, or pass -shared if this is a library");
    advise("link the object or library that defines {}", failure_.symbol);
  }

  void drop_duplicate() {
    const std::vector<Culprit>& copies = failure_.culprits;
    if (copies.size() == 2 && copies[0].file == copies[1].file) return advise("name {} only once", copies[0].file);
    advise("keep one definition; one in a header needs `inline` or `static`, and a variable there needs `extern`");
    if (format() == Format::macho) return;
    offer_with_warning({is_microsoft() ? "/FORCE:MULTIPLE" : "--allow-multiple-definition"},
                       "silently takes the first copy");
  }

  void keep_discarded() {
    const std::string& place = failure_.other_file;
    Fix fix{fmt::format("take {} out of /DISCARD/{}",
                        failure_.other_symbol.empty() ? "its section" : failure_.other_symbol,
                        link_ == nullptr || place.empty() ? "" : " at " + place)};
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
    advise("drop the reference in {}, or discard what holds it too", blamed_file());
  }

  void make_room() {
    if (link_ != nullptr && !link_->options.collects) offer_linker_flags(collection_flags(), Confidence::guess);
    const auto is_full_newlib = [](const LinkedFile& file) {
      return file.is_loaded() && is_among(base_name(file.path), {"libc.a", "libg.a"});
    };
    if (link_ != nullptr && takes_specs() && std::ranges::any_of(link_->graph.files, is_full_newlib)) {
      offer_words({"--specs=nano.specs"}, Confidence::guess);
    }
    advise(
        "free {} by dropping or shrinking what is largest; -Os, -flto, and -ffunction-sections -fdata-sections with "
        "--gc-sections all help",
        failure_.excess != 0 ? count_of(failure_.excess, "byte") : "some room");
    advise("raise the LENGTH of {} in the script, if the chip has more", failure_.symbol);
  }

  void compile_as_pic() {
    const bool is_program = invocation_ != nullptr && invocation_->options.output == OutputKind::program;
    advise("compile {} with {}", blamed_file(), is_program ? "-fPIE" : "-fPIC");
    if (is_program && format() == Format::elf) offer_words({"-no-pie"});
  }

  void match_float_abi() {
    // The driver chooses the runtime libraries by the link's own options, which are easily left off.
    const bool is_arm = failure_.message.find("VFP") != std::string::npos;
    if (has_driver() && is_arm && !offer_words({"-mfloat-abi=hard"}, Confidence::guess)) {
      offer_words({"-mfloat-abi=soft"}, Confidence::guess);
    }
    advise("give every compilation, and the link, the same {}",
           is_arm ? "-mcpu, -mfloat-abi and -mfpu" : "-march and -mabi");
  }

  void find_input() {
    const std::string& name = failure_.symbol;
    if (!name.starts_with("-l"))
      return advise("build {} first, or run this in the folder where the build runs the command", name);
    for (const std::string_view suffix : {".a", ".so", ".dylib"}) {
      if (FileStamp::of(fmt::format("lib{}{}", name.substr(2), suffix)) && offer_words({"-L."})) return;
    }
    advise("give the folder that holds lib{} with -L, or install the library's development package", name.substr(2));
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
