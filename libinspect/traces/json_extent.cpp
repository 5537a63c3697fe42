#include "traces/json_extent.h"

#include <utility>

namespace inspect {

std::string_view JsonExtent::add(std::string_view text) {
  constexpr size_t deepest = 64;
  for (; !text.empty() && !is_complete() && !is_too_deep_; text.remove_prefix(1)) {
    const char character = text[0];
    text_ += character;
    if (is_in_string_) {
      if (std::exchange(is_escaped_, false)) continue;
      is_escaped_ = character == '\\';
      is_in_string_ = character != '"';
    } else if (character == '"') {
      is_in_string_ = true;
    } else if (character == '{' || character == '[') {
      open_ += character == '{' ? '}' : ']';
      is_too_deep_ = open_.size() > deepest;
    } else if (character == ',' || character == '}' || character == ']') {
      if (character != ',' && !open_.empty()) open_.pop_back();
      whole_size_ = text_.size() - (character == ',' ? 1 : 0);
      whole_open_ = open_;
    }
  }
  return text;
}

std::string JsonExtent::closed_text() const {
  return text_.substr(0, whole_size_).append(whole_open_.rbegin(), whole_open_.rend());
}

}  // namespace inspect
