// The options of GCC's and Clang's drivers, as far as they decide whether it is safe to start one.
#pragma once

#include "link/text_lists.h"

namespace inspect::link {

/// One input, or one option with the value that follows it as a word of its own.
struct DriverArgument {
  Words words;
  bool is_input = false;
  /// An input that the driver would compile. `language` is what `-x` said of it, if anything.
  bool is_source = false;
  std::string language;
  /// An option that makes the driver, or a compiler that it starts, write or delete a file.
  bool is_output = false;
};

/// Each function takes and gives a whole command, which starts with its program.
std::vector<DriverArgument> driver_arguments(const Words& command);

bool is_source_file(std::string_view path);

/// Clang deletes some of the files that such options name even under `-###`.
Words without_driver_outputs(const Words& command);

/// Throws the Error for a stranger's command that would take more trust.
[[noreturn]] void refuse_to_start(std::string_view why);

/// Keeps only the options that shape the link, load no code and write no file. Throws, naming the option, if one is
/// neither among those nor known to have no bearing on the link.
Words with_allowed_options(const Words& command);

/// Empty if the command, a driver's or a linker's, names none.
std::string output_named_in(const Words& command);

}  // namespace inspect::link
