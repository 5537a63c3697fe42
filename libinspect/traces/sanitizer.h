// Frames that a sanitizer printed with no symbolizer: `#0 0x55f6bda5a81b  (/path/prog+0x11581b) (BuildId: dbcd…)`.
// The offset is a file address, and the sanitizer has already stepped back from a return address.
#pragma once

#include "traces/frames.h"
#include "traces/log_line.h"

namespace inspect {

/// Returns false, and appends nothing, if the line holds no such frame.
bool rewrite_sanitizer_line(const LogLine& line, FrameNamer& namer, std::string& out);

}  // namespace inspect
