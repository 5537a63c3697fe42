// Firmware is linked for fixed addresses and lists several on a line, so its frames are described below that line.
#pragma once

#include <fmt/format.h>

#include "traces/log_context.h"

namespace inspect {

/// Adds a line for each function at the frame's run-time address, which starts with `label`.
inline void describe_firmware_frame(std::string_view label, FrameDescription frame, LogContext& log,
                                    std::vector<LogLine::Replacement>& lines) {
  const BareAddress bare{.address = *frame.runtime_address};
  ImageMap images;
  log.place({&bare, 1}, images);
  const ImageDescription* image = images.place(frame);
  if (image == nullptr) frame.base = FrameDescription::Base::unknown;
  const Result result = log.name(image != nullptr ? *image : ImageDescription(), frame);
  for (const ResultFrame& named : result.frames) {
    lines.push_back({fmt::format("    {} {:#010x} in {}", label, bare.address, describe(result, named)),
                     excerpt_of(result, named)});
  }
}

}  // namespace inspect
