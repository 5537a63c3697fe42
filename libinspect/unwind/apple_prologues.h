// A compact encoding describes a function's body. For a thread that stopped before the frame was built, or after it
// was taken down, the few instructions that Apple's compilers use there say how far it had got.
#pragma once

#include "unwind/source.h"

namespace inspect::unwind {

struct AppleCode {
  /// From the function's start to `offset`. Absent if that start is not known.
  std::optional<Bytes> before;
  Bytes after;
  u64 offset = 0;
  bool has_frame_pointer = false;
};

/// Each gives nothing within the function's body.
std::optional<FrameRule> read_apple_x64_edge(const Processor& processor, const AppleCode& code,
                                             const std::function<bool(u64 target)>& leaves_function);
std::optional<FrameRule> read_apple_arm64_edge(const Processor& processor, const AppleCode& code);

}  // namespace inspect::unwind
