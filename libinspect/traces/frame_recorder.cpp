#include "traces/frame_recorder.h"

#include "support/json_writer.h"

namespace inspect {

Naming FrameRecorder::name(const ImageDescription& image, const LoggedFrame& frame) {
  Naming naming = namer_.name(image, frame);
  if (frame.is_optional && naming.frames.empty()) return naming;
  JsonWriter json(lines_);
  json.begin_object();
  json.key("image").text_or_null(image.path);
  json.key("id").text_or_null(image.identity.text());
  json.key("address").address_or_null(frame.runtime_address);
  json.key("symbol").text_or_null(frame.symbol);
  json.key("offset").address_or_null(frame.base == LoggedFrame::Base::unknown ? std::nullopt
                                                                              : std::optional(frame.value));
  json.key("frames").begin_array();
  for (const Frame& named : naming.frames) {
    json.begin_object();
    json.key("function").text_or_null(named.function).key("file").text_or_null(named.file);
    json.key("line").number(named.line).key("column").number(named.column);
    const auto index = static_cast<size_t>(&named - naming.frames.data());
    if (index < naming.excerpts.size() && named.line != 0) naming.excerpts[index].write(json.key("context"));
    json.end_object();
  }
  json.end_array();
  if (!naming.folded.empty()) {
    json.key("folded").begin_array();
    for (const std::string_view name : naming.folded) json.text(name);
    json.end_array();
  }
  if (image.has_inferred_base) json.key("inferred_base").boolean(true);
  if (naming.is_doubtful) json.key("doubtful").boolean(true);
  if (naming.reason) json.key("reason").text(naming.reason.text).key("reason_code").text(name_of(naming.reason.code));
  json.end_object();
  lines_ += '\n';
  return naming;
}

void FrameRecorder::drain(std::string& out) {
  out += lines_;
  lines_.clear();
}

}  // namespace inspect
