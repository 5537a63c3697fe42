#include "link/command/driver_trial.h"

#include <algorithm>

#include "link/command/driver_options.h"
#include "link/command/programs.h"
#include "link/command/sources.h"
#include "link/command/stand_in.h"
#include "support/colours.h"
#include "support/error.h"
#include "support/files.h"
#include "support/name_set.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect::link {
namespace {

/// GCC opens the file for a pass's report only when the pass has a function to work on.
constexpr std::string_view probe_function = "int probe(int x) { return x + 1; }\n";

bool is_dropped(const DriverArgument& argument) {
  const std::string& word = argument.words[0];
  // GCC knows linkers only by a few names.
  if (word.starts_with("-fuse-ld=")) return !is_among(word.substr(word.find('=') + 1), {"bfd", "gold", "lld"});
  return argument.is_output && !is_among(word, {starting("-o"), starting("--output")});
}

/// Where the path starts in one option, or in one item of a list such as `-Wa,-a=x.lst,-g`. npos if it has none.
size_t start_of_path(std::string_view word, std::string_view previous) {
  const bool follows_option = previous.starts_with('-') && previous.find('=') == word.npos && !word.starts_with('-');
  if (follows_option) return is_among(previous, {"-MQ", "-MT", "-dumpbase-ext"}) ? word.npos : 0;
  if (is_among(word, {starting("-MF"), starting("-MJ")})) return 3;
  // As in GCC's `-fdiagnostics-add-output=sarif:file=x`.
  if (word.starts_with("file=") || word.find(":file=") != word.npos) return word.find("file=") + 5;
  const bool names_file =
      is_among(word, name_set(starting("-a"), starting("--MD="), starting("-fcrash-diagnostics-dir="),
                              starting("-fdump-"), starting("-flto-incremental="), starting("-fopt-info"),
                              starting("-foptimization-record-file="), starting("-fproc-stat-report="),
                              starting("-fprofile-note="), starting("-ftime-trace="), starting("-time=")));
  return names_file && word.find('=') != word.npos ? word.find('=') + 1 : word.npos;
}

/// Starts the driver on a small input in a temporary folder, which takes whatever an option writes by default.
class DriverTrial {
 public:
  explicit DriverTrial(const Command& driver) : driver_(driver), arguments_(driver_arguments(driver.words)) {
    for (const DriverArgument& argument : arguments_) {
      if (is_dropped(argument)) add(argument.words);
    }
  }

  void compile_like_sources() {
    Words job{"-c"};
    for (const DriverArgument& argument : arguments_) {
      const std::string extension(extension_of(argument.words[0]));
      const std::string name = "probe" + argument.language + extension;
      if (!argument.is_source || std::ranges::count(job, name) != 0) continue;
      const bool is_like_c = argument.language.empty() ? is_among(extension, {starting(".c"), ".C", ".m", ".mm"})
                                                       : argument.language.starts_with('c');
      folder_.write(name, is_like_c ? probe_function : "");
      job.insert(job.end(), {"-x", argument.language.empty() ? "none" : argument.language, name});
    }
    run(job);
  }

  void link_bitcode() {
    folder_.write("probe.c", probe_function);
    if (!errors_of({}, {"-flto", "-c", "probe.c"}).empty()) return;
    run(with_options({"-flto", "-nostdlib", "-e", "probe", "probe.o"},
                     {starting("-fuse-ld="), starting("--ld-path=")}));
  }

  void plan_link() {
    folder_.write("probe.o", "");
    // Clang warns of an option that a link does not use, and -Werror makes that an error.
    run(with_options({"-###", "probe.o"},
                     {starting("-We"), starting("-Wno-"), "-w", "-Qunused-arguments", starting("-flto")}));
  }

 private:
  /// Adds an option to those on trial, with stand-ins for the paths in it.
  void add(const Words& option) {
    const bool is_list = is_among(option[0], {starting("-Wa,"), starting("-Wp,"), starting("-fdiagnostics-")});
    Words items = is_list ? split_at_commas(option[0]) : option;
    for (size_t index = 0; index < items.size(); ++index) {
      std::string& item = items[index];
      const size_t start = start_of_path(item, index == 0 ? "" : items[index - 1]);
      if (start >= item.size()) continue;
      const std::string typed = item.substr(start);
      const std::string folder = fmt::format("{}/{}.d", folder_.path(), stand_ins_.size());
      // Clang 14 would take the folder for an input, which only a link shows.
      if (option[0] == "-aux-info" && is_folder(typed)) fail("-aux-info takes a file, and {} is a folder", typed);
      // These take the start of a name, which is no folder even if one is called so.
      const std::string place = typed + (is_among(option[0], {"-dumpbase", "-dumpdir"}) ? "-" : "");
      stand_ins_.emplace_back(absolute_path(stand_in_for_output(place, folder, driver_.is_of_build)), typed);
      item.replace(start, item.npos, stand_ins_.back().first);
    }
    if (is_list) items = {join(items, ",")};
    options_.insert(options_.end(), items.begin(), items.end());
  }

  /// `words`, and then those options of the command that have one of these names.
  Words with_options(Words words, std::initializer_list<NamePattern> names) const {
    for (const DriverArgument& argument : arguments_) {
      if (is_among(argument.words[0], names)) words.insert(words.end(), argument.words.begin(), argument.words.end());
    }
    return words;
  }

  /// The driver, with the options that choose its tools and its passes.
  Words toolchain() const {
    const std::string& program = driver_.words[0];
    Words words{base_name(program) == program ? program : absolute_path(program)};
    for (const DriverArgument& argument : arguments_) {
      const std::string& word = argument.words[0];
      if (word.starts_with("-B"))
        words.push_back("-B" + absolute_path(word == "-B" ? argument.words.back() : word.substr(2)));
      if (word.starts_with("-m") && word != "-mllvm") words.push_back(word);
    }
    return with_options(words, {"-target", starting("--target="), "-arch", "-cpp", starting("-O"), "--coverage",
                                "-ftest-coverage", "-fintegrated-as", "-fno-integrated-as"});
  }

  Lines errors_of(const Words& options, const Words& job) const {
    Words words = toolchain();
    words.insert(words.end(), options.begin(), options.end());
    words.insert(words.end(), job.begin(), job.end());
    Settings settings = driver_.settings;
    settings.insert(settings.end(), {"LC_ALL=C", "TMPDIR=" + folder_.path()});
    ProgramResult result = run_program(words, settings, folder_.path());
    for (const auto& [path, typed] : stand_ins_) replace_everywhere(result.output, path, typed);
    replace_everywhere(result.output, folder_.path() + "/", "");
    const Lines lines = split_lines(without_colours(result.output));
    Lines errors;
    // Under -###, Clang 14 exits with 0 after an error.
    if (result.status == 0 && job[0] != "-###") return errors;
    std::ranges::copy_if(lines, back_inserter(errors),
                         [](const std::string& line) { return to_lower(line).find("error: ") != line.npos; });
    if (errors.empty() && result.status != 0)
      errors.push_back(lines.empty() ? fmt::format("status {}", result.status) : lines[0]);
    // A linker that is not installed is modelled.
    std::erase_if(errors, [](const std::string& line) { return line.find("invalid linker name") != line.npos; });
    return errors;
  }

  void run(const Words& job) const {
    const Lines errors = errors_of(options_, job);
    // Without the rest of the command the driver may fail in any case.
    const Lines others = errors.empty() ? Lines() : errors_of({}, job);
    for (const std::string& error : errors) {
      if (std::ranges::count(others, error) == 0) fail("the command fails before it links: {}", error);
    }
  }

  const Command& driver_;
  std::vector<DriverArgument> arguments_;
  TemporaryFolder folder_;
  Words options_;
  /// Each with the path that was typed.
  std::vector<std::pair<std::string, std::string>> stand_ins_;
};

bool has_dropped_options(const Command& driver) {
  return !is_clang_cl(driver.words[0]) && std::ranges::any_of(driver_arguments(driver.words), is_dropped);
}

}  // namespace

void try_dropped_options(const Command& driver) {
  if (!has_dropped_options(driver)) return;
  DriverTrial trial(driver);
  compiles_sources(driver) ? trial.compile_like_sources() : trial.plan_link();
}

void try_dropped_options_with_lto(const Command& driver) {
  if (has_dropped_options(driver)) DriverTrial(driver).link_bitcode();
}

}  // namespace inspect::link
