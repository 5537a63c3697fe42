#include <functional>

#include "cli/advice.h"
#include "cli/output.h"
#include "cli/subcommand.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/http.h"
#include "support/path.h"
#include "support/signals.h"

namespace xinspect {
namespace {

using namespace inspect;

void print_help() {
  print("Name the frames of a crash, explain a link, and inspect Mach-O, ELF and PE files.");
  print("Usage: xinspect SUBCOMMAND [OPTIONS]");
  for (const bool dialects : {false, true}) {
    print("");
    print("{}", dialects ? "Stand-ins, which take another tool's flags:" : "Subcommands:");
    for (const Subcommand& subcommand : subcommands()) {
      if (subcommand.is_dialect == dialects) print("  {:<17}{}", subcommand.name, subcommand.summary);
    }
  }
  print("");
  print("Options:");
  print("  -h,--help        Print this help; each subcommand has its own");
  print("  --version        Print the version");
  print("");
  print("Example: xinspect symbolize --log crash.log --debug-dir symbols");
}

/// Toolchains put their target before a tool's name, and distributions a version after it, as in
/// `arm-none-eabi-addr2line` and `llvm-addr2line-18`. Null if `program` is not such a name.
const Subcommand* stand_in_called(std::string_view program) {
  while (true) {
    for (const Subcommand& subcommand : subcommands()) {
      if (subcommand.is_dialect && program.starts_with(subcommand.name)) return &subcommand;
    }
    const size_t dash = program.find('-');
    if (dash == std::string_view::npos) return nullptr;
    program.remove_prefix(dash + 1);
  }
}

/// Only a symbol server has any use for a password or token. Anywhere else a URL would be taken for a path or a label,
/// and be printed or stored as one.
void drop_misplaced_credentials(Arguments& arguments) {
  std::string_view previous;
  bool is_command = false;
  for (std::string& word : arguments) {
    const auto is_value_of = [&](const std::string& flag) { return previous == flag || word.starts_with(flag + "="); };
    const bool is_link = is_value_of("--label") || is_value_of("--prefix-map");
    // A link command is run as it was given.
    if (is_command ? http::has_scheme(word) : !is_value_of("--symbol-server"))
      word = http::hide_credentials(word, "", is_link ? http::PathTokens::kept : http::PathTokens::hidden);
    previous = word;
    is_command |= word == "--";
  }
}

int dispatch(std::string_view program, Arguments arguments) {
  drop_misplaced_credentials(arguments);
  if (const Subcommand* stand_in = stand_in_called(program)) return stand_in->run(arguments);
  if (arguments.empty()) fail("name a subcommand; see `xinspect --help`");
  const std::string name = arguments.front();
  arguments.erase(arguments.begin());
  if (const Subcommand* subcommand = find_subcommand(name)) return subcommand->run(arguments);
  if (name == "help" && !arguments.empty()) return dispatch("xinspect", {arguments.front(), "--help"});
  if (name == "--version") {
    print("xinspect {}", XINSPECT_VERSION);
  } else if (name == "--help" || name == "-h" || name == "help") {
    print_help();
  } else {
    fail("{} is not a subcommand; see `xinspect --help`", name);
  }
  return status_ok;
}

/// Reports what `action` throws.
int status_of(const std::function<int()>& action) {
  std::string failure;
  try {
    const int status = action();
    flush_output();
    return status;
  } catch (const std::bad_alloc&) {
    failure = "out of memory";
  } catch (const Error& error) {
    failure = with_advice(error.reason());
  } catch (const std::exception& error) {
    failure = error.what();
  }
  // Flushing the results so far can fail in its turn, which leaves the buffer empty.
  status_of([] { return status_ok; });
  report(failure);
  return status_failed;
}

}  // namespace
}  // namespace xinspect

int main(int argc, char** argv) {
  using namespace xinspect;
  const Arguments words = inspect::program_arguments(argc, argv);
  if (words.empty()) return status_failed;
  inspect::end_cleanly_on_signals("xinspect", status_failed);
  return status_of([&] { return dispatch(inspect::base_name(words[0]), Arguments(words.begin() + 1, words.end())); });
}
