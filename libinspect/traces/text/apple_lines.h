// The lines of an Apple text crash report. Each may follow a prefix, such as a timestamp.
#pragma once

#include "base/address.h"
#include "locate/image_description.h"
#include "traces/frame_text.h"

namespace inspect::apple {

/// `2   My App   0x1022364bc 0x102230000 + 25788`. The views are pieces of the line.
struct FrameLine {
  u64 index = 0;
  std::string_view image;
  u64 address = 0;
  /// All after the address: `0xLOAD + 25788`, `My App + 25788` or `symbol + 12`.
  std::string_view rest;
  std::optional<u64> load_address;
  /// The function that the report names, and the offset after it or after the image.
  std::string_view name;
  std::optional<u64> offset;
  bool has_line = false;
};

/// `0x102230000 - 0x102237fff My App arm64 <82d13d98…> /path/My App`.
struct ImageRow {
  AddressRange range;
  ImageDescription image;
};

enum class Heading {
  none,
  /// Starts a report.
  process,
  /// Its frames start with the instruction that was running.
  thread,
  first_thread,
  /// Its frames were saved by a call, so the first is a return address too.
  backtrace,
};

std::optional<FrameLine> parse_frame_line(std::string_view text);
std::optional<ImageRow> parse_image_row(std::string_view text);
Heading parse_heading(std::string_view text);

/// iOS gives its Last Exception Backtrace as `(0x18d0ed5f0 0x18ce0fbcc …)`. Sets `list` to that piece of the line.
std::vector<u64> parse_address_list(std::string_view text, std::string_view& list);

/// A report that was named on the device has Swift's and Objective-C's names in full. So its own name stays, unless
/// its offset shows that it is only that of the nearest symbol which was not stripped. It is then returned.
std::string_view keep_reported_name(Result& result, std::string_view name, std::optional<u64> offset);

/// As Apple's tools write it: `greet + 20 (hello.c:4)`.
std::string describe_frame(const Result& result, const ResultFrame& frame, std::string_view reported_name = {});

/// The columns before a frame's description.
std::string frame_columns(u64 index, std::string_view image, u64 address);

}  // namespace inspect::apple
