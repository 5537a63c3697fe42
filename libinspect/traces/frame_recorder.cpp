#include "traces/frame_recorder.h"

#include <fmt/format.h>

#include "base/text.h"

namespace inspect {
namespace {

std::string quoted_or_null(std::string_view text) {
  if (text.empty()) return "null";
  std::string quoted;
  append_json_string(quoted, text);
  return quoted;
}

}  // namespace

Naming FrameRecorder::name(const LoggedImage& image, const LoggedFrame& frame) {
  Naming naming = namer_.name(image, frame);
  const std::vector<std::string> frames = each_frame(naming, [](const Frame& named) {
    return fmt::format(R"({{"function":{},"file":{},"line":{},"column":{}}})", quoted_or_null(named.function),
                       quoted_or_null(named.file), named.line, named.column);
  });
  lines_ += fmt::format(R"({{"image":{},"id":{},"address":{},"symbol":{},"offset":"{:#x}","frames":[{}])",
                        quoted_or_null(image.path), quoted_or_null(image.identity.text()),
                        frame.runtime_address ? fmt::format(R"("{:#x}")", *frame.runtime_address) : "null",
                        quoted_or_null(frame.symbol), frame.value, join(frames, ","));
  if (!naming.folded.empty()) {
    std::vector<std::string> names;
    names.reserve(naming.folded.size());
    for (const std::string_view name : naming.folded) names.push_back(quoted_or_null(name));
    lines_ += R"(,"folded":[)" + join(names, ",") + "]";
  }
  if (naming.is_doubtful) lines_ += R"(,"doubtful":true)";
  if (!naming.reason.empty()) lines_ += R"(,"reason":)" + quoted_or_null(naming.reason);
  lines_ += "}\n";
  return naming;
}

void FrameRecorder::drain(std::string& out) {
  out += lines_;
  lines_.clear();
}

}  // namespace inspect
