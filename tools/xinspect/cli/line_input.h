#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "support/text_input.h"

namespace xinspect {

/// Hands out all the lines that have arrived. A file comes in large batches, and a client that sends one request and
/// waits gets its reply, because the output is flushed before each wait. The input may be compressed, or be UTF-16.
class LineInput {
 public:
  /// Reads standard input by default. The caller keeps the descriptor open.
  explicit LineInput(int descriptor = 0) : input_(descriptor) {}
  /// The bytes must outlive this.
  explicit LineInput(inspect::Bytes bytes) : input_(bytes) {}

  /// Returns false at the end. Each line keeps its "\n" if it had one, and lasts until the next call.
  /// A line over the length limit comes in pieces, of which only the last ends with "\n".
  bool next_batch(std::vector<std::string_view>& lines);

  /// As next_batch(), for requests: lines are trimmed, and lose a BOM. An overlong one becomes a note that says so.
  bool next_requests(std::vector<std::string_view>& lines);

  /// Whether more has arrived, after waiting up to `milliseconds` for it.
  bool is_ready(int milliseconds) const { return input_.is_ready(milliseconds); }

 private:
  bool fill();
  void linger() const;

  inspect::TextInput input_;
  /// Not a string, which would touch each page of it before any input has.
  std::unique_ptr<char[]> buffer_;
  size_t capacity_ = 0;
  size_t filled_ = 0;
  size_t consumed_ = 0;
  bool had_lines_ = false;
  bool is_finished_ = false;
  bool is_inside_line_ = false;
};

}  // namespace xinspect
