#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "traces/joined_lines.h"

namespace inspect {

/// One line of a log. Parsers see its bare text, and their changes go back among the bytes that they did not see.
class LogLine {
 public:
  enum class View {
    whole,
    /// If the line is a JSON record, text() is its message, and what is appended is such a record too.
    message,
  };

  /// `raw` must outlive the line.
  explicit LogLine(std::string_view raw, View view = View::whole);
  LogLine(const LogLine&) = delete;

  std::string_view raw() const { return raw_; }

  /// With no BOM, colour codes or line ending. No-break spaces, as web pages leave them, are spaces.
  std::string_view text() const { return text_; }

  /// Whether text() is only the message of a record.
  bool is_message() const { return message_.has_value(); }

  /// The empty piece of text() that follows its last word.
  std::string_view end() const { return text_.substr(text_.find_last_not_of(" \t") + 1, 0); }

  /// A frame's line is repeated for each inlined call, so a long line is only ever copied.
  bool may_hold_frame() const { return raw_.size() <= 16 << 10; }

  /// `part` is a piece of text().
  struct Change {
    std::string_view part;
    std::string replacement;
  };

  /// Appends the line with changes that are in order and do not overlap.
  void append_changed(std::string& out, std::span<const Change> changes) const;

  struct Replacement {
    std::string text;
    /// Whole lines to put below it.
    std::string below;
  };

  /// Appends the line once for each replacement of `part`; if there are none, as it was.
  void append_each(std::string& out, std::string_view part, const std::vector<Replacement>& replacements) const;

  /// Appends the line as it was, and each of `added` as a line below it.
  void append_above(std::string& out, const std::vector<Replacement>& added) const;

 private:
  size_t raw_offset(std::string_view::iterator place) const;
  void end_line(std::string& out, std::string_view below, bool is_last) const;
  void append_body(std::string& out, std::span<const Change> changes) const;
  /// Makes a record of the message that `out` has from `start`, if this line is one.
  void wrap(std::string& out, size_t start) const;

  std::string_view raw_;
  /// Between the BOM and the line ending.
  std::string_view content_;
  std::optional<EmbeddedLog> message_;
  /// The message without its line ending, or else the content.
  std::string_view body_;
  std::string_view text_;
  /// Filled only if the text differs from the body: the text, and where in the body each of its bytes is.
  std::string cleaned_;
  std::vector<size_t> offsets_;
};

}  // namespace inspect
