// Text from a binary or a log is untrusted. These keep it text in a terminal, in JSON and in a shell command.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/bytes.h"

namespace inspect {

/// Appends `text` with control characters and invalid UTF-8 spelt as `\xNN`.
void append_printable(std::string& out, std::string_view text);
std::string printable(std::string_view text);

/// Whether `text` is all printable ASCII. If so it has been copied to `place`, which has room for it.
bool copy_if_plain(std::string_view text, char* place);

/// Appends `text` as a quoted JSON string, with U+FFFD for each byte of invalid UTF-8.
void append_json_string(std::string& out, std::string_view text);

/// `word` as one argument of a command for a POSIX shell.
std::string posix_quote(std::string_view word);

/// `word` as one argument of a command that is suggested to the user, for this system's shell.
std::string shell_quote(std::string_view word);

void append_decimal(std::string& out, u64 value);

/// Appends `0x` and lower-case digits.
void append_hex(std::string& out, u64 value);

/// Two lower-case digits for each byte.
std::string hex_digits(Bytes bytes);

/// All of `text` as a number, or nothing. Hex may start with `0x`.
std::optional<u64> parse_hex(std::string_view text);
std::optional<u64> parse_decimal(std::string_view text);

constexpr std::string_view trim(std::string_view text) {
  const auto is_space = [](char character) { return character == ' ' || (character >= '\t' && character <= '\r'); };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

constexpr std::string_view without_bom(std::string_view text) {
  return text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text;
}

std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);

/// `old_text` is not empty.
void replace_everywhere(std::string& text, std::string_view old_text, std::string_view new_text);

/// "1 object", "2 objects".
std::string count_of(u64 count, std::string_view noun);

/// The elements of `parts`, which are strings, with `separator` between them.
template <typename Parts>
std::string join(const Parts& parts, std::string_view separator) {
  std::string joined;
  bool is_first = true;
  for (const auto& part : parts) {
    if (!is_first) joined += separator;
    joined += part;
    is_first = false;
  }
  return joined;
}

}  // namespace inspect
