#include "link/builds/substitutions.h"

#include <algorithm>
#include <optional>

#include "link/builds/limits.h"
#include "link/command/user_path.h"
#include "link/script/patterns.h"
#include "support/error.h"
#include "support/files.h"
#include "support/mapped_file.h"
#include "support/name_set.h"
#include "support/path.h"
#include "support/process.h"
#include "support/text.h"

namespace inspect::link {
namespace {

/// Each function gives nothing for what only a shell could do.
class Substituter {
 public:
  explicit Substituter(std::string folder) : folder_(std::move(folder)) {}

  std::optional<Words> expand(const std::string& word) {
    if (word.starts_with("$(") && word.ends_with(')')) return output_of(word.substr(2, word.size() - 3));
    if (word.size() > 1 && word.starts_with('`') && word.ends_with('`'))
      return output_of(word.substr(1, word.size() - 2));
    if (word.find_first_of("$`") != word.npos) return std::nullopt;
    return matches_of(word);
  }

 private:
  std::string located(const std::string& path) const { return join_path(folder_.empty() ? "." : folder_, path); }

  /// The names in a folder, in the order in which the system gives them.
  Names list(const std::string& folder) {
    std::error_code ignored;
    Names names = names_in(located(folder), ignored);
    listed_ += names.size();
    if (listed_ > max_listed_files)
      fail(ReasonCode::over_limit, "a wildcard or `find` visits over {} files", max_listed_files);
    return names;
  }

  FilePaths matches_of(const std::string& pattern) {
    FilePaths paths{pattern.starts_with('/') ? "/" : ""};
    for (size_t start = 0, end = 0; start <= pattern.size(); start = end + 1) {
      end = std::min(pattern.find('/', start), pattern.size());
      const std::string part = pattern.substr(start, end - start);
      if (part.empty()) continue;
      FilePaths longer;
      for (const std::string& path : paths) {
        for (const std::string& name : has_wildcard(part) ? list(path) : Names{part}) {
          const bool is_hidden = name.starts_with('.') && !part.starts_with('.');
          if (!is_hidden && matches_glob(part, name)) longer.push_back(join_path(path, name));
        }
      }
      paths = std::move(longer);
    }
    std::erase_if(paths, [&](const std::string& path) { return !FileStamp::of(located(path)); });
    std::ranges::sort(paths);
    // A shell leaves a pattern that matches nothing as it is.
    return paths.empty() ? FilePaths{pattern} : paths;
  }

  std::optional<Words> output_of(const std::string& line) {
    Words output;
    for (const ShellCommand& command : read_shell_line(line)) {
      Words arguments;
      for (size_t index = 1; index < command.words.size(); ++index) {
        const std::string& word = command.words[index];
        if (word.find_first_of("$`") != word.npos) return std::nullopt;
        std::ranges::move(std::ranges::count(command.unexpanded, index) != 0 ? matches_of(word) : Words{word},
                          back_inserter(arguments));
      }
      if (!command.settings.empty() && command.settings != Settings{"LC_ALL=C"}) return std::nullopt;
      if (!run(command.words[0], arguments, output)) return std::nullopt;
    }
    return output;
  }

  bool run(const std::string& program, const Words& arguments, Words& output) {
    if (program == "find") return find(arguments, output);
    if (program == "pkg-config") return ask_pkg_config(arguments, output);
    if (program == "sort" && (arguments.empty() || arguments == Words{"-u"})) {
      std::ranges::sort(output);
      if (!arguments.empty()) output.erase(std::unique(output.begin(), output.end()), output.end());
      return true;
    }
    const auto is_option = [](const std::string& word) { return word.starts_with('-'); };
    if (program != "echo" &&
        (!is_among(program, {"cat", "ls"}) || arguments.empty() || std::ranges::any_of(arguments, is_option)))
      return false;
    for (const std::string& argument : arguments) {
      if (program == "ls" && !FileStamp::of(located(argument))) return false;
      std::ranges::move(program == "cat" ? split_words(read_text_file(located(argument))) : Words{argument},
                        back_inserter(output));
    }
    return true;
  }

  bool find(const Words& arguments, Words& output) {
    const auto tests =
        std::ranges::find_if(arguments, [](const std::string& word) { return word.find_first_of("-!(") == 0; });
    std::string pattern = "*";
    for (auto test = tests; test != arguments.end(); test += 2) {
      if (*test == "-print" && test + 1 == arguments.end()) break;
      if (test + 1 == arguments.end()) return false;
      if (*test == "-name" && pattern == "*") {
        pattern = test[1];
      } else if (*test != "-type" || test[1] != "f") {
        return false;
      }
    }
    for (const std::string& start : tests == arguments.begin() ? Words{"."} : Words(arguments.begin(), tests)) {
      find_under(start, pattern, output);
    }
    return true;
  }

  void find_under(const std::string& folder, const std::string& pattern, Words& output) {
    for (const std::string& name : list(folder)) {
      const std::string path = join_path(folder, name);
      if (is_folder(located(path)) && !is_symbolic_link(located(path))) {
        find_under(path, pattern, output);
      } else if (matches_glob(pattern, name)) {
        output.push_back(path);
      }
    }
  }

  static bool ask_pkg_config(const Words& arguments, Words& output) {
    const auto is_allowed = [](const std::string& word) {
      if (word.starts_with('-'))
        return is_among(word,
                        {"--cflags", "--libs", "--libs-only-L", "--libs-only-l", "--libs-only-other", "--static"});
      return word.find('/') == word.npos && !word.ends_with(".pc");
    };
    const FilePaths folders = path_folders();
    const auto home = std::ranges::find_if(folders, [](const std::string& folder) {
      return static_cast<bool>(FileStamp::of(join_path(folder, "pkg-config")));
    });
    if (home == folders.end() || !std::ranges::all_of(arguments, is_allowed)) return false;
    Words question = arguments;
    question.insert(question.begin(), join_path(*home, "pkg-config"));
    const ProgramResult answer = run_program(question);
    std::ranges::move(split_words(answer.output), back_inserter(output));
    return answer.status == 0;
  }

  std::string folder_;
  size_t listed_ = 0;
};

}  // namespace

LinkStep with_substitutions(LinkStep step) {
  if (step.unexpanded.empty() || !step.obstacle.empty()) return step;
  Substituter substituter(step.folder);
  Words words;
  for (size_t index = 0; index < step.words.size(); ++index) {
    const std::string& word = step.words[index];
    const bool needs_shell = std::ranges::binary_search(step.unexpanded, index);
    std::optional<Words> expanded = needs_shell ? substituter.expand(word) : Words{word};
    if (!expanded) {
      step.obstacle = fmt::format(
          "only a shell can expand {}, and none is started; if you trust the command, paste it, "
          "with no quotes around it, after `xinspect gc-sections --`",
          word);
      return step;
    }
    std::ranges::move(*expanded, back_inserter(words));
  }
  step.words = std::move(words);
  step.unexpanded.clear();
  return step;
}

}  // namespace inspect::link
