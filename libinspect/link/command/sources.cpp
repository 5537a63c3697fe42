#include "link/command/sources.h"

#include <algorithm>

#include "link/command/driver_options.h"
#include "link/command/programs.h"
#include "support/colours.h"
#include "support/error.h"
#include "support/name_set.h"
#include "support/parallel.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect::link {
namespace {

void compile_source(const Command& command, Words words, const DriverArgument& source, const std::string& object) {
  if (!source.language.empty()) words.insert(words.end(), {"-x", source.language});
  // Clang would warn of each option that is for the linker, and -Werror would make that an error.
  words.insert(words.end(), {"-Wno-unused-command-line-argument", "-c", source.words[0], "-o", object});
  Settings settings = command.settings;
  settings.push_back(fmt::format("TMPDIR={}", directory_of(object)));
  const ProgramResult result = run_program(words, settings);
  if (result.status == 0) return;
  const Lines lines = split_lines(without_colours(result.output));
  const auto error =
      std::ranges::find_if(lines, [](const std::string& line) { return line.find("error") != line.npos; });
  fail("{} does not compile, so there is no link to examine: {}", source.words[0],
       error != lines.end() ? *error : fmt::format("status {}", result.status));
}

}  // namespace

bool compiles_sources(const Command& command) {
  if (!command.is_driver || command.is_foreign || is_clang_cl(command.words[0])) return false;
  const std::vector<DriverArgument> arguments = driver_arguments(command.words);
  const auto stops_early = [](const DriverArgument& argument) {
    return is_among(argument.words[0], {"-c", "-S", "-E", "-M", "-MM"});
  };
  return std::ranges::any_of(arguments, &DriverArgument::is_source) && std::ranges::none_of(arguments, stops_early);
}

SourceNames compile_sources(Command& command, const TemporaryFolder& folder) {
  const std::vector<DriverArgument> arguments = driver_arguments(without_driver_outputs(command.words));
  Words options{command.words[0]};
  Words link = options;
  SourceNames names;
  std::vector<std::pair<const DriverArgument*, std::string>> jobs;
  for (const DriverArgument& argument : arguments) {
    if (argument.is_source) {
      // A script may place an object by the end of its name, as in `*startup.o`.
      const std::string_view name = base_name(argument.words[0]);
      const std::string object = fmt::format("{}/{}-{}.o", folder.path(), jobs.size(), name.substr(0, name.rfind('.')));
      jobs.emplace_back(&argument, object);
      names[object] = argument.words[0];
      link.push_back(object);
    } else if (!argument.words[0].starts_with("-x")) {
      link.insert(link.end(), argument.words.begin(), argument.words.end());
      if (!argument.is_input) options.insert(options.end(), argument.words.begin(), argument.words.end());
    }
  }
  // A Fortran compiler writes each module to a file, which the sources after it read.
  const bool is_fortran = is_among(tool_name(command.words[0]), {"gfortran", starting("flang")});
  if (is_fortran) {
    for (std::string& word : options) {
      if (word.starts_with("-J")) word[1] = 'I';
    }
    options.push_back("-J" + folder.path());
  }
  parallel_for(jobs.size(), is_fortran ? 1 : available_threads(), [&](size_t index, unsigned /*worker*/) {
    compile_source(command, options, *jobs[index].first, jobs[index].second);
  });
  link.emplace_back("-Wno-unused-command-line-argument");
  command.words = std::move(link);
  return names;
}

}  // namespace inspect::link
