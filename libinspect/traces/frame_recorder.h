#pragma once

#include "traces/frames.h"

namespace inspect {

/// Passes questions on, and writes each with its answer as a line of JSON: a text log's `--json`.
class FrameRecorder final : public FrameNamer {
 public:
  explicit FrameRecorder(FrameNamer& namer) : namer_(namer) {}

  Naming name(const ImageDescription& image, const LoggedFrame& frame) override;
  void place(std::span<const BareAddress> addresses, ImageMap& images) override { namer_.place(addresses, images); }

  /// Moves the lines so far to the end of `out`.
  void drain(std::string& out);

 private:
  FrameNamer& namer_;
  std::string lines_;
};

}  // namespace inspect
