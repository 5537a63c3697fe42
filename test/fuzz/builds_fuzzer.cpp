// The input is tried as a build log, a linker's messages, a shell line, a Ninja file, Ninja's log and its list of
// headers, CMake's Makefiles and a --reproduce archive.
#include <utility>

#include "link/builds/build_folder.h"
#include "link/builds/build_log.h"
#include "link/builds/ninja_deps.h"
#include "link/builds/reproduction.h"
#include "link/command/driver_options.h"
#include "link/diagnosis/diagnosis.h"
#include "support/error.h"

using namespace inspect;
using namespace inspect::link;

extern "C" int LLVMFuzzerTestOneInput(const u8* data, size_t size) {
  const Bytes bytes(data, size);
  const std::string_view text = as_text(bytes);
  // Ninja's log and the first build file hold the text. Every later one holds its start, so that cycles stay small.
  const auto source = [&] {
    return [text, is_first = true](const std::string& path) mutable {
      return std::string(path == ".ninja_log" || std::exchange(is_first, false) ? text : text.substr(0, 400));
    };
  };
  ignoring_damage([&] {
    const FileCheck exists = [](const std::string& path) { return path.size() % 2 == 0; };
    for (const LinkStep& step : links_in_log(text, {"build", "out"}, exists)) step.command_line();
  });
  ignoring_damage([&] { diagnose_messages(split_lines(text)); });
  // A substitution would read the disk, so the line is only taken apart.
  for (const ShellCommand& command : read_shell_line(text)) {
    ignoring_damage([&] { with_allowed_options(step_of(command).words); });
  }
  ignoring_damage([&] { read_ninja_build(source()).graph.default_targets(); });
  ignoring_damage([&] { read_cmake_makefiles(source()).graph.default_targets(); });
  NinjaDeps(bytes).inputs_of("main.o");
  ignoring_damage([&] { Reproduction("input", bytes).step(); });
  return 0;
}
