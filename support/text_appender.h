// Adds many short pieces to a string at once, since one append costs more than copying a name does.
#pragma once

#include <array>
#include <charconv>

#include "support/text.h"

namespace inspect {

/// The string has what was added only after flush().
class TextAppender {
 public:
  explicit TextAppender(std::string& out) : out_(out) {}
  TextAppender(const TextAppender&) = delete;
  TextAppender& operator=(const TextAppender&) = delete;

  /// For the program's own words.
  [[gnu::always_inline]] void add(std::string_view text) {
    if (text.size() > room()) [[unlikely]] {
      flush() += text;
      return;
    }
    std::memcpy(end_, text.data(), text.size());
    end_ += text.size();
  }

  /// As append_printable().
  void add_printable(std::string_view text) {
    if (text.size() <= room() && copy_if_plain(text, end_)) [[likely]] {
      end_ += text.size();
    } else {
      append_printable(flush(), text);
    }
  }

  void add_decimal(u32 value) {
    constexpr size_t most_digits = 10;
    if (room() < most_digits) flush();
    end_ = std::to_chars(end_, end_ + most_digits, value).ptr;
  }

  std::string& flush() {
    out_.append(pieces_.data(), pieces_.size() - room());
    end_ = pieces_.data();
    return out_;
  }

 private:
  size_t room() const { return static_cast<size_t>(pieces_.data() + pieces_.size() - end_); }

  std::string& out_;
  std::array<char, 2048> pieces_;
  char* end_ = pieces_.data();
};

}  // namespace inspect
