#include "traces/text/apple_lines.h"

#include <fmt/format.h>

#include "support/path.h"
#include "traces/scan.h"

namespace inspect::apple {
namespace {

using std::string_view;

constexpr size_t npos = string_view::npos;

/// "0x" and four digits. A watch loads an app low, and its reports do not pad addresses.
constexpr size_t shortest_address = 6;

/// Splits `prefix 3   Image Name`. Prefixes and names hold numbers too, but only the index is padded.
bool read_index_and_image(string_view text, FrameLine& frame) {
  text = trim(text);
  bool is_padded = false;
  for (string_view rest = text; !rest.empty();) {
    const std::optional<u64> number = scan::decimal(rest);
    const string_view gap = scan::run_of(rest, scan::blanks);
    if (gap.empty()) {
      rest.remove_prefix(std::min(rest.find_first_of(" \t|>]"), rest.size()));
      scan::run_of(rest, " \t|>]");
    } else if (number && (gap != " " || !is_padded)) {
      is_padded = gap != " ";
      frame.index = *number;
      frame.image = rest;
    }
  }
  return !frame.image.empty();
}

/// Whether the text ends in `(File.swift:12)`, with or without a remark in brackets.
bool ends_with_line(string_view text) {
  const size_t remark = text.rfind(") [");
  if (text.ends_with(']') && remark != npos) text = text.substr(0, remark + 1);
  const size_t colon = text.rfind(':');
  return text.ends_with(')') && colon != npos && parse_decimal(text.substr(colon + 1, text.size() - colon - 2));
}

bool read_rest(string_view rest, FrameLine& frame) {
  frame.rest = rest;
  frame.has_line = ends_with_line(rest);
  // KSCrash follows `0xLOAD + offset` with the device's own guess, in brackets.
  if (const size_t bracket = rest.find(" (");
      !frame.has_line && rest.starts_with("0x") && rest.ends_with(')') && bracket != npos) {
    FrameLine guess{.image = frame.image};
    const bool has_guess = !rest.substr(bracket + 2).starts_with("0x") &&
                           read_rest(rest.substr(bracket + 2, rest.size() - bracket - 3), guess);
    if (!read_rest(rest.substr(0, bracket), frame)) return false;
    frame.rest = rest;
    if (has_guess && !guess.name.empty() && guess.name != "<redacted>") {
      frame.name = guess.name;
      frame.offset = guess.offset;
    }
    return true;
  }
  const size_t plus = rest.rfind(" + ");
  if (plus == npos) return frame.has_line;
  string_view base = rest.substr(0, plus);
  string_view tail = rest.substr(plus + 3);
  frame.offset = scan::decimal(tail);
  frame.load_address = scan::hex(base);
  if (!frame.load_address && base != frame.image && base != "0" && !base.ends_with("mh_execute_header"))
    frame.name = base;
  return frame.has_line || (frame.offset && (tail.empty() || scan::gap(tail)));
}

/// The name in `[+]name [arch] [(version)]`.
string_view name_in_row(string_view text) {
  text = trim(text);
  scan::literal(text, "+");
  if (text.ends_with(')')) text = trim(text.substr(0, text.rfind('(')));
  const string_view last = text.substr(text.rfind(' ') + 1);
  const bool is_arch = last.size() < text.size() && (last.starts_with("arm") || last.starts_with("x86_64"));
  return is_arch ? trim(text.substr(0, text.size() - last.size())) : text;
}

}  // namespace

std::optional<FrameLine> parse_frame_line(string_view text) {
  size_t start = text.find("0x");
  // A prefix may have an address of its own, as a thread's is in `log show`.
  for (unsigned tries = 0; start != npos && tries < 4; ++tries, start = text.find("0x", start + 1)) {
    string_view rest = text.substr(start);
    const std::optional<u64> address = scan::hex(rest);
    if (!address || text.size() - rest.size() - start < shortest_address) continue;
    if (start == 0 || scan::blanks.find(text[start - 1]) == npos || scan::run_of(rest, scan::blanks).empty()) continue;
    FrameLine frame{.address = *address};
    if (read_index_and_image(text.substr(0, start), frame) && read_rest(trim(rest), frame)) return frame;
  }
  return std::nullopt;
}

std::optional<ImageRow> parse_image_row(string_view text) {
  for (size_t start = 0; (start = text.find("0x", start)) != npos; ++start) {
    string_view rest = text.substr(start);
    const std::optional<u64> first = scan::hex(rest);
    if (!first || !scan::spaced(rest, "-")) continue;
    // spindump does not know where every image ends.
    const std::optional<u64> last = scan::literal(rest, "???") ? first : scan::hex(rest);
    if (!last) continue;
    const string_view name = name_in_row(scan::field(rest, '<'));
    if (!scan::contains(rest, ">")) return std::nullopt;
    const Identity uuid = parse_identity(Identity::Kind::uuid, scan::field(rest, '>'));
    ImageRow row{{*first, *last + 1}, {std::string(trim(rest).empty() ? name : trim(rest)), uuid}};
    if (!uuid) row.image.why_unidentified = "the report gives it no UUID";
    return row;
  }
  return std::nullopt;
}

Heading parse_heading(string_view text) {
  if (scan::contains(text, "Last Exception Backtrace") || scan::contains(text, "Application Specific Backtrace") ||
      scan::contains(text, "call stack:")) {
    return Heading::backtrace;
  }
  const size_t process = text.find("Process:  ");
  const bool is_process = process != npos && !trim(text.substr(0, process)).ends_with("Parent") &&
                          !trim(text.substr(0, process)).ends_with("Terminating");
  if (is_process || scan::contains(text, "Incident Identifier:")) return Heading::process;
  const size_t thread = text.find("Thread ");
  if (thread == npos) return Heading::none;
  string_view rest = text.substr(thread);
  const std::optional<u64> number = scan::spaced(rest, "Thread") ? scan::decimal(rest) : std::nullopt;
  scan::spaced(rest, "Crashed");
  return !number || !rest.starts_with(':') ? Heading::none : *number == 0 ? Heading::first_thread : Heading::thread;
}

std::vector<u64> parse_address_list(string_view text, string_view& list) {
  const size_t open = text.find("(0x");
  if (open == npos) return {};
  std::vector<u64> addresses;
  string_view rest = text.substr(open + 1);
  while (const std::optional<u64> address = scan::hex(rest)) {
    addresses.push_back(*address);
    scan::run_of(rest, scan::blanks);
  }
  if (!scan::literal(rest, ")") || addresses.size() < 2) return {};
  list = {text.begin() + open, rest.begin()};
  return addresses;
}

string_view keep_reported_name(Result& result, string_view name, std::optional<u64> offset) {
  if (result.frames.empty() || name.empty()) return {};
  const bool is_same_function = !offset || !result.offset() || offset == result.offset();
  if (is_same_function) result.frames.back().function = name;
  return name != result.frames.back().function ? name : string_view();
}

std::string describe_frame(const Result& result, const ResultFrame& frame, string_view reported_name) {
  std::string text = printable(frame.function);
  if (result.offset() && &frame == &result.frames.back()) text += fmt::format(" + {}", *result.offset());
  if (!frame.file.empty()) text += fmt::format(" ({}:{})", printable(base_name(frame.file)), frame.line);
  text += remark_on(result, frame);
  if (!reported_name.empty() && &frame == &result.frames.back())
    text += " [reported as " + printable(reported_name) + "]";
  return text;
}

std::string frame_columns(u64 index, string_view image, u64 address) {
  return fmt::format("{:<3} {:<30}\t{:>#18x} ", index, printable(image), address);
}

}  // namespace inspect::apple
