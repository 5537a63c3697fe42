// Where each frame stands in its report: the crash that it belongs to, its thread and its number. Writers lay their
// frames out in many ways and word their headings in few, so the headings are read here for all formats.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "inspect/log.h"
#include "support/bytes.h"

namespace inspect {

/// What a line says of a process's death: a signal's name, or the writer's own word for the fault. Empty for a death
/// of no stated cause, and nothing for any other line.
std::optional<std::string> crash_sign_in(std::string_view text);

class ReportOutline {
 public:
  /// As TraceFormat::marks().
  static std::vector<std::string_view> crash_marks();
  static std::vector<std::string_view> thread_marks();

  /// These take a line before any format does.
  void note_crash(std::string cause);
  void note_thread_heading(std::string_view text);

  /// Another stack starts.
  void start_thread(std::string thread, bool is_crashed);

  /// A frame is on this line. With no number of its own, it follows the frame above or starts a stack.
  void note_frame(u64 line_number, std::optional<u64> number);

  /// Takes the headings that `later` has read. A held frame is named after later lines have been read.
  void follow(const ReportOutline& later);

  /// Whether a crash has been reported, and no frame has come since.
  bool awaits_frames() const { return has_crash_ && !crash_has_frames_; }

  /// That of the last frame.
  FramePosition& position() { return position_; }

 private:
  FramePosition position_;
  bool has_crash_ = false;
  bool crash_has_frames_ = false;
  u64 headings_ = 0;
  /// Nothing until the stack has a frame.
  std::optional<u64> last_frame_line_;
};

}  // namespace inspect
