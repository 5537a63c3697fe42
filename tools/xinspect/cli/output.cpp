#include "cli/output.h"

#include <array>

#include "support/environment.h"
#include "support/http.h"
#include "support/stream.h"
#include "support/text.h"

namespace xinspect {
namespace {

using namespace inspect;

constexpr size_t buffer_limit = 64 << 10;
std::string pending;

}  // namespace

void write_raw(std::string_view text) {
  const bool is_worth_a_write = text.size() > buffer_limit / 4;
  if (is_worth_a_write || pending.size() + text.size() > buffer_limit) flush_output();
  if (is_worth_a_write) {
    write_all(Stream::output, text);
  } else {
    pending += text;
  }
}

void flush_output() {
  // Emptied first, so that a failed write is not tried again on the way out.
  std::string text;
  text.swap(pending);
  write_all(Stream::output, text);
  text.clear();
  pending.swap(text);
}

bool output_has_colour() {
  static const bool has_colour = environment_value("NO_COLOR").value_or("").empty() && is_terminal(Stream::output) &&
                                 environment_value("TERM") != "dumb";
  return has_colour;
}

void write_line(Tone tone, fmt::string_view format, fmt::format_args arguments) {
  constexpr std::array<std::string_view, 5> codes{"", "\033[1m", "\033[32m", "\033[31m", "\033[2m"};
  const bool is_coloured = tone != Tone::plain && output_has_colour();
  std::string line(is_coloured ? codes[static_cast<size_t>(tone)] : "");
  append_printable(line, fmt::vformat(format, arguments));
  line += is_coloured ? "\033[0m\n" : "\n";
  write_raw(line);
}

void report(std::string_view text) {
  flush_output();
  write_all(Stream::errors, "xinspect: " + printable(http::hide_credentials(text)) + "\n");
}

void warn(std::string_view text) { report("warning: " + std::string(text)); }

}  // namespace xinspect
