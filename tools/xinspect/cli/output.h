// All that the program prints. Lines are escaped as a whole, so text from an input cannot reach a terminal raw.
#pragma once

#include <fmt/format.h>

#include <string_view>

namespace xinspect {

/// Shown only on a terminal, and never with NO_COLOR.
enum class Tone { plain, strong, good, bad, faint };

/// Buffered, and not escaped: for text that is already safe, or that must pass through unchanged.
void write_raw(std::string_view text);

/// A closed pipe ends the program by SIGPIPE. Throws Error if that signal is ignored, or the disk is full.
void flush_output();

bool output_has_colour();

void write_line(Tone tone, fmt::string_view format, fmt::format_args arguments);

/// One line of results.
template <typename... Arguments>
void print(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  write_line(Tone::plain, format, fmt::make_format_args(arguments...));
}

template <typename... Arguments>
void print(Tone tone, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  write_line(tone, format, fmt::make_format_args(arguments...));
}

/// One line on stderr, after the results so far: "xinspect: text".
void report(std::string_view text);

/// "xinspect: warning: text".
void warn(std::string_view text);

}  // namespace xinspect
