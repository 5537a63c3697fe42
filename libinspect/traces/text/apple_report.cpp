#include "traces/text/apple_report.h"

#include "base/arch.h"
#include "support/path.h"
#include "traces/scan.h"
#include "traces/trace_format.h"

namespace inspect {
namespace apple {
namespace {

/// A reporter inside an arm64e process may leave the signature in a return address.
u64 without_signature(u64 address, const ImageMap& images) {
  if (images.at(address) != nullptr) return address;
  const Arch arm64e("arm64e");
  constexpr unsigned widest_address = 47;
  if (address >> widest_address == 0) return address;
  for (const auto& [start, mapping] : images.mappings()) {
    const u64 plain = arm64e.without_tag_and_signature(address, mapping.range);
    if (mapping.range.contains(plain)) return plain;
  }
  return address;
}

Result name_frame(const FrameLine& line, bool is_return_address, const ImageMap& images,
                  const ImageDescription& main_image, LogContext& log, std::string_view& reported_name) {
  const u64 address = without_signature(line.address, images);
  FrameDescription frame{.base = FrameDescription::Base::image_offset,
                         .runtime_address = address,
                         .site = site_of_frame(is_return_address),
                         .name = line.name,
                         .number = line.index};
  const ImageMap::Mapping* row = images.at(address);
  // The line's load address is 0 if its writer found no image.
  const u64 load_address = line.load_address.value_or(0);
  if (row != nullptr && (load_address == 0 || load_address == row->range.begin)) {
    frame.value = address - row->range.begin;
    // The first column may be a bundle's identifier, where the offset counts from its executable.
    if (line.name == base_name(row->image->path)) frame.name = {};
    Result result = log.name(*row->image, frame);
    if (frame.has_name()) reported_name = keep_reported_name(result, line.name, line.offset);
    return result;
  }

  // With no row, the frame's own `0xLOAD + offset`, `Image + offset` or `symbol + offset` still places it.
  frame.value = line.load_address ? address - load_address : line.offset.value_or(0);
  if (!frame.name.empty() && !line.load_address) {
    frame.base = FrameDescription::Base::symbol;
    frame.symbol = line.name;
    frame.check = CodeCheck::strict;
  }
  if (main_image.identity && line.image == main_image.path) return log.name(main_image, frame);
  return log.name({.path = std::string(line.image),
                   .why_unidentified = "the report has no row for it under Binary Images, so its UUID is unknown"},
                  frame);
}

/// The list stays, and the frames that can be named follow it.
void append_address_list(std::string& out, const LogLine& line, LogContext& log) {
  std::string_view list;
  const std::vector<u64> addresses = parse_address_list(line.text(), list);
  std::vector<LogLine::Replacement> lines{{std::string(list)}};
  for (size_t index = 0; index < addresses.size(); ++index) {
    const ImageMap::Mapping* row = log.report_images().at(without_signature(addresses[index], log.report_images()));
    const std::string_view image = row != nullptr ? base_name(row->image->path) : "";
    std::string_view reported_name;
    const Result result = name_frame({.index = index, .image = image, .address = addresses[index]}, true,
                                     log.report_images(), {}, log, reported_name);
    for (const ResultFrame& frame : result.frames) {
      lines.push_back(
          {frame_columns(index, image, addresses[index]) + describe_frame(result, frame), excerpt_of(result, frame)});
    }
  }
  line.append_each(out, list, lines);
}

/// A report lists its images last, so its frames are deferred.
class ReportFormat final : public TraceFormat {
 public:
  std::vector<std::string_view> marks() const override {
    return {"0x", "Thread ", " Backtrace", "call stack:", "Process:", "Incident Identifier:"};
  }

  bool read(const LogLine& line, LogContext& log) override {
    if (report_ != log.report_number()) has_thread_frames_ = false;
    if (std::optional<ImageRow> row = log.is_holding() ? parse_image_row(line.text()) : std::nullopt) {
      log.report_images().add(row->range, std::move(row->image));
      log.note_image_row();
      return log.keep_line();
    }
    if (read_frames(line, log)) {
      report_ = log.report_number();
      has_thread_frames_ |= heading_ != Heading::backtrace;
      return true;
    }
    const Heading heading = parse_heading(line.text());
    if (heading == Heading::none) return false;
    // A report that is cut off must not borrow the images of the next.
    const bool starts_report = heading == Heading::process || (heading == Heading::first_thread && has_thread_frames_);
    if (starts_report || log.has_read_images()) log.release();
    heading_ = heading;
    log.note_report_line();
    return false;
  }

 private:
  bool read_frames(const LogLine& line, LogContext& log) const {
    const bool is_backtrace = heading_ == Heading::backtrace;
    if (const std::optional<FrameLine> frame = parse_frame_line(line.text())) {
      log.defer([&log, frame, is_backtrace](const LogLine& held, std::string& out) {
        append_frame_line(out, held, *frame, frame->index > 0 || is_backtrace, log.report_images(), log.main_image(),
                          log);
      });
      return true;
    }
    std::string_view list;
    if (!is_backtrace || parse_address_list(line.text(), list).empty()) return false;
    log.defer([&log](const LogLine& held, std::string& out) { append_address_list(out, held, log); });
    return true;
  }

  Heading heading_ = Heading::none;
  u64 report_ = 0;
  bool has_thread_frames_ = false;
};

}  // namespace

void append_frame_line(std::string& out, const LogLine& line, const FrameLine& frame, bool is_return_address,
                       const ImageMap& images, const ImageDescription& main_image, LogContext& log) {
  if (frame.has_line)
    log.pass_frame(frame.index, frame.name.empty() ? frame.rest.substr(0, frame.rest.rfind(" (")) : frame.name,
                   frame.image);
  std::string_view reported_name;
  const Result result =
      frame.has_line ? Result() : name_frame(frame, is_return_address, images, main_image, log, reported_name);
  line.append_each(out, frame.rest, each_frame(result, [&](const ResultFrame& named) {
                     return describe_frame(result, named, reported_name);
                   }));
}

}  // namespace apple

std::unique_ptr<TraceFormat> make_apple_report_format() { return std::make_unique<apple::ReportFormat>(); }

}  // namespace inspect
