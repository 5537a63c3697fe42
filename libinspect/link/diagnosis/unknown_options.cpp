#include "link/diagnosis/unknown_options.h"

#include <algorithm>

#include "support/error.h"
#include "support/files.h"
#include "support/mapped_file.h"
#include "support/name_set.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect::link {
namespace {

/// Where the value starts in an option for LLVM or for a plugin, such as `-mllvm -stats-file=x`. 0 if the word is no
/// such option, or has no value that could name an output.
size_t start_of_handed_on_value(std::string_view word, std::string_view previous) {
  const bool is_separate = is_among(previous, {"-mllvm", "--mllvm", "-plugin-opt", "--plugin-opt"});
  const bool is_joined = is_among(word, {starting("-mllvm="), starting("--mllvm="), starting("-mllvm:"),
                                         starting("/mllvm:"), starting("-plugin-opt="), starting("--plugin-opt=")});
  if (!is_separate && !is_joined) return 0;
  const size_t start = is_separate ? 0 : word.find_first_of("=:") + 1;
  const std::string_view option = word.substr(start);
  const size_t value = option.find('=') + 1;
  // Drivers add the last two kinds to every link with LTO.
  if (value == 0 || !option.starts_with('-') || option.starts_with("-pass-through=") ||
      parse_decimal(option.substr(value))) {
    return 0;
  }
  return start + value;
}

/// A thin archive is an input, and a copy of it would not find its members.
bool is_thin_archive_file(const std::string& path) {
  bool is_thin = false;
  ignoring_damage(
      [&] { is_thin = as_text(MappedFile::open(path, PathOrigin::recorded)->bytes()).starts_with("!<thin>"); });
  return is_thin;
}

class ValueDiverter {
 public:
  ValueDiverter(const std::set<DivertedValue::Key>& harmless, const std::string& folder)
      : harmless_(harmless), folder_(folder) {}

  void start_option(const std::string& option) { key_ = {option, 0}; }

  /// A value may be a list, or pair a name with a file, so each part of it counts by itself.
  void divert(std::string& word, size_t start) {
    std::string_view rest = std::string_view(word).substr(start);
    if (rest.starts_with(folder_)) return;
    std::string changed = word.substr(0, start);
    while (!rest.empty()) {
      const bool has_drive = rest.size() > 2 && rest[1] == ':' && (rest[2] == '/' || rest[2] == '\\');
      const bool is_one_file = is_file(std::string(rest));
      const size_t end = std::min(is_one_file ? rest.npos : rest.find_first_of("=:,;", has_drive ? 2 : 0), rest.size());
      changed.append(stand_in_for(std::string(rest.substr(0, end)))).append(rest.substr(end, 1));
      rest.remove_prefix(std::min(end + 1, rest.size()));
    }
    word = std::move(changed);
  }

  std::vector<DivertedValue> values;

 private:
  std::string stand_in_for(const std::string& typed) {
    ++key_.second;
    if (typed.empty() || harmless_.contains(key_) || is_thin_archive_file(typed)) return typed;
    DivertedValue value{key_, typed};
    value.folder = fmt::format("{}/value-{}.d", folder_, values.size());
    const bool is_folder_name = is_folder(typed) || base_name(typed) == "..";
    value.path = is_folder_name ? value.folder : join_path(value.folder, base_name(typed));
    value.is_copy = is_file(typed);
    if (make_folders(value.folder) || (value.is_copy && copy_contents(typed, value.path)))
      fail("cannot copy {} to {}", typed, value.folder);
    return values.emplace_back(std::move(value)).path;
  }

  const std::set<DivertedValue::Key>& harmless_;
  const std::string& folder_;
  DivertedValue::Key key_;
};

}  // namespace

bool DivertedValue::may_be_output() const { return is_copy || !names_in(folder).empty(); }

std::vector<DivertedValue> divert_unknown_values(const Options& options, bool has_microsoft_options,
                                                 const std::set<DivertedValue::Key>& harmless,
                                                 const std::string& folder, Words& arguments) {
  const size_t most_values = has_microsoft_options ? 0 : options.format == Format::macho ? 3 : 1;
  ValueDiverter diverter(harmless, folder);
  for (size_t index = 0; index < arguments.size(); ++index) {
    std::string& word = arguments[index];
    const bool is_unknown = std::ranges::count(options.unknown, word) != 0;
    const size_t start = is_unknown ? word.find(has_microsoft_options ? ':' : '=') + 1
                                    : start_of_handed_on_value(word, index == 0 ? "" : arguments[index - 1]);
    if (!is_unknown && start == 0) continue;
    diverter.start_option(word);
    if (start != 0) diverter.divert(word, start);
    for (size_t count = 0; start == 0 && count < most_values; ++count) {
      if (index + 1 == arguments.size() || arguments[index + 1].starts_with('-')) break;
      diverter.divert(arguments[++index], 0);
    }
  }
  return std::move(diverter.values);
}

}  // namespace inspect::link
