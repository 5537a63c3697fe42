// A logger that keeps one record to a line quotes its message and escapes the line breaks. A form or a chat may drop
// them.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace inspect {

/// A part of a line that holds lines of its own.
struct EmbeddedLog {
  std::string_view part;
  /// With plain line endings.
  std::string lines;
  /// What stands for a line ending. Empty if the part is a JSON string.
  std::string_view separator;

  /// `rewritten` lines, in the form of `part`.
  std::string encode(std::string_view rewritten) const;
};

/// The message of a JSON record, such as Docker and journalctl write, if that is one line.
std::optional<EmbeddedLog> message_of_record(std::string_view text);

/// Those of several lines that may hold frames, in order. With `has_several_frames` a string of one line counts too, as
/// in a JSON array.
std::vector<EmbeddedLog> embedded_logs_in(std::string_view text, bool has_several_frames);

/// The line cut so that no piece has two frames. Empty unless it surely holds several.
std::vector<std::string_view> split_between_frames(std::string_view text);

/// Whether the line has more offsets from a name than any format puts in one frame.
bool has_offsets_of_several_frames(std::string_view text);

}  // namespace inspect
