// The lines of a log that are not JSON. Each is offered to the formats whose marks it holds.
#pragma once

#include "traces/mark_finder.h"
#include "traces/trace_format.h"
#include "traces/unknown_frames.h"

namespace inspect {

class TextLog {
 public:
  /// See LogContext.
  TextLog(ProcessState& process, const LogOptions& options);

  void add(const LogLine& line, std::string& out);

  /// Gives up waiting for the rest of a report.
  void release(std::string& out);

  LogContext& context() { return context_; }
  const LogContext& context() const { return context_; }

  /// Lines that looked like frames, and that no format read.
  const UnknownFrames& unknown_frames() const { return unknown_frames_; }

 private:
  LogContext context_;
  std::vector<std::unique_ptr<TraceFormat>> formats_;
  /// A format's bit is its index.
  MarkFinder marks_;
  UnknownFrames unknown_frames_;
};

}  // namespace inspect
