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

/// Appends `text` as a quoted JSON string, with U+FFFD for each byte of invalid UTF-8.
void append_json_string(std::string& out, std::string_view text);

/// `word` as one argument of a suggested shell command.
std::string shell_quote(std::string_view word);

void append_decimal(std::string& out, u64 value);

/// Appends `0x` and lower-case digits.
void append_hex(std::string& out, u64 value);

/// Two lower-case digits for each byte.
std::string hex_digits(Bytes bytes);

/// All of `text` as a number, or nothing. Hex may start with `0x`.
std::optional<u64> parse_hex(std::string_view text);
std::optional<u64> parse_decimal(std::string_view text);

std::string_view trim(std::string_view text);
std::string_view without_bom(std::string_view text);
std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);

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
