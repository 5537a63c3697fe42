// Logs and crash reports. Frames get made-up names, so no file is touched.

#include <cstdlib>

#include "traces/image_map.h"
#include "traces/log_rewriter.h"
#include "traces/scan.h"

namespace {

using namespace inspect;

/// Gives each frame none, one or two frames by its address.
class AnyNamer final : public FrameNamer {
 public:
  Naming name(const ImageDescription& /*image*/, const LoggedFrame& frame) override {
    Naming naming{.offset = frame.value, .is_signal_return = frame.value % 7 == 0};
    naming.frames.resize(frame.value % 3,
                         {.function = "f\033\xff", .file = frame.value % 5 == 0 ? "" : "/a.c", .line = 1});
    return naming;
  }

  /// Puts an image under every other bare address.
  void place(std::span<const BareAddress> addresses, ImageMap& images) override {
    for (const BareAddress& bare : addresses) {
      if (bare.address % 2 == 0) images.add({bare.address, bare.address + 1}, ImageDescription{"placed"});
    }
  }
};

class NoNamer final : public FrameNamer {
 public:
  Naming name(const ImageDescription& /*image*/, const LoggedFrame& /*frame*/) override { return {}; }
};

std::string rewritten(std::string_view log, FrameNamer&& namer, ips::Layout layout) {
  LogRewriter rewriter(namer, layout);
  std::string out;
  while (!log.empty()) rewriter.add(scan::line(log), out);
  rewriter.release(out);
  return out;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const u8* data, size_t size) {
  const std::string_view log = as_text({data, size});
  rewritten(log, AnyNamer(), ips::Layout::text);
  rewritten(log, AnyNamer(), ips::Layout::json);
  // With no names to be had, only a JSON report and a markup symbol may change.
  const bool may_change = log.find('{') != std::string_view::npos;
  if (rewritten(log, NoNamer(), ips::Layout::text) != log && !may_change) std::abort();
  return 0;
}
