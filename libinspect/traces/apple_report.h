// One Apple text crash report. It lists its images last, so it is read twice: to learn them, then to name frames.
#pragma once

#include <map>

#include "traces/apple_lines.h"
#include "traces/log_line.h"

namespace inspect::apple {

class Report {
 public:
  enum class Part { other, heading, frame, image };

  /// `heading` stands above the first frames.
  explicit Report(Heading heading = Heading::none) : rewriting_(heading) {}

  /// The first reading.
  Part learn(std::string_view text);
  void add_image(ImageRow row);

  /// From the JSON header of a `.crash` file: all that identifies the main image if the report is cut off.
  void set_main_image(LoggedImage image) { main_image_ = std::move(image); }

  bool has_images() const { return !images_.empty(); }

  /// Whether this line starts another report, and so cannot belong to the frames learnt so far.
  bool is_ended_by(std::string_view text) const;

  /// The second reading. Returns false, and appends nothing, if the line holds no frame.
  bool rewrite(const LogLine& line, FrameNamer& namer, std::string& out);

 private:
  const ImageRow* image_at(u64 address) const;
  Naming name(const FrameLine& frame, FrameNamer& namer) const;
  bool rewrite_address_list(const LogLine& line, FrameNamer& namer, std::string& out) const;

  /// By start address.
  std::map<u64, ImageRow> images_;
  LoggedImage main_image_;
  bool has_frames_ = false;
  bool has_thread_frames_ = false;
  Heading learning_ = Heading::none;
  Heading rewriting_;
};

}  // namespace inspect::apple
