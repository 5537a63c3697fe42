// A named frame as it is written into a log.
#pragma once

#include "inspect/session.h"
#include "support/result_text.h"
#include "traces/log_line.h"

namespace inspect {

/// What follows a frame's text: that it is inlined or doubtful, or which functions share its code.
std::string remark_on(const Result& result, const ResultFrame& frame);

/// "function file:line:column", or "function+0x1c" with no line; then the remark.
std::string describe(const Result& result, const ResultFrame& frame);

/// The function in what describe() or another symbolizer wrote.
std::string_view without_place(std::string_view description);

/// The lines of source text to show below the frame, if any.
std::string excerpt_of(const Result& result, const ResultFrame& frame);

/// `render(frame)` for each frame, with its source text.
template <typename Render>
std::vector<LogLine::Replacement> each_frame(const Result& result, const Render& render) {
  std::vector<LogLine::Replacement> texts;
  texts.reserve(result.frames.size());
  for (const ResultFrame& frame : result.frames) texts.push_back({render(frame), excerpt_of(result, frame)});
  return texts;
}

/// Appends the line once for each frame, which is described in place of `placeholder`, a piece of the line such as
/// `??`. If that is empty, " in " and the description end the line.
void append_described(std::string& out, const LogLine& line, std::string_view placeholder, const Result& result);

}  // namespace inspect
