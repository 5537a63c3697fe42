// Apple's text crash reports. Their backtraces are found inside `.ips` reports too.
#pragma once

#include "traces/log_context.h"
#include "traces/text/apple_lines.h"

namespace inspect::apple {

/// Appends the frame's line, named by `images`. `main_image` is from the JSON header of a `.crash` file, and is all
/// that identifies that image if the report is cut off.
void append_frame_line(std::string& out, const LogLine& line, const FrameLine& frame, bool is_return_address,
                       const ImageMap& images, const ImageDescription& main_image, LogContext& log);

}  // namespace inspect::apple
