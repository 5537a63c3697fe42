#include "link/command/invocation.h"

#include <algorithm>

#include "link/command/driver_options.h"
#include "link/command/programs.h"
#include "link/command/refusal.h"
#include "link/command/user_path.h"
#include "link/script/patterns.h"
#include "link/tables/bounds.h"
#include "support/error.h"
#include "support/mapped_file.h"
#include "support/name_set.h"
#include "support/path.h"
#include "support/process.h"
#include "support/text.h"

namespace inspect::link {
namespace {

constexpr std::string_view placeholder = "--xinspect-inputs=";

bool name_matches(std::string_view program, std::initializer_list<std::string_view> patterns) {
  return std::ranges::any_of(patterns, [&](std::string_view glob) { return matches_glob(glob, base_name(program)); });
}

/// Microsoft's tools, and those that stand in for them, read a response file by Windows' rules of quoting.
Words with_response_files(const Words& words) {
  const bool is_windows = is_microsoft_linker(words[0]) || is_clang_cl(words[0]);
  if (!is_windows || std::ranges::count(words, "--rsp-quoting=posix") > 0) {
    return expand_response_files(words, read_text_file);
  }
  return expand_response_files(
      words, [](const std::string& path) { return as_response_file(split_windows_words(read_text_file(path))); });
}

/// Runs a program in the C locale, since its messages will be parsed.
ProgramResult ask(const Command& command, const Words& words) {
  Settings settings = command.settings;
  settings.emplace_back("LC_ALL=C");
  // lld writes the archive that this names even for --version.
  if (!command.setting("LLD_REPRODUCE").empty()) settings.emplace_back("LLD_REPRODUCE=");
  return run_program(words, settings);
}

/// The largest links exceed the system's limit on arguments. A response file does not help, since GCC then puts the
/// linker's arguments in a temporary one, and does not print them. The driver passes objects through untouched, so
/// each run of them is replaced by one placeholder word while the driver is asked.
Words fold_inputs(const Words& words, std::vector<Words>& runs) {
  const auto is_input = [](const std::string& word) {
    return !word.starts_with('-') && name_matches(word, {"*.o", "*.a", "*.lo", "*.rlib"});
  };
  Words folded;
  for (size_t index = 0; index < words.size(); ++index) {
    // Two of each run stay: the first may be an option's value, and a driver with no input refuses to link.
    if (index < 2 || !std::all_of(&words[index - 2], &words[index] + 1, is_input)) {
      folded.push_back(words[index]);
      continue;
    }
    if (is_input(folded.back())) {
      folded.push_back(fmt::format("-Wl,{}{}", placeholder, runs.size()));
      runs.emplace_back();
    }
    runs.back().push_back(words[index]);
  }
  return folded;
}

Words unfold_inputs(const Words& folded, const std::vector<Words>& runs) {
  Words words;
  for (const std::string& word : folded) {
    const auto run = word.starts_with(placeholder) ? parse_decimal(word.substr(placeholder.size())) : std::nullopt;
    if (run && *run < runs.size()) {
      words.insert(words.end(), runs[*run].begin(), runs[*run].end());
    } else {
      words.push_back(word);
    }
  }
  return words;
}

/// Finds the link among the jobs that `-###` lists, each on a line that starts with a space.
Command link_among_jobs(const Command& driver, const std::string& listing) {
  Command link{.settings = driver.settings};
  for (const std::string& line : split_lines(listing)) {
    if (is_among(line, {starting("COLLECT_"), starting("COMPILER_PATH="), starting("LIBRARY_PATH=")})) {
      link.settings.push_back(line);
      continue;
    }
    // Clang looks for the inputs itself, where GCC leaves that to the linker.
    constexpr std::string_view absence = "error: no such file or directory: '";
    if (const size_t place = line.find(absence); place != line.npos && line.ends_with('\'')) {
      const std::string path = line.substr(place + absence.size(), line.size() - place - absence.size() - 1);
      throw RefusedCommand({Refusal::Kind::missing_file, path}, "the command fails before it links: " + line);
    }
    if (line.find("error: ") != line.npos) fail("the command fails before it links: {}", line);
    Words job = split_words(line);
    if (job.size() < 2) continue;
    if (is_among(base_name(job[0]), {starting("cc1"), "f951", "as"}) || job[1].starts_with("-cc1")) {
      fail("the command compiles sources; compile them with -c, and give the command that links the objects");
    }
    if (name_matches(job[0], {"wasm-ld*"})) fail("only ELF, Mach-O and PE links are modelled");
    if (is_linker(job[0])) link.words = std::move(job);
  }
  if (link.words.empty())
    fail("`{} -###` lists no linker that is modelled; is this the link command?", driver.words[0]);
  return link;
}

std::string read_listed_file(const std::string& path) {
  if (!FileStamp::of(path)) throw RefusedCommand({Refusal::Kind::missing_file, path}, "cannot find " + path);
  return read_text_file(path);
}

bool links_macho(const Command& link) {
  return name_matches(link.words[0], {"ld64*"}) || std::ranges::any_of(link.words, [](const std::string& word) {
           return is_among(word, {"-arch", "-platform_version", "-syslibroot", "-dead_strip"});
         });
}

/// collect2 runs the linker that the driver finds under the name that `-fuse-ld` gives.
std::string linker_program(const Command& command, const Command& link) {
  if (base_name(link.words[0]) != "collect2") return link.words[0];
  if (!command.is_driver)
    fail(ReasonCode::unsupported, "collect2 does not say which linker it runs; give the compiler's command");
  std::string name = "ld";
  for (const std::string& word : link.words) {
    if (word.starts_with("-fuse-ld=")) name = "ld." + word.substr(word.find('=') + 1);
  }
  Words question{command.words[0], "-print-prog-name=" + name};
  for (size_t index = 1; index < command.words.size(); ++index) {
    const std::string& word = command.words[index];
    if (word.starts_with("-B") || command.words[index - 1] == "-B") question.push_back(word);
  }
  return std::string(trim(ask(command, question).output));
}

/// What the linker says of itself. Nothing if it cannot be started.
std::optional<std::string> banner_of(const Command& command, const std::string& program, Format format) {
  // On Unix, `link` is a program that makes hard links, and link.exe is seldom there to be asked.
  if (is_microsoft_linker(program) && !name_matches(program, {"lld-link*"})) return std::nullopt;
  const bool is_apples = format == Format::macho && !name_matches(program, {"*lld*"});
  std::optional<std::string> banner;
  ignoring_damage([&] { banner = ask(command, {program, is_apples ? "-v" : "--version"}).output; });
  return banner;
}

/// What may be started of a stranger's command. The reader of a log has kept only the settings that are harmless.
Command confined(Command command) {
  Settings settings{"PATH=" + join(path_folders(), ":")};
  FilePaths library_folders;
  for (const std::string& setting : command.settings) {
    // GCC would also look for its specs in these folders.
    if (setting.starts_with("LIBRARY_PATH=")) {
      std::string list = setting.substr(setting.find('=') + 1);
      std::ranges::replace(list, ':', '\n');
      library_folders = split_lines(list);
    }
    if (!setting.starts_with("LIBRARY_PATH=")) settings.push_back(setting);
  }
  command.settings = std::move(settings);
  if (!command.is_driver) return command;
  const std::optional<std::string> program = find_on_path(command.words[0]);
  if (!program) refuse_to_start(command.words[0] + " is not on your PATH");
  command.words = with_allowed_options(command.words);
  command.words[0] = *program;
  for (const std::string& folder : library_folders) command.words.push_back("-L" + folder);
  return command;
}

/// Clang refuses to plan a link with a linker that it cannot find. Returns the name of the one that was chosen.
std::string drop_choice_of_linker(Command& command) {
  std::string name;
  std::erase_if(command.words, [&](const std::string& word) {
    const bool is_choice = is_among(word, {starting("-fuse-ld="), starting("--ld-path=")});
    if (is_choice) name = word.substr(word.find('=') + 1);
    return is_choice;
  });
  return name;
}

/// GNU ld has a built-in script for each target and kind of output, which `--verbose` prints between two lines of `=`.
std::string default_script(const Command& command, const std::string& program, const Options& options) {
  Words question{program, "--verbose"};
  if (is_identifier(options.target)) question.insert(question.end(), {"-m", options.target});
  if (options.output != OutputKind::program)
    question.emplace_back(options.output == OutputKind::library ? "-shared" : "-r");
  const std::string answer = ask(command, question).output;
  const size_t begin = answer.find("=====\n");
  const size_t end = answer.rfind("\n=====");
  return begin < end && end != answer.npos ? answer.substr(begin + 5, end - begin - 5) : "";
}

}  // namespace

std::string Command::setting(const std::string& name) const {
  for (const std::string& own : settings) {
    if (own.starts_with(name + "=")) return own.substr(name.size() + 1);
  }
  return environment_value(name).value_or("");
}

Command read_command(const Words& words) {
  const auto first = std::ranges::find_if_not(words, is_variable_setting);
  if (first == words.end()) fail("no link command was given");
  Command command{.settings = {words.begin(), first}};
  command.is_driver = !is_linker(*first);
  if (command.is_driver && !is_driver(*first)) {
    fail("{} is not gcc, clang, or a linker that is modelled; give the link command itself, in its own folder", *first);
  }
  command.words = with_response_files({first, words.end()});
  return command;
}

Words spell_for(const Command& command, const Words& linker_words) {
  if (!command.is_driver) return linker_words;
  if (is_clang_cl(command.words[0])) {
    Words words = linker_words;
    const auto starts_linker_words = [](const std::string& word) { return is_among(word, {"/link", "-link"}); };
    if (std::ranges::none_of(command.words, starts_linker_words)) words.insert(words.begin(), "/link");
    return words;
  }
  if (join(linker_words, "").find(',') == std::string::npos) return {"-Wl," + join(linker_words, ",")};
  Words words;
  for (const std::string& word : linker_words) words.insert(words.end(), {"-Xlinker", word});
  return words;
}

Command linker_command(const Command& command) {
  if (!command.is_driver) return command;
  std::vector<Words> runs;
  Words question = is_clang_cl(command.words[0]) ? command.words : fold_inputs(command.words, runs);
  question.insert(question.begin() + 1, "-###");
  Command link = link_among_jobs(command, ask(command, question).output);
  link.words = with_response_files(unfold_inputs(link.words, runs));
  return link;
}

Options parse_options(const Command& linker_command) {
  const std::string& program = linker_command.words[0];
  const Words arguments(linker_command.words.begin() + 1, linker_command.words.end());
  if (is_microsoft_linker(program)) return parse_microsoft_options(arguments);
  if (links_macho(linker_command)) return parse_apple_options(arguments, read_listed_file);
  return parse_gnu_options(arguments, name_matches(program, {"*mingw32-ld*", "*cygwin-ld*"}));
}

Invocation plan_invocation(Command command, const std::optional<Linker>& modelled) {
  if (command.is_foreign) command = confined(std::move(command));
  if (command.is_driver) command.words = without_driver_outputs(command.words);
  Command link;
  std::string absent_linker;
  if (modelled || !ignoring_damage([&] { link = linker_command(command); })) {
    absent_linker = drop_choice_of_linker(command);
    link = linker_command(command);
  }
  Invocation invocation{.options = parse_options(link)};
  for (const OutputOption& option : invocation.options.outputs) {
    if (option.name.ends_with("thinlto-index-only")) fail("with {} the command links nothing", option.words.back());
  }
  const Format format = invocation.options.format;
  const std::string named = modelled || !absent_linker.empty() ? absent_linker : linker_program(command, link);
  std::optional<std::string> program = command.is_foreign ? find_on_path(named) : named;
  if (modelled || !absent_linker.empty()) program.reset();

  const std::optional<std::string> banner = program ? banner_of(command, *program, format) : std::nullopt;
  const std::optional<Linker> installed = banner ? linker_from_banner(*banner, format) : std::nullopt;
  // The system's `ld` is there for ELF, and says nothing of the linker that a Mach-O command was written for.
  const bool is_unmodelled =
      banner && !installed && (format == Format::elf || !linker_from_banner(*banner, Format::elf));
  if (is_unmodelled) invocation.options.gaps.push_back(named + " is not a linker that is modelled");
  const Linker linker = modelled ? *modelled : installed.value_or(linker_from_program(named, format));
  invocation.linker = linker.ported_to(format, is_microsoft_linker(link.words[0]));
  invocation.is_linker_installed = installed || is_unmodelled;
  invocation.is_linker_unknown = is_unmodelled;
  if (!invocation.is_linker_installed && !command.is_foreign && !modelled) invocation.absent_linker = named;
  if (invocation.linker.format() != format) {
    fail("{} does not take this command, which links {}", linker.id(), title_of(format));
  }
  if (installed && invocation.linker.id() == "bfd") {
    invocation.default_script = default_script(command, *program, invocation.options);
  }
  invocation.command = std::move(command);
  return invocation;
}

Invocation plan_invocation(const Words& printed, const std::optional<Linker>& modelled) {
  return plan_invocation(read_command(printed), modelled);
}

}  // namespace inspect::link
