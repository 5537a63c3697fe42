// An overflowed stack has half a million frames, so they are written as they come.

#include "cli/output.h"
#include "stack/dump_output.h"
#include "stack/stack_formats.h"
#include "support/json_writer.h"

namespace xinspect {

using namespace inspect;

namespace {

void write_reason(JsonWriter& json, std::string_view key, std::string_view code_key, const Reason& reason) {
  json.key(key).text_or_null(reason.text).key(code_key).text_or_null(name_of(reason.code));
}

void write_frame(JsonWriter& json, const unwind::WalkedFrame& walked, const FrameSite& site, const ResultFrame& frame,
                 bool is_inlined) {
  const auto number_or_null = [&](u32 value) { value != 0 ? json.number(value) : json.null(); };
  json.begin_object().key("address").address(walked.address);
  json.key("image").text_or_null(site.image != nullptr ? site.image->logged.path : std::string_view());
  json.key("offset").address_or_null(site.image != nullptr ? std::optional(walked.address - site.image->range.begin)
                                                           : std::nullopt);
  json.key("function").text_or_null(frame.function).key("file").text_or_null(frame.file).key("line");
  number_or_null(frame.line);
  json.key("column");
  number_or_null(frame.column);
  json.key("inlined").boolean(is_inlined).key("found_by").text(name_of(walked.found_by));
  json.key("guess").boolean(walked.is_guess).key("signal").boolean(walked.is_signal_frame);
  if (!frame.function.empty()) json.key("match").text(name_of(site.result.match));
  if (!is_inlined && !site.result.folded.empty()) {
    json.key("folded").begin_array();
    for (const std::string_view name : site.result.folded) json.text(name);
    json.end_array();
  }
  write_reason(json, "reason", "reason_code", walked.is_signal_frame ? Reason() : site.result.reason);
  json.end_object();
}

void write_thread(JsonWriter& json, std::string& out, const ThreadStack& stack) {
  json.begin_object()
      .key("id")
      .number(stack.thread.id)
      .key("name")
      .text_or_null(stack.thread.name)
      .key("crashed")
      .boolean(stack.thread.is_crashed);
  write_reason(json, "stopped", "stopped_code", stack.walk.stopped);
  json.key("frames").begin_array();
  for (size_t index = 0; index < stack.sites.size(); ++index) {
    const FrameSite& site = *stack.sites[index];
    const std::vector<ResultFrame>& frames = site.result.frames;
    if (frames.empty()) write_frame(json, stack.walk.frames[index], site, {}, false);
    for (const ResultFrame& frame : frames)
      write_frame(json, stack.walk.frames[index], site, frame, &frame != &frames.back());
    write_raw(out);
    out.clear();
  }
  json.end_array().end_object();
}

}  // namespace

void print_stacks_as_json(const DumpImages& images, const Stacks& stacks) {
  const Dump& dump = images.dump();
  Json head{{"path", dump.path}, {"arch", dump.arch.name()}};
  add_dump_json(dump, head);
  head["problems"] = dump.problems;
  head["images"] = Json::array();
  for (const DumpImage& image : dump.images) {
    const ImageRecord& record = images.record_of(image);
    Json& item = head["images"].emplace_back(image_json(image));
    item["status"] = name_of(record.status());
    item["file"] = record.module() != nullptr ? Json(record.module()->binary().name()) : Json();
    item["reason"] = json_text_or_null(record.reason().text);
    item["reason_code"] = json_text_or_null(name_of(record.reason().code));
  }
  std::string out;
  JsonWriter json(out);
  json.begin_object();
  for (const auto& [key, value] : head.items())
    json.key(key).verbatim(value.dump(-1, ' ', true, Json::error_handler_t::replace));
  json.key("threads").begin_array();
  for (const ThreadStack& stack : stacks.threads()) write_thread(json, out, stack);
  json.end_array().end_object();
  write_raw(out + "\n");
}

}  // namespace xinspect
