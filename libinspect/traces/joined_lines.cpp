#include "traces/joined_lines.h"

#include <nlohmann/json.hpp>

#include "support/name_set.h"
#include "traces/scan.h"

namespace inspect {
namespace joined_lines {
namespace {

using std::string_view;

size_t count_of_part(string_view text, string_view part) {
  size_t count = 0;
  while (scan::past(text, part)) ++count;
  return count;
}

size_t count_possible_frames(string_view lines) {
  size_t count = 0;
  while (!lines.empty()) count += scan::contains_any(scan::line(lines), {"0x", "0000", "[unknown]"}) ? 1 : 0;
  return count;
}

/// The next text in double quotes, with them. Empty if there is none.
string_view take_string(string_view& text) {
  text.remove_prefix(std::min(text.find('"'), text.size()));
  for (size_t end = 1; end < text.size(); end += text[end] == '\\' ? 2 : 1) {
    if (text[end] != '"') continue;
    const string_view quoted = text.substr(0, end + 1);
    text.remove_prefix(quoted.size());
    return quoted;
  }
  return {};
}

/// Empty if it is no JSON string.
std::string decoded(string_view quoted) {
  auto value = nlohmann::json::parse(quoted, nullptr, /*allow_exceptions=*/false);
  return value.is_string() ? std::move(value.get_ref<std::string&>()) : "";
}

bool has_several_lines(string_view lines) { return scan::contains(trim(lines), "\n"); }

bool starts_with_address(string_view word) {
  constexpr u64 lowest_address = 0x10000;
  return scan::hex(word).value_or(0) >= lowest_address;
}

/// As sanitizers, gdb, Android, Boost, Rust, Node, glog and Valgrind start a frame. `rest` follows `word`.
bool starts_frame(string_view word, string_view rest) {
  constexpr size_t longest_opening = 6;
  if (word.size() > longest_opening) return false;
  const bool has_hash = scan::literal(word, "#");
  const bool has_number = scan::decimal(word).has_value();
  if (has_number ? !is_among(word, {"", "#", ":"}) : !is_among(word, {"@", "at", "by"})) return false;
  const string_view address = scan::word(rest);
  string_view next = scan::word(rest);
  if (has_hash && has_number && is_among(address, {"pc", "abs"})) return scan::bare_hex(next, 8).has_value();
  if (!starts_with_address(address)) return false;
  // Abseil puts the frame's size before the name.
  if (word == "@") return (parse_decimal(next) ? scan::word(rest) : next) == "(unknown)";
  if (!has_number) return address.ends_with(':') && next == "???";
  // A row of registers or of memory goes on with another number.
  return has_hash || word == "#" || (word == ":" && !next.empty() && !scan::decimal(next));
}

/// Where each of glibc's `prog(+0x1190)[0x55e6…]` and `./prog[0x401136]` ends.
std::vector<size_t> ends_of_glibc_frames(string_view text) {
  std::vector<size_t> ends;
  for (size_t start = 0, bracket = 0; (bracket = text.find("[0x", start)) != text.npos;) {
    string_view before = text.substr(start, bracket - start), after = text.substr(bracket + 1);
    const bool is_address = starts_with_address(after) && scan::hex(after) && scan::literal(after, "]");
    const bool follows_path = !before.ends_with(' ') && scan::contains(before.substr(before.rfind(' ') + 1), "/");
    start = text.size() - after.size();
    if (is_address && (follows_path || scan::contains(scan::last_word(before), "+0x"))) ends.push_back(start);
  }
  return ends;
}

}  // namespace
}  // namespace joined_lines

std::string EmbeddedLog::encode(std::string_view rewritten) const {
  if (rewritten == lines) return std::string(part);
  std::string text;
  if (separator.empty()) {
    append_json_string(text, rewritten);
  } else {
    replace_everywhere(text.append(rewritten), "\n", separator);
  }
  return text;
}

std::optional<EmbeddedLog> message_of_record(std::string_view text) {
  using namespace joined_lines;
  if (!trim(text).ends_with('}') || !scan::past(text, "{")) return std::nullopt;
  string_view message;
  int best = 0;
  for (string_view key, quoted; !(quoted = take_string(text)).empty();) {
    if (trim(text).starts_with(':')) {
      key = quoted.substr(1, quoted.size() - 2);
      continue;
    }
    // A field of any name may have the frame, but one that has only a number is a pointer or a thread.
    const bool may_hold_frame = scan::contains(quoted, "0x") && quoted.find_first_of(" [") != quoted.npos;
    const int rank =
        (may_hold_frame ? 2 : 0) +
        (is_among(to_lower(key), {"log", "message", "msg", "line", "text", "textpayload", "body", "stack"}) ? 1 : 0);
    if (rank > best) std::tie(best, message) = std::pair(rank, quoted);
  }
  std::string line = best > 0 ? decoded(message) : "";
  if (line.empty() || has_several_lines(line)) return std::nullopt;
  return EmbeddedLog{message, std::move(line)};
}

std::vector<EmbeddedLog> embedded_logs_in(std::string_view text, bool has_several_frames) {
  using namespace joined_lines;
  std::vector<EmbeddedLog> logs;
  // A debugger's frame may have any text among its arguments.
  if (string_view lead = text.substr(0, text.find('"'));
      !has_several_frames && lead.size() < text.size() && scan::frame_number(lead, ""))
    return logs;
  for (string_view rest = text, quoted; !(quoted = take_string(rest)).empty();) {
    // Many a message ends with a line break, and has no other.
    if (!has_several_frames && !scan::contains(quoted.substr(0, quoted.size() - 2), "\\n")) continue;
    std::string lines = decoded(quoted);
    if ((has_several_frames || has_several_lines(lines)) && count_possible_frames(lines) > 0)
      logs.push_back({quoted, std::move(lines)});
  }
  // rsyslog writes `#012`. A Windows path may hold a `\n`, so these need more frames to count.
  for (const string_view separator : {"#012", "\\n", "<br>", "<br/>", "<br />"}) {
    if (!logs.empty() || count_of_part(text, separator) < 2) continue;
    std::string lines(text);
    replace_everywhere(lines, separator, "\n");
    if (count_possible_frames(lines) >= 3) logs.push_back({text, std::move(lines), separator});
  }
  return logs;
}

std::vector<std::string_view> split_between_frames(std::string_view text) {
  using namespace joined_lines;
  std::vector<size_t> cuts = count_of_part(text, "[0x") > 1 ? ends_of_glibc_frames(text) : std::vector<size_t>();
  if (cuts.size() < 2) {
    cuts.clear();
    for (string_view rest = text, word; !(word = scan::word(rest)).empty();) {
      if (starts_frame(word, rest)) cuts.push_back(static_cast<size_t>(word.begin() - text.begin()));
    }
  }
  std::vector<string_view> pieces;
  if (cuts.size() < 2) return pieces;
  cuts.push_back(text.size());
  for (size_t start = 0; const size_t end : cuts) {
    string_view piece = text.substr(start, end - start);
    piece = trim(piece.substr(0, piece.find_last_not_of(" |,;") + 1));
    if (!piece.empty()) pieces.push_back(piece);
    start = end;
  }
  return pieces;
}

bool has_offsets_of_several_frames(std::string_view text) {
  size_t count = 0;
  while (scan::past(text, "+"))
    count += text.starts_with("0x") || (scan::literal(text, " ") && scan::decimal(text)) ? 1 : 0;
  return count >= 3;
}

}  // namespace inspect
