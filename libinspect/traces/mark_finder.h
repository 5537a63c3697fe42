// Finds which of many short strings a line holds, in one pass, so that a log takes no longer as formats are added.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "support/bytes.h"

namespace inspect {

class MarkFinder {
 public:
  /// `mark` has at least two characters and must outlive the finder. `owners` is any set of bits.
  void add(std::string_view mark, u32 owners) {
    u16& first = by_pair_[pair_at(mark, 0)];
    marks_.push_back({mark, owners, first});
    first = static_cast<u16>(marks_.size());
  }

  /// The owners of all the marks in `text`.
  u32 find(std::string_view text) const {
    u32 owners = 0;
    for (size_t offset = 0; offset + 1 < text.size(); ++offset) {
      for (u16 number = by_pair_[pair_at(text, offset)]; number != 0; number = marks_[number - 1].next) {
        const Mark& mark = marks_[number - 1];
        const size_t last = offset + mark.text.size() - 1;
        if (last < text.size() && text[last] == mark.text.back() && text.substr(offset).starts_with(mark.text))
          owners |= mark.owners;
      }
    }
    return owners;
  }

 private:
  struct Mark {
    std::string_view text;
    u32 owners = 0;
    /// The next that starts with the same two characters. Marks are numbered from 1.
    u16 next = 0;
  };

  static u16 pair_at(std::string_view text, size_t offset) {
    return static_cast<u16>(static_cast<u8>(text[offset]) | static_cast<u8>(text[offset + 1]) << 8);
  }

  std::vector<Mark> marks_;
  std::array<u16, 1 << 16> by_pair_{};
};

}  // namespace inspect
