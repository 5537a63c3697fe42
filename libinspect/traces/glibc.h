// glibc's backtrace_symbols(): `./prog(+0x1190)[0x55e6…]`, `libc.so.6(abort+0xd3) [0x7f…]` or `./prog[0x401136]`.
// These are return addresses, and nothing identifies the build.
#pragma once

#include "traces/frames.h"
#include "traces/log_line.h"

namespace inspect {

class GlibcBacktraces {
 public:
  /// Returns false, and appends nothing, if the line holds no such frame.
  bool rewrite(const LogLine& line, FrameNamer& namer, std::string& out);

 private:
  bool follows_signal_return_ = false;
  bool follows_unknown_libc_ = false;
};

}  // namespace inspect
