#pragma once

#include <string>
#include <string_view>

namespace inspect {

/// Gathers one JSON object from lines, by counting brackets. It checks nothing else.
class JsonExtent {
 public:
  /// Returns what follows the object in `text`.
  std::string_view add(std::string_view text);

  bool is_empty() const { return text_.empty(); }
  bool is_complete() const { return !text_.empty() && open_.empty(); }

  /// nlohmann copies and prints by recursion, so deep nesting must not reach it.
  bool is_too_deep() const { return is_too_deep_; }

  /// The object; if it was cut off, its whole members, closed.
  std::string closed_text() const;

 private:
  std::string text_;
  /// The closing bracket of each open one.
  std::string open_;
  bool is_in_string_ = false;
  bool is_escaped_ = false;
  bool is_too_deep_ = false;
  /// The last place where a value had just ended, and what was open there.
  size_t whole_size_ = 0;
  std::string whole_open_;
};

}  // namespace inspect
