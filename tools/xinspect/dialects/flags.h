// A stand-in's command line, read by the rules of GNU's getopt as the originals' are: bundles, abbreviations and all.
#pragma once

#include <functional>
#include <optional>

#include "cli/advice.h"
#include "cli/output.h"
#include "cli/subcommand.h"
#include "inspect/search.h"

namespace xinspect {

/// The originals exit with 1 when they cannot start.
inline constexpr int status_refused = 1;

class Flags {
 public:
  enum class Dashes { two, one_or_two };
  using Action = std::function<void(const std::string& value)>;

  /// `example` is the arguments that end `--help`. `--help`, `--version` and the search options are declared here.
  Flags(std::string_view tool, Dashes dashes, std::string_view example);
  Flags(const Flags&) = delete;

  /// `names` is like "e,exe", "v,V,version" or "verbose". `value_name` is empty for a switch, and in brackets if it is
  /// optional.
  void add(std::string_view names, std::string_view value_name, std::string_view help, Action action);
  void set(std::string_view names, bool& target, bool value, std::string_view help);
  void text(std::string_view names, std::string_view value_name, std::string& target, std::string_view help);
  void ignore(std::string_view names, std::string_view value_name = {});

  bool has_long_name(std::string_view name) const;

  /// Returns the operands, or nothing if it printed the help or the version instead. Throws Error on bad usage.
  std::optional<Arguments> parse(const Arguments& arguments);

  /// What `--debug-dir` and its kin asked for.
  inspect::SearchOptions search_options() const;

 private:
  struct Flag {
    std::string letters;
    std::vector<std::string> long_names;
    std::string_view value_name;
    std::string_view help;
    Action action;
  };

  /// The flag that has this long name, or else the only one whose name starts so. Null if there is none.
  const Flag* find_long(std::string_view name) const;
  const Flag* find_letter(char letter) const;
  void print_help() const;
  void print_version() const;

  std::string_view tool_;
  Dashes dashes_;
  std::string_view example_;
  std::vector<Flag> flags_;
  /// How many flags at the end are not the tool's own.
  std::ptrdiff_t common_count_ = 0;
  Arguments search_words_;
  bool wants_help_ = false;
  bool wants_version_ = false;
};

/// Replaces each `@FILE` with the words in it. As in GNU tools, a file that cannot be read stays a word.
Arguments with_response_files(const Arguments& arguments);

/// Calls a stand-in's `run`, and turns an Error into the originals' exit status.
template <int (*run)(const Arguments&)>
int run_as_original(const Arguments& arguments) {
  try {
    return run(arguments);
  } catch (const inspect::Error& error) {
    report(with_advice(error.reason()));
    return status_refused;
  }
}

}  // namespace xinspect
