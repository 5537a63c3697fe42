// A whole log, line by line: JSON reports are gathered and rewritten whole, and the rest goes to TextLog.
#pragma once

#include "support/error.h"
#include "traces/json/extent.h"
#include "traces/json/ips.h"
#include "traces/text_log.h"

namespace inspect {

class LogRewriter {
 public:
  /// As JSON, the output is one line for each `.ips` report and for each frame outside one, and no other text.
  LogRewriter(ProcessState& process, const LogOptions& options)
      : layout_(options.json ? ips::Layout::json : ips::Layout::text), text_(process, options) {}

  /// `raw` has its line ending, unless it is the last line or a piece of a long one.
  void add(std::string_view raw, std::string& out);

  /// Gives up waiting for the rest of a report. Call it at the end of the log too.
  void release(std::string& out);

  /// How much longer the rest of a report is worth waiting for. Nothing if no text is held.
  std::optional<std::chrono::milliseconds> hold_timeout() const;

  /// Places bare addresses, until the log's own memory maps say otherwise.
  void set_process_images(ImageMap images) { text_.context().process_images() = std::move(images); }

  /// Reports that were damaged, and lines that looked like frames and were not understood.
  std::vector<Reason> problems() const;

 private:
  /// An `.ips` report or a MetricKit payload, or what may yet turn out to be one.
  struct Gathering {
    std::string raw;
    /// Where each line ends in `raw`.
    std::vector<u32> line_ends;
    std::string header;
    /// How many words come before the JSON on each line.
    size_t prefix_words = 0;
    JsonExtent body;
    /// What shares a line with the start of the report, and with its end.
    std::string before;
    std::string after;
  };

  void add_line(std::string_view raw, std::string& out);
  bool starts_report(const LogLine& line);
  bool continues_report(const LogLine& line);
  void end_report(std::string& out);
  std::optional<std::string> rewrite_json(const Gathering& report);
  void note_problem(Reason problem);

  ips::Layout layout_;
  TextLog text_;
  std::optional<Gathering> gathering_;
  /// What followed a report on its line, if that may hold another.
  std::string unread_;
  bool is_inside_line_ = false;
  /// Console's "Translated Report" is followed by the same report as JSON, which need not be shown twice.
  bool follows_translation_ = false;
  std::vector<Reason> problems_;
};

}  // namespace inspect
