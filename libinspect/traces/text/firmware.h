// Firmware is linked for fixed addresses and lists several on a line, so its frames are described below that line.
#pragma once

#include <fmt/format.h>

#include "traces/log_context.h"

namespace inspect {

/// Adds a line for each function at the frame's run-time address, which starts with `label`.
inline void describe_firmware_frame(std::string_view label, LoggedFrame frame, LogContext& log,
                                    std::vector<LogLine::Replacement>& lines) {
  const BareAddress bare{.address = *frame.runtime_address};
  ImageMap images;
  log.namer().place({&bare, 1}, images);
  const ImageDescription* image = images.place(frame);
  if (image == nullptr) frame.base = LoggedFrame::Base::unknown;
  const Naming naming = log.namer().name(image != nullptr ? *image : ImageDescription(), frame);
  for (const Frame& named : naming.frames) {
    lines.push_back({fmt::format("    {} {:#010x} in {}", label, bare.address, describe(naming, named)),
                     excerpt_of(naming, named)});
  }
}

}  // namespace inspect
