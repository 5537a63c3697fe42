// What the formats of one text log share: the maps of images, and the output. Most lines are written at once. A frame
// whose image is listed later is deferred, and all after it is held so that the order stays.
#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <utility>

#include "images/image_map.h"
#include "images/process_state.h"
#include "inspect/log.h"
#include "traces/frame_text.h"
#include "traces/report_outline.h"

namespace inspect {

/// A writer may stall in mid-report, as over a network; but one that has stopped must not keep its text from the user.
inline constexpr std::chrono::milliseconds report_timeout{3000};

/// Nothing marks the end of a trace or of a list of images, so a pause this long stands for it.
inline constexpr std::chrono::milliseconds pause_timeout{500};

/// The most text that is held for one report.
inline constexpr size_t longest_report = size_t{64} << 20;

class LogContext {
 public:
  /// Writes a deferred line. Views of the line's text stay valid until it has run.
  using Writer = std::function<void(const LogLine& line, std::string& out)>;

  /// Both must outlive the context. If the options ask for JSON, the output is a line of it for each frame that is
  /// named, and none of the log's text.
  LogContext(ProcessState& process, const LogOptions& options);

  Result name(const ImageDescription& image, const FrameDescription& frame);

  /// Adds to `images` those that the user's files show to lie under these addresses.
  void place(std::span<const BareAddress> addresses, ImageMap& images) {
    process_.place(addresses, options_.load_address, images);
  }

  const std::vector<BinaryPtr>& named_files() const { return process_.places().named; }
  ReportOutline& outline() { return outline_; }

  /// Whether the caller wants each frame's thread and number.
  bool wants_positions() const { return options_.json || options_.on_frame; }

  bool writes_json() const { return options_.json; }
  bool has_listener() const { return options_.on_frame != nullptr; }

  /// Whether any frame has been read, even one that needed nothing.
  bool has_frames() const { return has_frames_; }

  /// The JSON of the frames that have been named since the last line was written.
  std::string take_json() { return std::exchange(json_, {}); }

  /// From the report that is held, and forgotten when that is released.
  ImageMap& report_images() { return report_images_; }
  /// From the JSON header that a `.crash` file has above its text, and forgotten likewise.
  ImageDescription& main_image() { return main_image_; }
  /// From memory maps, which may come before a trace or after it.
  ImageMap& process_images() { return process_images_; }

  /// Counts the lines that are not blank, since pasting may put a blank one after each.
  u64 line_number() const { return line_number_; }
  /// Changes with each release, so that a format can tell that its report is over.
  u64 report_number() const { return report_number_; }
  bool is_holding() const { return !held_.empty(); }
  bool has_read_images() const { return has_read_images_; }

  /// Where the line that is being read is written.
  std::string& out() { return line_out_; }

  /// Writes the line that is being read as it is. Returns true, for TraceFormat::read() to pass on.
  bool keep_line() {
    line_out_ += current_->raw;
    return true;
  }

  /// As keep_line(), for a frame that has its name and line already.
  bool keep_frame(std::optional<u64> number, std::string_view name);
  /// Tells the caller of such a frame, while a held line or a JSON report is being written.
  void pass_frame(std::optional<u64> number, std::string_view name, std::string_view image = {});

  /// Holds the line that is being read. A frame that follows a list of images starts another report.
  void defer(Writer writer, std::chrono::milliseconds timeout = report_timeout);

  /// As defer(), for a frame that its writer will pass to name_address().
  void defer_bare(const BareAddress& address, Writer writer);

  /// The line belongs to the report that is held, so the rest is still worth waiting for.
  void note_report_line();
  void note_image_row();

  /// Names a frame by its run-time address, wherever a map or the user's files place it.
  Result name_address(FrameDescription frame, std::string_view path);

  /// Whether the two addresses are known to lie in one image.
  bool is_same_image(u64 one, u64 other) const;

  /// Writes all that is held.
  void release();

  /// How much longer the rest of a report is worth waiting for. Nothing if no text is held.
  std::optional<std::chrono::milliseconds> hold_timeout() const;

  // TextLog passes each line through these.

  /// A line that no format is shown.
  void copy(const LogLine& line);
  const LogLine& begin_line(std::string_view raw);
  void end_line();
  /// Moves the finished output to the end of `out`.
  void drain(std::string& out);

 private:
  struct OwnedLine {
    std::string raw;
    std::optional<LogLine> line;
  };

  struct Held {
    std::unique_ptr<OwnedLine> line;
    Writer writer;
    u64 line_number = 0;
    /// As it was when the line was read.
    ReportOutline outline;
    /// The finished output of the lines between this and the next.
    std::string following;
  };

  void write_json(const ImageDescription& image, const FrameDescription& frame, const Result& result);
  void emit(std::string_view text);
  void count_held(size_t bytes);
  void place_bare_addresses();
  const ImageMap::Mapping* mapping_at(u64 address) const;

  ProcessState& process_;
  const LogOptions& options_;
  LookupOptions lookup_;
  std::string json_;
  ReportOutline outline_;
  /// The line whose frames are being named.
  u64 frame_line_ = 0;
  bool has_frames_ = false;
  ImageMap report_images_;
  ImageDescription main_image_;
  ImageMap process_images_;
  u64 line_number_ = 0;
  u64 report_number_ = 0;

  std::unique_ptr<OwnedLine> current_;
  std::string line_out_;
  std::string finished_;

  std::deque<Held> held_;
  std::vector<BareAddress> bare_addresses_;
  size_t held_bytes_ = 0;
  bool has_read_images_ = false;
  u64 last_report_line_ = 0;
  std::chrono::milliseconds timeout_{};
  std::chrono::steady_clock::time_point last_report_time_;
};

}  // namespace inspect
