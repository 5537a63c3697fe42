// Addresses as people type and paste them: numbers, `name+0x1c`, and the forms of Linux, WinDbg and lldb.
#pragma once

#include <array>
#include <span>

#include "inspect/session.h"
#include "support/bytes.h"

namespace xinspect {

/// What the numbers on a command line or its input mean.
struct AddressKind {
  std::optional<inspect::u64> load_address;
  std::optional<inspect::u64> slide;
  bool is_image_offset = false;
  std::string section;
};

std::optional<inspect::u64> parse_any_address(std::string_view text);

/// Only `0x` and up to 16 digits, as programs write an address. It is inline, and has no branch on a digit, because a
/// batch is read on one thread.
[[gnu::always_inline]] inline std::optional<inspect::u64> parse_plain_address(std::string_view text) {
  static constexpr inspect::u8 not_a_digit = 16;
  static constexpr auto values = [] {
    std::array<inspect::u8, 256> table{};
    table.fill(not_a_digit);
    for (inspect::u8 value = 0; value < 16; ++value) table[static_cast<inspect::u8>("0123456789abcdef"[value])] = value;
    return table;
  }();
  if (!text.starts_with("0x") || text.size() == 2 || text.size() > 18) return std::nullopt;
  inspect::u64 address = 0;
  unsigned seen = 0;
  text.remove_prefix(2);
  for (const char digit : text) {
    const unsigned value = values[static_cast<inspect::u8>(digit)];
    address = address << 4 | value;
    seen |= value;
  }
  return seen < not_a_digit ? std::optional(address) : std::nullopt;
}

/// Hex with or without `0x`. It may have WinDbg's backtick between its halves, brackets round it and a comma after it.
[[gnu::always_inline]] inline std::optional<inspect::u64> parse_address(std::string_view text) {
  if (const auto address = parse_plain_address(text)) return address;
  return parse_any_address(text);
}

/// Each address and each `name+offset` of a line that is a list of them. Any other line is one request, since a name
/// may hold spaces and commas. The result is `lines` itself if that is the same, and otherwise lies in `storage`.
std::span<const std::string_view> split_requests(std::span<const std::string_view> lines,
                                                 std::vector<std::string_view>& storage);

class RequestReader {
 public:
  RequestReader(inspect::Image image, AddressKind kind, inspect::Role role);

  inspect::Address number(inspect::u64 value) const;

  /// Reads `name`, `name+0x1c`, `name+0x1c/0x80 [module]`, `module!name+0x1c` or `module+0x11d6`. The result borrows
  /// from `request`. Throws an Error that can stand as the request's reason.
  inspect::Address named(std::string_view request) const;

 private:
  void require_module(std::string_view name, std::string_view build_id) const;
  inspect::Address in_module(inspect::u64 offset) const;

  inspect::Image image_;
  AddressKind kind_;
  inspect::Role role_;
};

}  // namespace xinspect
