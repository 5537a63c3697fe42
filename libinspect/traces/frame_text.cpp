#include "traces/frame_text.h"

#include <fmt/format.h>

#include "support/text.h"

namespace inspect {

std::string remark_on(const Result& result, const ResultFrame& frame) {
  std::string remark;
  if (&frame != &result.frames.back()) {
    remark = " [inlined]";
  } else if (!result.folded.empty()) {
    remark = " [same code as " + printable(join(result.folded, ", ")) + "]";
  }
  return result.match == Match::doubtful ? remark + " [doubtful: the file seems to be from another build]" : remark;
}

std::string describe(const Result& result, const ResultFrame& frame) {
  std::string text = printable(frame.function);
  if (!frame.file.empty()) {
    text += " " + place_of(frame);
  } else if (result.offset() && &frame == &result.frames.back()) {
    text += fmt::format("+{:#x}", *result.offset());
  }
  return text + remark_on(result, frame);
}

std::string excerpt_of(const Result& result, const ResultFrame& frame) {
  std::string text;
  if (const SourceExcerpt* excerpt = result.source_of(frame)) append_excerpt(text, *excerpt, "        ");
  return text;
}

void append_described(std::string& out, const LogLine& line, std::string_view placeholder, const Result& result) {
  const char* lead = placeholder.empty() ? " in " : "";
  if (placeholder.empty()) placeholder = line.end();
  line.append_each(out, placeholder, each_frame(result, [&](const ResultFrame& frame) { return lead + describe(result, frame); }));
}

}  // namespace inspect
