#include "link/diagnosis/real_link.h"

#include <algorithm>
#include <utility>

#include "link/diagnosis/limits.h"
#include "link/diagnosis/linker_messages.h"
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

Words compiled_objects(const std::string& folder) {
  Words paths;
  for (const std::string& name : names_under(folder)) {
    const std::string path = path_in(folder, name);
    const bool is_named_so =
        path.starts_with(folder + "/lto.o") || path.ends_with(".ltrans.o") || path.ends_with(".lto.o");
    if (is_named_so && FileStamp::of(path).size > 0) paths.push_back(path);
  }
  return paths;
}

void replace_everywhere(std::string& text, std::string_view old_text, std::string_view new_text) {
  std::string replaced;
  std::string_view rest = text;
  for (size_t place = 0; (place = rest.find(old_text)) != rest.npos; rest.remove_prefix(place + old_text.size())) {
    replaced.append(rest.substr(0, place)).append(new_text);
  }
  text = replaced.append(rest);
}

}  // namespace

RealLinker::RealLinker(const Invocation& invocation, std::string output, const SourceNames& sources,
                       ProgressListener progress)
    : invocation_(invocation), output_(std::move(output)), sources_(sources), progress_(std::move(progress)) {}

Words RealLinker::output_arguments(const Command& link, const std::string& folder) const {
  const std::string compiled = folder + "/lto.o";
  const std::string output = join_path(folder, output_name);
  // lld-link writes a symbol table only on request.
  if (invocation_.linker.has_microsoft_options()) {
    return {"/out:" + output, "/debug:symtab", "/lto-obj-path:" + compiled};
  }
  const auto is_llvms_plugin = [](const std::string& word) { return base_name(word) == "LLVMgold.so"; };
  Words arguments{"-o", output};
  if (invocation_.options.format == Format::macho) {
    arguments.insert(arguments.end(), {"-object_path_lto", compiled});
  } else if (invocation_.linker.family == Family::lld_mingw) {
    arguments.push_back("--Xlink=-lto-obj-path:" + compiled);
  } else if (invocation_.linker.family == Family::lld || std::ranges::any_of(link.words, is_llvms_plugin)) {
    arguments.push_back("-plugin-opt=obj-path=" + compiled);
  }
  return arguments;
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

/// An option that is in no list may read or write the file that it names, so it is given a copy.
void RealLinker::redirect_unknown_options(const Options& options, const std::string& folder, Words& arguments) const {
  const char separator = invocation_.linker.has_microsoft_options() ? ':' : '=';
  for (size_t index = 0; index < arguments.size() && !options.unknown.empty(); ++index) {
    if (std::ranges::count(options.unknown, arguments[index]) == 0) continue;
    const size_t start = arguments[index].find(separator) + 1;
    const bool is_joined = start != 0;
    if (!is_joined && (index + 1 == arguments.size() || arguments[index + 1].starts_with('-'))) continue;
    std::string& word = arguments[is_joined ? index : index + 1];
    const std::string value = word.substr(start);
    const bool exists = static_cast<bool>(FileStamp::of(value));
    const bool is_like_file =
        value.find_first_of("./") != value.npos && value.find_first_not_of("0123456789.") != value.npos;
    if ((!exists && !is_like_file) || is_folder(value)) continue;
    const std::string copy = fmt::format("{}/{}-{}", folder, index, base_name(value));
    if (exists) copy_contents(value, copy);
    word = word.substr(0, start) + copy;
  }
}

Command RealLinker::command_for(const Trial& trial, const std::string& folder) const {
  const bool is_microsoft = invocation_.linker.has_microsoft_options();
  Command command = invocation_.command;
  command.settings.push_back("TMPDIR=" + folder);
  // GCC's plugin takes the place for its objects, and the wish to keep them, from the driver's own options.
  if (command.is_driver && !is_microsoft) {
    command.words.insert(command.words.end(), {"-o", join_path(folder, output_name), "-save-temps"});
  }
  command.words.insert(command.words.end(), trial.flags.begin(), trial.flags.end());

  Command link = linker_command(command);
  const Options options = parse_options(link);
  Words arguments = options.without_outputs;
  // Tables are measured by their symbols.
  std::erase_if(arguments, [](const std::string& word) { return is_among(word, {"-s", "--strip-all"}); });
  redirect_unknown_options(options, folder, arguments);
  replace_files(trial, folder, arguments);
  // lld stops after 20 errors, and a fix for those would then seem to cause the rest.
  if (invocation_.linker.family == Family::lld) arguments.emplace_back("--error-limit=0");
  if (is_microsoft) arguments.emplace_back("/errorlimit:0");
  // The request for a symbol table changes the default of /OPT:REF.
  if (is_microsoft) arguments.emplace_back(options.collects ? "/opt:ref" : "/opt:noref");
  std::ranges::move(output_arguments(link, folder), back_inserter(arguments));
  if (const std::string text = as_response_file(arguments); text.size() > longest_command) {
    arguments = {"@" + folder_.write("arguments", text)};
    if (is_microsoft) arguments.insert(arguments.begin(), "--rsp-quoting=posix");
  }
  link.words.resize(1);
  link.words.insert(link.words.end(), arguments.begin(), arguments.end());
  link.settings.emplace_back("LC_ALL=C");
  return link;
}

std::string RealLinker::in_users_terms(std::string messages, const std::string& folder) const {
  replace_everywhere(messages, join_path(folder, output_name), output_);
  replace_everywhere(messages, folder + "/", "");
  // lld calls what ThinLTO makes of `dir/a.o` by the name `dir/OUTPUT.lto.a.o`.
  replace_everywhere(messages, fmt::format("{}.lto.", output_name), "");
  for (const auto& [object, source] : sources_) replace_everywhere(messages, object, source);
  return without_colours(messages);
}

const RealLinker::Result* RealLinker::try_with(const Trial& trial) {
  const auto known = std::ranges::find(results_, trial, &std::pair<Trial, Result>::first);
  if (known != results_.end()) return &known->second;
  const bool is_plain = trial == Trial();
  if (!is_plain && trial_count_ == max_trial_links) return nullptr;
  trial_count_ += is_plain ? 0 : 1;
  if (progress_) progress_(is_plain ? Stage::linking : Stage::trying_fix);

  const std::string folder = join_path(folder_.path(), std::to_string(results_.size()));
  if (const std::error_code error = make_folders(folder)) fail("cannot make {}: {}", folder, error.message());
  Result& result = results_.emplace_back(trial, Result()).second;
  ProgramResult run{.status = 1};
  const auto link = [&] {
    const Command command = command_for(trial, folder);
    run = run_program(command.words, command.settings);
  };
  // A driver may refuse the flags of a trial, which then does not help.
  if (is_plain) link();
  if (!is_plain) ignoring_damage(link);
  result.links = run.status == 0;
  result.compiled = compiled_objects(folder);
  if (result.links) {
    ignoring_damage([&] { result.image = open_one(join_path(folder, output_name)); });
    return &result;
  }
  result.failures = read_linker_messages(split_lines(in_users_terms(std::move(run.output), folder)));
  if (result.failures.empty())
    result.failures.push_back({.notes = {fmt::format("the linker ends with status {}", run.status)}});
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
