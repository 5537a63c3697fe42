#include "link/builds/build_tools.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/mapped_file.h"
#include "support/name_set.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect::link {
namespace {

/// The log is the user's own, so the real linker may run.
std::string advice_to_pipe(const Words& command) {
  Words quoted;
  for (const std::string& word : command) quoted.push_back(shell_quote(word));
  return fmt::format("run `{} 2>&1 | xinspect gc-sections --verify --log -`", join(quoted, " "));
}

/// `--trace` shows even the recipes that start with `@`, and V=1 those of Automake and its like.
std::string advice_for_make(Words command) {
  command.insert(command.end(), {"--trace", "V=1"});
  return "remove the program if it has been linked, and " + advice_to_pipe(command);
}

Words with_rustc_options(Words command) {
  command.insert(command.end(), {"-C", "save-temps", "--verbose", "--print", "link-args"});
  return command;
}

/// Cargo runs rustc in the folder of the workspace, and gives it absolute paths for all that it links.
std::string advice_for_cargo(const Words& options) {
  Words command{"cargo", "rustc"};
  command.insert(command.end(), options.begin(), options.end());
  command.emplace_back("--");
  return advice_to_pipe(with_rustc_options(command)) +
         ", with --bin NAME before the `--` if the package has several targets";
}

}  // namespace

std::string advice_for_build_command(const Words& command) {
  const bool starts_with_shell = command.size() > 1 && is_among(base_name(command[0]), {"sh", "bash", "dash"});
  const std::string_view tool = base_name(command[starts_with_shell ? 1 : 0]);
  if (is_among(tool, {"make", "gmake"})) return advice_for_make(command);
  if (is_among(tool, {"ninja", "cmake", "meson"})) return "give its folder with --build";
  if (tool == "rustc") return advice_to_pipe(with_rustc_options(command));
  if (tool == "cargo")
    return advice_for_cargo({command.begin() + std::min<ptrdiff_t>(2, std::ssize(command)), command.end()});
  if (!is_among(tool, {"libtool", "glibtool"})) return "";
  Words dry_run = command;
  std::erase_if(dry_run, [](const std::string& word) { return is_among(word, {"--silent", "--quiet"}); });
  dry_run.insert(dry_run.begin() + (starts_with_shell ? 2 : 1), "--dry-run");
  return advice_to_pipe(dry_run);
}

std::string advice_for_build_folder(const std::string& folder) {
  const auto holds = [&](std::string_view name) { return static_cast<bool>(FileStamp::of(join_path(folder, name))); };
  if (holds("Cargo.toml")) return advice_for_cargo({"--manifest-path", join_path(folder, "Cargo.toml")});
  if (holds("Makefile") || holds("makefile") || holds("GNUmakefile")) return advice_for_make({"make", "-C", folder});
  if (holds("CMakeLists.txt") || holds("meson.build"))
    return "it holds the sources, so give the folder that they are built in";
  return "give the log of the build's commands with --log";
}

}  // namespace inspect::link
