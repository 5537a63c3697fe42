// The lines of a log that are not JSON. Each is offered to the formats whose marks it holds.
#pragma once

#include "traces/crash_evidence.h"
#include "traces/mark_finder.h"
#include "traces/trace_format.h"
#include "traces/unknown_frames.h"

namespace inspect {

class TextLog {
 public:
  using MakeFormat = std::unique_ptr<TraceFormat> (*)();

  /// Where two could read a line, the one with the stricter grammar comes first.
  static std::span<const MakeFormat> all_formats();

  /// See LogContext.
  TextLog(ProcessState& process, const LogOptions& options, std::span<const MakeFormat> formats = all_formats());

  void add(const LogLine& line, std::string& out);

  /// Gives up waiting for the rest of a report.
  void release(std::string& out);

  LogContext& context() { return context_; }
  const LogContext& context() const { return context_; }

  /// Lines that looked like frames and that no format read; or, if no frame was read, any sign of a crash.
  Reason why_unread() const;

 private:
  /// Returns false, and does nothing, unless the line holds several.
  bool add_joined_lines(const LogLine& line, std::string& out);
  void examine_unread(std::string_view text);
  void note_lost_frames(std::string_view why, std::string_view text);

  LogContext context_;
  std::vector<std::unique_ptr<TraceFormat>> formats_;
  /// A format's bit is its index.
  MarkFinder marks_;
  UnknownFrames unknown_frames_;
  CrashEvidence evidence_;
  /// The first line whose frames are known to have been passed over.
  Reason lost_frames_;
  /// How many joined lines hold the one that is being read.
  unsigned depth_ = 0;
};

}  // namespace inspect
