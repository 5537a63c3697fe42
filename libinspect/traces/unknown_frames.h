// A trace in a layout that no format reads must not pass for a log with no frames. An address alone is no sign, since
// logs are full of pointers, so a line counts only beside a frame number, a heading, a module or others like it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "inspect/error.h"
#include "support/bytes.h"

namespace inspect {

class UnknownFrames {
 public:
  /// As TraceFormat::marks().
  static std::vector<std::string_view> marks();

  /// Takes a line that no format read.
  void examine(std::string_view text, u64 line_number);

  /// A format has read a line, so the heading above it is accounted for.
  void note_known_line() { heading_line_.reset(); }

  /// How many frames had their names and lines, in a layout that no format reads.
  u64 whole_frames() const { return whole_frames_; }

  /// How many lines looked like frames, and the first of them. Empty if none did.
  Reason reason() const;

  /// The first line that has only some of the marks of a frame. Empty if there was none.
  Reason hint() const;

 private:
  void count(std::string_view text, u64 lines);

  std::optional<u64> heading_line_;

  /// Lines in a row that have an address each, while nothing shows yet that they are frames.
  struct Run {
    std::string first;
    u64 last_line = 0;
    u64 length = 0;
    std::optional<u64> last_number;
    bool is_trace = false;
  };
  Run run_;

  u64 whole_frames_ = 0;
  u64 count_ = 0;
  std::string first_;
  std::string hint_;
};

}  // namespace inspect
