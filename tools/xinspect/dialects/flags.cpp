#include "dialects/flags.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "cli/advice.h"
#include "cli/search_flags.h"
#include "support/error.h"
#include "support/mapped_file.h"
#include "support/text.h"
#include "support/words.h"

namespace xinspect {

using namespace inspect;

namespace {

bool needs_value(std::string_view value_name) { return !value_name.empty() && !value_name.starts_with('['); }

}  // namespace

Flags::Flags(std::string_view tool, Dashes dashes, std::string_view example)
    : tool_(tool), dashes_(dashes), example_(example) {
  const auto pass_on = [&](std::string_view name, std::string_view value_name, std::string_view help) {
    add(name, value_name, help, [this, name, value_name](const std::string& value) {
      search_words_.push_back(fmt::format("--{}", name));
      if (!value_name.empty()) search_words_.push_back(value);
    });
  };
  set("h,H,help", wants_help_, true, "Print this help");
  set("v,V,version", wants_version_, true, "Print the version");
  pass_on("debug-dir", "DIR", "Also look here for debug info (repeatable)");
  pass_on("debug-file", "FILE", "Use this debug file, if its identity matches");
  pass_on("prefix-map", "OLD=NEW", "Rewrite recorded paths (repeatable)");
  pass_on("allow-mismatch", "", "Use a debug file from another build");
  pass_on("symbol-server", "URL", "Ask this server for what is not here (repeatable)");
  pass_on("no-index", "", "Read the debug info itself, and no index of it");
  common_count_ = std::ssize(flags_);
}

void Flags::add(std::string_view names, std::string_view value_name, std::string_view help, Action action) {
  Flag flag{.value_name = value_name, .help = help, .action = std::move(action)};
  while (!names.empty()) {
    const std::string_view name = names.substr(0, names.find(','));
    if (name.size() == 1) {
      flag.letters += name;
    } else {
      flag.long_names.emplace_back(name);
    }
    names.remove_prefix(std::min(name.size() + 1, names.size()));
  }
  flags_.insert(flags_.end() - common_count_, std::move(flag));
}

void Flags::set(std::string_view names, bool& target, bool value, std::string_view help) {
  add(names, "", help, [&target, value](const std::string&) { target = value; });
}

void Flags::text(std::string_view names, std::string_view value_name, std::string& target, std::string_view help) {
  add(names, value_name, help, [&target](const std::string& value) { target = value; });
}

void Flags::ignore(std::string_view names, std::string_view value_name) {
  add(names, value_name, "Accepted and ignored", [](const std::string&) {});
}

bool Flags::has_long_name(std::string_view name) const {
  return std::ranges::any_of(flags_, [&](const Flag& flag) { return std::ranges::count(flag.long_names, name) > 0; });
}

const Flags::Flag* Flags::find_long(std::string_view name) const {
  std::set<const Flag*> abbreviated;
  for (const Flag& flag : flags_) {
    for (const std::string& whole : flag.long_names) {
      if (whole == name) return &flag;
      if (whole.starts_with(name)) abbreviated.insert(&flag);
    }
  }
  return abbreviated.size() == 1 ? *abbreviated.begin() : nullptr;
}

const Flags::Flag* Flags::find_letter(char letter) const {
  const auto found =
      std::ranges::find_if(flags_, [&](const Flag& flag) { return flag.letters.find(letter) != std::string::npos; });
  return found != flags_.end() ? &*found : nullptr;
}

std::optional<Arguments> Flags::parse(const Arguments& arguments) {
  std::vector<std::string> not_given;
  for (const Flag& flag : flags_) {
    for (const std::string& name : flag.long_names) not_given.push_back("--" + name);
  }
  auto next = arguments.begin();
  const auto apply = [&](const Flag* flag, std::string_view spelling, std::optional<std::string> value) {
    if (flag == nullptr || (value && flag->value_name.empty()))
      fail("{} is not an option; see `xinspect {} --help`", spelling, tool_);
    if (!value && needs_value(flag->value_name)) {
      if (next == arguments.end()) fail("{} needs a value; see `xinspect {} --help`", spelling, tool_);
      value = *next++;
    }
    flag->action(value.value_or(""));
    for (const std::string& name : flag->long_names) std::erase(not_given, "--" + name);
  };

  Arguments operands;
  while (next != arguments.end()) {
    const std::string& word = *next++;
    if (word == "--") break;
    if (word.size() < 2 || word[0] != '-') {
      operands.push_back(word);
      continue;
    }
    const size_t start = word[1] == '-' ? 2 : 1, equals = word.find('=');
    const Flag* named = find_long(std::string_view(word).substr(start, equals - start));
    const bool may_be_letters = start == 1 && find_letter(word[1]) != nullptr;
    const bool is_long = dashes_ == Dashes::two ? start == 2 : !may_be_letters || (word.size() > 2 && named != nullptr);
    if (is_long) {
      apply(named, word, equals != std::string::npos ? std::optional(word.substr(equals + 1)) : std::nullopt);
      continue;
    }
    for (size_t at = 1; at < word.size(); ++at) {
      const Flag* flag = find_letter(word[at]);
      // Only the long form takes an optional value, so that `-Cfe` stays three flags.
      const bool takes_rest = flag != nullptr && needs_value(flag->value_name) && at + 1 < word.size();
      apply(flag, std::string{'-', word[at]}, takes_rest ? std::optional(word.substr(at + 1)) : std::nullopt);
      if (takes_rest) break;
    }
  }
  operands.insert(operands.end(), next, arguments.end());
  set_advisable_flags(std::move(not_given));
  if (wants_help_) {
    print_help();
  } else if (wants_version_) {
    print_version();
  } else {
    return operands;
  }
  return std::nullopt;
}

SearchOptions Flags::search_options() const {
  SearchFlags search;
  if (!search_words_.empty()) {
    Parser parser(tool_, example_);
    search.declare(parser);
    parser.parse(search_words_);
  }
  return search.options();
}

void Flags::print_help() const {
  print("Stands in for {0}: takes its flags and gives its output. See xinspect-{0}(1).", tool_);
  print("Usage: xinspect {} [OPTIONS] [ADDRESS...]", tool_);
  print("");
  print("Options:");
  for (const Flag& flag : flags_) {
    std::vector<std::string> names;
    for (const char letter : flag.letters) names.push_back({'-', letter});
    for (const std::string& name : flag.long_names) names.push_back("--" + name);
    const std::string_view gap = needs_value(flag.value_name) ? " " : "";
    print("  {:<35}  {}", fmt::format("{}{}{}", join(names, ","), gap, flag.value_name), flag.help);
  }
  print("");
  print("Example: xinspect {} {}", tool_, example_);
}

/// Scripts that choose a dialect look for the tool's name first, and for "GNU" or "LLVM" after it.
void Flags::print_version() const {
  const std::string_view family = tool_ == "addr2line" ? "GNU " : tool_ == "atos" ? "Apple's " : "LLVM's ";
  print("{0} (xinspect, compatible with {1}{0}) {2}", tool_, family, XINSPECT_VERSION);
}

Arguments with_response_files(const Arguments& arguments) {
  const auto read = [](const std::string& path) {
    return std::string(as_text(MappedFile::open(path, PathOrigin::user)->bytes()));
  };
  return expand_response_files(arguments, read, UnreadResponseFile::stays);
}

}  // namespace xinspect
