#include "link/builds/build_log.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "link/builds/limits.h"
#include "link/command/programs.h"
#include "link/diagnosis/limits.h"
#include "link/diagnosis/linker_messages.h"
#include "support/colours.h"
#include "support/error.h"
#include "support/files.h"
#include "support/name_set.h"
#include "support/path.h"
#include "support/text.h"
#include "support/text_input.h"

namespace inspect::link {
namespace {

/// Others, such as LD_PRELOAD and COMPILER_PATH, would let a log choose the code that runs.
constexpr auto trusted_settings =
    name_set(starting("LIBRARY_PATH="), starting("LIB="), starting("SDKROOT="), starting("MACOSX_DEPLOYMENT_TARGET="),
             starting("IPHONEOS_DEPLOYMENT_TARGET="));

bool has_text(std::string_view line, std::string_view text) { return line.find(text) != line.npos; }

std::string_view text_after(std::string_view line, std::string_view mark) {
  const size_t place = line.find(mark);
  return place == line.npos ? std::string_view() : line.substr(place + mark.size());
}

/// What a terminal would be left showing: no colours, and nothing that a carriage return has overwritten.
std::string as_displayed(std::string_view line) {
  while (line.ends_with('\r')) line.remove_suffix(1);
  line.remove_prefix(line.rfind('\r') + 1);
  return without_colours(line);
}

/// Drops a CI system's time stamp, Docker's `#7 1.25`, a count such as `[3/8]`, and a shell's `+` or `$`.
/// Only the first two come before each line of a command that runs over several.
std::string_view without_labels(std::string_view line, bool is_continuation) {
  for (;;) {
    line = trim(line);
    // MSBuild numbers the projects that it builds at once, as in `12>`, and GitHub Actions marks each error.
    const size_t digits = line.find_first_not_of("0123456789");
    const size_t mark = line.starts_with("##[error]")                               ? 9
                        : digits != 0 && digits != line.npos && line[digits] == '>' ? digits + 1
                                                                                    : 0;
    if (mark != 0 && !is_continuation) {
      line.remove_prefix(mark);
      continue;
    }
    const size_t end = line.starts_with('[') ? line.find("] ") + 1 : line.find(' ');
    if (end == 0 || end == line.npos) return line;
    const bool is_label = line[0] == '[' || line.substr(0, end).find_first_not_of("0123456789-:.TZ#+$") == line.npos;
    const bool labels_every_line = line[0] == '#' || line.substr(0, end).ends_with('Z');
    if (!is_label || (is_continuation && !labels_every_line)) return line;
    is_continuation &= line[0] != '#';
    line.remove_prefix(end);
  }
}

/// Bazel's report of a failed action ends with the command, after the target if it names one.
std::string_view command_in_bazel_error(std::string_view line) {
  const std::string_view rest = trim(text_after(text_after(line, "error executing "), "command"));
  return rest.starts_with("(from ") ? text_after(rest, ")") : rest;
}

/// Whether the line opens the output of another build step.
bool starts_step(std::string_view line) {
  return is_among(line, {starting("FAILED:"), starting("ERROR:"), starting("SUBCOMMAND:")}) ||
         line.starts_with("Linking ") || line.starts_with("Ld ") || line.starts_with("error: linking with");
}

/// A file that can show which folder the command ran in. Empty if it names none by a relative path.
std::string relative_input(const Words& words) {
  for (size_t index = 1; index < words.size(); ++index) {
    const std::string& word = words[index];
    const bool is_list = word.starts_with('@') &&
                         !is_among(word, {starting("@rpath"), starting("@loader_path"), starting("@executable_path")});
    const bool is_object = (word.ends_with(".o") || word.ends_with(".obj")) && words[index - 1] != "-o";
    std::string path = word.substr(is_list ? 1 : 0);
    if ((is_list || is_object) && !word.starts_with('-') && !is_absolute_path(path)) return path;
  }
  return "";
}

class LogReader {
 public:
  LogReader(const FilePaths& likely_folders, const FileCheck& exists)
      : likely_folders_(likely_folders), exists_(exists) {}

  std::vector<LinkStep> read(std::string_view text) {
    std::string joined;
    for (text = without_bom(text); !text.empty();) {
      const std::string_view line = text.substr(0, text.find('\n'));
      text.remove_prefix(std::min(line.size() + 1, text.size()));
      joined += without_labels(as_displayed(line), !joined.empty());
      if (joined.size() > max_command_length) fail(ReasonCode::over_limit, "a line is longer than any command");
      if (joined.ends_with('\\') && !text.empty()) {
        joined.back() = ' ';
      } else {
        read_line(std::exchange(joined, {}));
      }
    }
    settle_complaint();
    return std::move(steps_);
  }

 private:
  void read_line(std::string_view line) {
    if (follow_folders(line) || read_make_error(line)) return;
    if (starts_step(line)) {
      settle_complaint();
      latest_.reset();
      is_in_link_script_ = false;
      follows_failure_ = line.starts_with("FAILED:") || line.starts_with("error: linking with") ||
                         (line.starts_with("ERROR:") && has_text(line, " Linking "));
      failure_line_ = follows_failure_ ? line.substr(0, line.find(": (Exit")) : "";
      return read_commands(command_in_bazel_error(line));
    }
    // rustc passes the linker's messages on as a note.
    const std::string_view message = line.starts_with("= note: ") ? trim(text_after(line, "= note: ")) : line;
    // A long build prints much between its links, and a linker's first error needs only the line before it.
    if (complaint_.empty() && messages_.size() == max_logged_messages / 2)
      messages_.erase(messages_.begin(), messages_.end() - 1);
    if (messages_.size() < max_logged_messages && !message.empty())
      messages_.emplace_back(message.substr(0, max_message_length));
    if (is_linker_complaint(message)) {
      if (complaint_.empty()) complaint_ = message;
      return;
    }
    read_commands(line);
    // The line after Ninja's is the command that failed, which need not be a link.
    if (failure_line_.starts_with("FAILED:") && !line.empty()) follows_failure_ = false;
  }

  bool follow_folders(std::string_view line) {
    const auto quoted_after = [&](std::string_view mark) {
      const std::string_view quoted = text_after(line, mark).substr(0, max_folder_length);
      return std::string(quoted.size() > 2 ? quoted.substr(1, quoted.size() - 2) : "");
    };
    if (std::string folder = quoted_after(": Entering directory "); !folder.empty()) {
      if (open_folders_.size() == max_open_folders) open_folders_.pop_back();
      open_folders_.insert(open_folders_.begin(), std::move(folder));
      return true;
    }
    const auto left = std::ranges::find(open_folders_, quoted_after(": Leaving directory "));
    if (left == open_folders_.end()) return false;
    open_folders_.erase(left);
    return true;
  }

  /// `make[2]: *** [Makefile:7: app] Error 1`, which may end with a signal's name, or in another language. Under `-j`,
  /// only this line says which link the messages came from.
  bool read_make_error(std::string_view line) {
    std::string_view target = text_after(line, ": *** [");
    if (!has_text(target, "] ")) return false;
    target = target.substr(0, target.rfind("] "));
    // The second is the colon of Chinese.
    for (const std::string_view colon : {": ", "\xef\xbc\x9a"}) {
      if (const size_t place = target.rfind(colon); place != target.npos) target.remove_prefix(place + colon.size());
    }
    if (const auto named = by_base_name_.find(base_name(target)); named != by_base_name_.end()) {
      latest_ = named->second;
      if (complaint_.empty()) complaint_ = line;
    }
    const auto error = std::ranges::find_if(messages_, may_be_linker_error);
    if (latest_ && complaint_.empty() && error != messages_.end()) complaint_ = *error;
    failed_target_ = target;
    settle_complaint();
    latest_.reset();
    return true;
  }

  void read_commands(std::string_view line) {
    for (ShellCommand& command : read_shell_line(line)) {
      // Xcode prints `cd` on a line of its own, and CMake prints it before the script that prints the link.
      if (command.words[0] == "cd") changed_folder_ = command.folder;
      is_in_link_script_ |= std::ranges::count(command.words, "cmake_link_script") != 0;
      if (follows_failure_ && !is_link(command)) drop_launcher(command);
      if (!is_link(command)) continue;
      if (!messages_.empty() && messages_.back().find(command.words[0]) != std::string::npos) messages_.pop_back();
      // Into a pipe, CMake 3.31 prints the command after the linker's messages.
      if (!std::exchange(is_in_link_script_, false)) settle_complaint();
      add(step_of(std::move(command)));
    }
  }

  void add(LinkStep step) {
    std::erase_if(step.settings, [](const std::string& setting) { return !is_among(setting, trusted_settings); });
    for (const std::string& word : step.words) {
      const std::string_view linker = text_after(word, "=");
      const bool names_path = word.starts_with("--ld-path=") || (word.starts_with("-fuse-ld=") && has_text(word, "/"));
      if (names_path && !is_known_program(linker)) step.obstacle = fmt::format("{} is not a known linker", linker);
    }
    place(step);
    if (std::exchange(follows_failure_, false)) {
      step.state = LinkStep::State::failed;
      step.evidence = failure_line_;
    }
    const auto [known, is_new] = by_output_.try_emplace(join_path(step.folder, step.name), steps_.size());
    if (is_new) grow();
    latest_ = by_base_name_[std::string(base_name(step.name))] = known->second;
    steps_[known->second] = std::move(step);
  }

  LinkStep& grow() {
    if (steps_.size() == max_logged_links) fail(ReasonCode::over_limit, "it has over {} links", max_logged_links);
    return steps_.emplace_back();
  }

  void place(LinkStep& step) const {
    const std::string input = relative_input(step.words);
    const auto holds_input = [&](const std::string& base) {
      return input.empty() || exists_(join_path(join_path(base, step.folder), input));
    };
    FilePaths named = open_folders_;
    if (!changed_folder_.empty() && step.folder.empty()) named.insert(named.begin(), changed_folder_);
    named.emplace_back();
    // A log from another computer names folders that are not here.
    const auto found = std::ranges::find_if(
        named, [&](const std::string& base) { return holds_input(base) && (base.empty() || exists_(base)); });
    FilePaths bases;
    if (found != named.end()) bases = {*found};
    if (bases.empty()) std::ranges::copy_if(likely_folders_, std::back_inserter(bases), holds_input);
    if (bases.size() > 1 && step.obstacle.empty()) {
      step.obstacle =
          fmt::format("the log does not say where it ran, and both {} and {} hold {}; run this in one of them",
                      bases[0], bases[1], input);
    }
    const std::string& base = bases.empty() ? named.front() : bases[0];
    step.folder = step.folder.empty() ? base : join_path(base, step.folder);
  }

  /// Lays the linker's messages so far to the link that they followed.
  void settle_complaint() {
    Lines messages = std::exchange(messages_, {});
    const std::string target = std::exchange(failed_target_, {});
    const bool is_announced = latest_ && steps_[*latest_].state == LinkStep::State::failed;
    if (is_announced || (latest_ && !complaint_.empty()))
      std::ranges::move(messages, back_inserter(steps_[*latest_].messages));
    if (complaint_.empty()) return;
    LinkStep& step = latest_ ? steps_[*latest_] : grow();
    if (!latest_) {
      step.name = target.empty() ? "a link" : target;
      step.messages = std::move(messages);
      step.obstacle =
          "the log does not show it being run by a known compiler driver or linker; build again with the commands "
          "shown (make --trace V=1 VERBOSE=1, bazel --verbose_failures)";
    }
    step.state = LinkStep::State::failed;
    step.evidence = std::exchange(complaint_, {});
    follows_failure_ = false;
  }

  const FilePaths& likely_folders_;
  const FileCheck& exists_;
  std::vector<LinkStep> steps_;
  std::map<std::string, size_t> by_output_;
  std::map<std::string, size_t, std::less<>> by_base_name_;
  /// The folders that Make or Ninja has entered and not left, the latest first.
  FilePaths open_folders_;
  std::string changed_folder_;
  /// The link that the lines now being read belong to.
  std::optional<size_t> latest_;
  /// The first of the linker's errors since then, all the lines since then, and the target that Make says has failed.
  std::string complaint_;
  Lines messages_;
  std::string failed_target_;
  bool is_in_link_script_ = false;
  /// Ninja, Bazel and rustc announce a failure, and then print the command.
  bool follows_failure_ = false;
  std::string failure_line_;
};

std::string whole_text(const std::string& path) {
  if (path == "-") return TextInput(TextInput::standard_input).read_all(max_log_size);
  return TextInput(MappedFile::open(path, PathOrigin::user)->bytes()).read_all(max_log_size);
}

/// `cmake --build build` does not say that it changes folder, and a log is often saved beside the build or in it.
FilePaths nearby_build_folders(const std::string& log) {
  FilePaths folders = names_in(".");
  std::erase_if(folders, [](const std::string& folder) { return !is_file(path_in(folder, "build.ninja")); });
  const std::string beside(directory_of(log));
  const auto is_beside = [&](const std::string& folder) { return is_same_entry(folder, beside); };
  if (std::ranges::any_of(folders, is_beside)) return {beside};
  if (!beside.empty()) folders.push_back(beside);
  return folders;
}

}  // namespace

std::vector<LinkStep> links_in_log(std::string_view text, const FilePaths& likely_folders, const FileCheck& exists) {
  return LogReader(likely_folders, exists).read(text);
}

std::vector<LinkStep> read_build_log(const std::string& path) {
  return with_context(path == "-" ? "standard input" : path, [&] {
    std::vector<LinkStep> steps = links_in_log(whole_text(path), nearby_build_folders(path), path_exists);
    if (steps.empty()) {
      fail(
          ReasonCode::not_understood,
          "no line is a link by a known compiler driver or linker; build again with the commands shown "
          "(ninja -v, make --trace V=1 VERBOSE=1, bazel -s, cargo rustc -- -C save-temps --verbose --print link-args)");
    }
    return steps;
  });
}

}  // namespace inspect::link
