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

std::string_view without_place(std::string_view description) {
  description = trim(description);
  for (const std::string_view remark : {" [inlined]", " [same code as", " [doubtful", " (BuildId: "})
    description = description.substr(0, description.find(remark));
  // TSan follows the place with the module.
  if (const size_t module = description.rfind(" (");
      module != std::string_view::npos && description.find("+0x", module) != std::string_view::npos)
    description = description.substr(0, module);
  const size_t last = description.rfind(' ');
  const std::string_view word = last != std::string_view::npos ? description.substr(last) : "";
  const bool is_place = word.find_first_of("./") != std::string_view::npos && word.find(')') == std::string_view::npos;
  description = is_place ? description.substr(0, last) : description;
  return description.substr(0, description.rfind("+0x"));
}

std::string excerpt_of(const Result& result, const ResultFrame& frame) {
  std::string text;
  if (const SourceExcerpt* excerpt = result.source_of(frame)) append_excerpt(text, *excerpt, "        ");
  return text;
}

void append_described(std::string& out, const LogLine& line, std::string_view placeholder, const Result& result) {
  const char* lead = placeholder.empty() ? " in " : "";
  if (placeholder.empty()) placeholder = line.end();
  line.append_each(out, placeholder,
                   each_frame(result, [&](const ResultFrame& frame) { return lead + describe(result, frame); }));
}

}  // namespace inspect
