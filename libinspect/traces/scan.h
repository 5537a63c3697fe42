// Reading a line from left to right. Each function removes what it reads, and nothing if it fails.
#pragma once

#include <algorithm>

#include "support/text.h"

namespace inspect::scan {

inline constexpr std::string_view decimal_digits = "0123456789";
inline constexpr std::string_view hex_digits = "0123456789abcdefABCDEF";
inline constexpr std::string_view blanks = " \t";

inline bool literal(std::string_view& text, std::string_view expected) {
  if (!text.starts_with(expected)) return false;
  text.remove_prefix(expected.size());
  return true;
}

/// As many characters of `set` as there are.
inline std::string_view run_of(std::string_view& text, std::string_view set) {
  // The standard library's search calls memchr for each character, which was a third of a log's time.
  const auto is_outside = [&](char character) { return std::ranges::find(set, character) == set.end(); };
  const std::string_view run(text.begin(), std::ranges::find_if(text, is_outside));
  text.remove_prefix(run.size());
  return run;
}

/// All before the next `separator`, which goes too; or all that is left.
inline std::string_view field(std::string_view& text, char separator) {
  const std::string_view value = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(value.size() + 1, text.size()));
  return value;
}

/// With its line ending.
inline std::string_view line(std::string_view& text) {
  const std::string_view before = text;
  field(text, '\n');
  return before.substr(0, before.size() - text.size());
}

/// `token`, with any blanks on either side.
inline bool spaced(std::string_view& text, std::string_view token) {
  std::string_view rest = text;
  run_of(rest, blanks);
  if (!literal(rest, token)) return false;
  run_of(rest, blanks);
  text = rest;
  return true;
}

/// `0x` and digits.
inline std::optional<u64> hex(std::string_view& text) {
  std::string_view rest = text;
  const std::optional<u64> value = literal(rest, "0x") ? parse_hex(run_of(rest, hex_digits)) : std::nullopt;
  if (value) text = rest;
  return value;
}

/// Digits with no `0x`, at least `fewest` of them.
inline std::optional<u64> bare_hex(std::string_view& text, size_t fewest = 1) {
  std::string_view rest = text;
  const std::string_view digits = run_of(rest, hex_digits);
  const std::optional<u64> value = digits.size() >= fewest ? parse_hex(digits) : std::nullopt;
  if (value) text = rest;
  return value;
}

/// Whether there were any blanks.
inline bool gap(std::string_view& text) { return !run_of(text, blanks).empty(); }

/// Any blanks, and then all up to the next.
inline std::string_view word(std::string_view& text) {
  gap(text);
  const std::string_view found(text.begin(), std::ranges::find_first_of(text, blanks));
  text.remove_prefix(found.size());
  return found;
}

/// All up to the first `token`, and that too.
inline bool past(std::string_view& text, std::string_view token) {
  const size_t start = text.find(token);
  if (start != std::string_view::npos) text.remove_prefix(start + token.size());
  return start != std::string_view::npos;
}

/// As word(), from the end of the text.
inline std::string_view last_word(std::string_view& text) {
  text = text.substr(0, text.find_last_not_of(blanks) + 1);
  const std::string_view found = text.substr(text.find_last_of(blanks) + 1);
  text.remove_suffix(found.size());
  return found;
}

inline std::optional<u64> decimal(std::string_view& text) {
  std::string_view rest = text;
  const std::optional<u64> value = parse_decimal(run_of(rest, decimal_digits));
  if (value) text = rest;
  return value;
}

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

inline bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(text, part); });
}

/// As much of a line as a message shows.
inline std::string_view quote(std::string_view text) { return trim(text).substr(0, 200); }

/// All up to `#12 ` and a word that starts with `next`, which stays. A prefix may have a `#` and a number of its own.
inline std::optional<u64> frame_number(std::string_view& text, std::string_view next) {
  for (std::string_view rest = text; past(rest, "#");) {
    const std::optional<u64> number = decimal(rest);
    if (!number || !gap(rest) || !rest.starts_with(next)) continue;
    text = rest;
    return number;
  }
  return std::nullopt;
}

}  // namespace inspect::scan
