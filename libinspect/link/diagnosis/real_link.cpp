#include "link/diagnosis/real_link.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "link/command/stand_in.h"
#include "link/diagnosis/limits.h"
#include "link/diagnosis/linker_messages.h"
#include "link/diagnosis/output_options.h"
#include "link/diagnosis/output_places.h"
#include "object/open.h"
#include "support/colours.h"
#include "support/files.h"
#include "support/mapped_file.h"
#include "support/name_set.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect::link {
namespace {

/// Well under any system's limit on a program's arguments.
constexpr size_t longest_command = 100000;

/// MinGW's linkers would add the extension themselves.
constexpr std::string_view output_name = "out.exe";

FilePaths compiled_objects(const std::string& folder) {
  FilePaths paths;
  for (const std::string& name : names_under(folder)) {
    const std::string path = path_in(folder, name);
    const bool is_named_so = path.starts_with(folder + "/lto.o") || path.ends_with(".ltrans.o") ||
                             path.ends_with(".lto.o") ||
                             (base_name(path).starts_with(output_name) && path.ends_with(".obj"));
    if (is_named_so && FileStamp::of(path).size > 0) paths.push_back(path);
  }
  return paths;
}

}  // namespace

RealLinker::RealLinker(const Invocation& invocation, std::string output, const SourceNames& sources,
                       ProgressListener progress)
    : invocation_(invocation), output_(std::move(output)), sources_(sources), progress_(std::move(progress)) {}

Words RealLinker::output_arguments(const Command& link, const std::string& folder) const {
  const std::string compiled = folder + "/lto.o";
  const std::string output = join_path(folder, output_name);
  if (invocation_.linker.has_microsoft_options()) return {"/out:" + output};
  const auto is_llvms_plugin = [](const std::string& word) { return base_name(word) == "LLVMgold.so"; };
  const auto is_gccs_plugin = [](const std::string& word) { return base_name(word).starts_with("liblto_plugin"); };
  Words arguments{"-o", output};
  if (invocation_.options.format == Format::macho) {
    arguments.insert(arguments.end(), {"-object_path_lto", compiled});
  } else if (invocation_.linker.family == Family::lld || std::ranges::any_of(link.words, is_llvms_plugin)) {
    arguments.push_back("-plugin-opt=obj-path=" + compiled);
  } else if (invocation_.command.is_driver && invocation_.linker.rules().runs_gcc_plugin &&
             std::ranges::any_of(link.words, is_gccs_plugin)) {
    // The plugin then leaves its objects in TMPDIR. With -save-temps GCC would also write beside each input.
    arguments.emplace_back("-plugin-opt=-debug");
  }
  return arguments;
}

void RealLinker::divert_bitcode(Attempt& attempt, Words& arguments) const {
  std::map<std::string, std::string> copies;
  for (std::string& word : arguments) {
    const size_t start = to_lower(word.substr(0, 14)).ends_with("wholearchive:") ? 14 : 0;
    if (!bitcode_paths_.contains(word.substr(start))) continue;
    const auto [copy, is_new] = copies.try_emplace(word.substr(start));
    if (is_new) {
      const std::string folder = fmt::format("{}/bitcode-{}.d", attempt.folder, copies.size());
      copy->second = join_path(folder, base_name(copy->first));
      if (make_folders(folder) || copy_contents(copy->first, copy->second))
        fail("cannot copy {} to {}", copy->first, folder);
      attempt.diverted.push_back({.typed = copy->first, .path = copy->second, .folder = folder, .is_copy = true});
    }
    word = word.substr(0, start) + copy->second;
  }
  // The linker would write beside a file that it reaches by a search.
  if (copies.size() != bitcode_paths_.size()) return;
  const std::string option = invocation_.linker.version >= 2200 ? "-lldsavetemps:prelink" : "-lldsavetemps";
  arguments.push_back(invocation_.linker.has_microsoft_options() ? option : "--Xlink=" + option);
}

/// A file that the command reaches by a search is found in `folder` first.
void RealLinker::replace_files(const Trial& trial, const std::string& folder, Words& arguments) const {
  for (const auto& [path, contents] : trial.files) {
    const std::string copy = folder_.write(join_path(base_name(folder), base_name(path)), contents);
    for (std::string& word : arguments) {
      for (const std::string_view option : {"", "-T", "--script=", "-script="}) {
        if (word.starts_with(option) && word.substr(option.size()) == path) word = std::string(option) + copy;
      }
    }
  }
  if (trial.files.empty()) return;
  arguments.insert(arguments.begin(), (invocation_.linker.has_microsoft_options() ? "/libpath:" : "-L") + folder);
}

void RealLinker::add_outputs(const std::vector<OutputOption>& outputs, Attempt& attempt, Words& arguments) const {
  for (const OutputOption& option : outputs) {
    arguments.insert(arguments.end(), option.words.begin(), option.words.end());
    if (!names_place(option)) continue;
    const std::string folder = fmt::format("{}/output-{}.d", attempt.folder, attempt.diverted.size());
    // The fault of a place that is checked apart must not be reported twice.
    const std::string path = is_required(option, invocation_)
                                 ? folder + ".out"
                                 : stand_in_for_output(option.value, folder, invocation_.command.is_of_build);
    arguments.back().replace(arguments.back().size() - option.value.size(), option.value.size(), path);
    attempt.diverted.push_back({.typed = option.value, .path = path});
  }
}

Command RealLinker::command_for(const Trial& trial, const TypedOutputs& outputs, Attempt& attempt) const {
  const std::string& folder = attempt.folder;
  const bool is_microsoft = invocation_.linker.has_microsoft_options();
  Command command = invocation_.command;
  command.settings.push_back("TMPDIR=" + folder);
  // GCC's plugin takes the place for its dumps from the driver's own options.
  if (command.is_driver && !is_microsoft) {
    command.words.insert(command.words.end(), {"-o", join_path(folder, output_name)});
  }
  command.words.insert(command.words.end(), trial.flags.begin(), trial.flags.end());

  Command link = linker_command(command);
  const Options options = parse_options(link);
  Words arguments = options.without_outputs;
  // Tables are measured by their symbols.
  if (!outputs) std::erase_if(arguments, strips_symbols);
  attempt.diverted = divert_unknown_values(options, is_microsoft, harmless_values_, folder, arguments);
  replace_files(trial, folder, arguments);
  if (trial == Trial() && !outputs && !bitcode_paths_.empty()) divert_bitcode(attempt, arguments);
  // lld stops after 20 errors, and a fix for those would then seem to cause the rest. The command's own limit comes
  // later, and so counts.
  if (invocation_.linker.family == Family::lld) arguments.insert(arguments.begin(), "--error-limit=0");
  if (is_microsoft) arguments.insert(arguments.begin(), "/errorlimit:0");
  // lld-link writes a symbol table only on request, and that changes the default of /OPT:REF.
  if (is_microsoft && !outputs)
    arguments.insert(arguments.end(), {options.collects ? "/opt:ref" : "/opt:noref", "/debug:symtab"});
  std::ranges::move(output_arguments(link, folder), back_inserter(arguments));
  if (outputs) add_outputs(*outputs, attempt, arguments);
  if (const std::string text = as_response_file(arguments); text.size() > longest_command) {
    arguments = {"@" + folder_.write("arguments", text)};
    if (is_microsoft) arguments.insert(arguments.begin(), "--rsp-quoting=posix");
  }
  link.words.resize(1);
  link.words.insert(link.words.end(), arguments.begin(), arguments.end());
  link.settings.emplace_back("LC_ALL=C");
  // With each of these a linker writes a file: lld an archive of its inputs, ld64 a trace, and GNU ld its statistics.
  for (const char* name : {"LLD_REPRODUCE", "LD_TRACE_FILE", "LD_STATS"}) {
    if (!command.setting(name).empty()) link.settings.push_back(fmt::format("{0}={1}/{0}", name, folder));
  }
  return link;
}

Lines RealLinker::in_users_terms(std::string messages, const Attempt& attempt) const {
  const std::string& folder = attempt.folder;
  for (const DivertedValue& value : attempt.diverted) replace_everywhere(messages, value.path, value.typed);
  // Backwards, since `lto.o` is the start of `lto.o1`.
  const FilePaths compiled = compiled_objects(folder);
  for (const std::string& path : std::views::reverse(compiled)) {
    if (!path.ends_with(".obj")) replace_everywhere(messages, path, "(LTO output)");
  }
  replace_everywhere(messages, join_path(folder, output_name), output_);
  replace_everywhere(messages, folder + "/", "");
  // lld calls what ThinLTO makes of `dir/a.o` by the name `dir/OUTPUT.lto.a.o`.
  replace_everywhere(messages, fmt::format("{}.lto.", output_name), "");
  for (const auto& [object, source] : sources_) replace_everywhere(messages, object, source);
  Lines lines = split_lines(without_colours(messages));
  // Under -debug, GCC's plugin prints the commands that it runs.
  std::erase_if(lines, [](const std::string& line) { return line.find("/lto-wrapper ") != line.npos; });
  return lines;
}

bool RealLinker::Attempt::ends_like(const Attempt& other) const {
  const auto output_size = [](const Attempt& run) { return FileStamp::of(join_path(run.folder, output_name)).size; };
  // Linkers with several threads print their messages in no fixed order.
  return status == other.status && output_size(*this) == output_size(other) &&
         std::multiset(messages.begin(), messages.end()) == std::multiset(other.messages.begin(), other.messages.end());
}

std::vector<Failure> RealLinker::Attempt::failures() const {
  if (status == 0) return {};
  std::vector<Failure> found = read_linker_messages(messages);
  if (found.empty()) found.push_back({.status = status});
  return found;
}

RealLinker::Attempt RealLinker::attempt_link(const Trial& trial, const TypedOutputs& outputs) {
  Attempt attempt{.folder = join_path(folder_.path(), std::to_string(attempt_count_++))};
  if (const std::error_code error = make_folders(attempt.folder))
    fail("cannot make {}: {}", attempt.folder, error.message());
  const auto link = [&] {
    const Command command = command_for(trial, outputs, attempt);
    ProgramResult run = run_program(command.words, command.settings);
    attempt.status = run.status;
    attempt.messages = in_users_terms(std::move(run.output), attempt);
  };
  // A driver may refuse the flags of a trial, which then does not help.
  if (trial == Trial()) {
    link();
  } else {
    ignoring_damage(link);
  }
  return attempt;
}

// The name of an output makes no difference to a link. So if the linker wrote nothing for a diverted value, it writes
// nothing for the typed one either; and if that run ends otherwise, the value is a number, a keyword or a symbol.
RealLinker::Attempt RealLinker::restore_harmless_values(Attempt attempt) {
  for (size_t index = 0; index < attempt.diverted.size() && attempt_count_ <= max_value_trials;) {
    const DivertedValue& value = attempt.diverted[index++];
    if (value.may_be_output()) continue;
    harmless_values_.insert(value.key);
    if (Attempt typed = attempt_link({}); typed.ends_like(attempt)) {
      harmless_values_.erase(value.key);
    } else {
      attempt = std::move(typed);
      index = 0;
    }
  }
  return attempt;
}

// The linkers that are modelled stop after their options if one is wrong. So with a wrong one last they can be shown
// the others, even those that would write beside an input. Microsoft's only warn of an option that they do not know.
std::vector<Failure> RealLinker::rejections_of(std::vector<OutputOption> outputs) {
  const std::string word = "stop-after-the-options";
  const OutputOption stop{.words = {(invocation_.linker.has_microsoft_options() ? "/opt:" : "--") + word}};
  outputs.push_back(stop);
  std::vector<Failure> rejections = attempt_link({}, outputs).failures();
  std::erase_if(rejections, [&](const Failure& failure) { return failure.message.find(word) != word.npos; });
  if (rejections.empty()) return rejections;
  for (const Failure& other : attempt_link({}, std::vector{stop}).failures()) {
    std::erase_if(rejections, [&](const Failure& failure) { return failure.message == other.message; });
  }
  return rejections;
}

std::vector<Failure> RealLinker::failures_of_whole_link(const std::vector<OutputOption>& outputs) {
  std::vector<Failure> failures = attempt_link({}, outputs).failures();
  for (Failure& failure : failures) {
    for (const OutputOption& option : outputs) {
      if (!names_place(option) || failure.message.find(option.value) == std::string::npos) continue;
      std::optional<Failure> fault = fault_of_place(option.value, option.name, invocation_);
      if (fault) fault->message = failure.message;
      if (fault) failure = std::move(*fault);
    }
  }
  return failures;
}

std::vector<Failure> RealLinker::failures_with_outputs(const Attempt& plain) {
  std::vector<OutputOption> asked, linked;
  bool needs_link = conflicts_with_symbol_table(invocation_.options.without_outputs);
  for (const OutputOption& option : invocation_.options.outputs) {
    const OutputTrial trial = trial_for(option, invocation_);
    if (trial == OutputTrial::none) continue;
    if (trial != OutputTrial::routine || !invocation_.linker.has_microsoft_options()) asked.push_back(option);
    if (trial != OutputTrial::options_only) linked.push_back(option);
    needs_link |= trial == OutputTrial::whole_link;
  }
  std::vector<Failure> failures;
  if (!asked.empty() && !invocation_.is_linker_unknown) failures = rejections_of(std::move(asked));
  if (failures.empty()) failures = plain.failures();
  return failures.empty() && needs_link ? failures_of_whole_link(linked) : failures;
}

const RealLinker::Result* RealLinker::try_with(const Trial& trial) {
  const auto known = std::ranges::find(results_, trial, &std::pair<Trial, Result>::first);
  if (known != results_.end()) return &known->second;
  const bool is_plain = trial == Trial();
  if (!is_plain && trial_count_ == max_trial_links) return nullptr;
  trial_count_ += is_plain ? 0 : 1;
  if (progress_) progress_(is_plain ? Stage::linking : Stage::trying_fix);

  const Attempt attempt = is_plain ? restore_harmless_values(attempt_link(trial)) : attempt_link(trial);
  Result& result = results_.emplace_back(trial, Result()).second;
  result.failures = is_plain ? failures_with_outputs(attempt) : attempt.failures();
  result.links = result.failures.empty();
  result.compiled = compiled_objects(attempt.folder);
  if (result.links) ignoring_damage([&] { result.image = open_one(join_path(attempt.folder, output_name)); });
  return &result;
}

std::optional<std::string> RealLinker::with_index(std::string_view contents, const std::string& ranlib) const {
  std::optional<std::string> indexed;
  ignoring_damage([&] {
    const std::string copy = folder_.write("indexed.a", contents);
    if (run_program({ranlib, copy}, {"TMPDIR=" + folder_.path()}).status != 0) return;
    indexed = as_text(MappedFile::open(copy, PathOrigin::recorded)->bytes());
  });
  return indexed;
}

}  // namespace inspect::link
