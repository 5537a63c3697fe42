// An overflowed stack has half a million frames, so they are written as they come.

#include "cli/output.h"
#include "stack/dump_output.h"
#include "stack/stack_formats.h"
#include "support/json_writer.h"
#include "support/result_text.h"

namespace xinspect {

using namespace inspect;

namespace {

void write_reason(JsonWriter& json, std::string_view key, std::string_view code_key, const Reason& reason) {
  json.key(key).text_or_null(reason.text).key(code_key).text_or_null(name_of(reason.code));
}

/// `call` is one of the frame's functions, or null if it has no name.
void write_frame(JsonWriter& json, const Stack& stack, const StackFrame& frame, const ResultFrame* call) {
  const Result& result = *frame.result;
  const ResultFrame shown = call != nullptr ? *call : ResultFrame();
  const bool is_inlined = call != nullptr && call != &result.frames.back();
  const LoadedImage* image = frame.image ? &stack.images[*frame.image].loaded : nullptr;
  const auto number_or_null = [&](u32 value) { value != 0 ? json.number(value) : json.null(); };
  json.begin_object().key("address").address(frame.address);
  json.key("image").text_or_null(image != nullptr ? image->path : std::string_view());
  json.key("offset").address_or_null(image != nullptr ? std::optional(frame.address - image->start) : std::nullopt);
  json.key("function").text_or_null(shown.function).key("file").text_or_null(shown.file).key("line");
  number_or_null(shown.line);
  json.key("column");
  number_or_null(shown.column);
  json.key("inlined").boolean(is_inlined).key("found_by").text(name_of(frame.found_by));
  json.key("guess").boolean(frame.is_guess).key("signal").boolean(frame.is_signal);
  json.key("tail_call").boolean(frame.is_tail_call).key("follows_gap").boolean(frame.follows_gap);
  json.key("match").text_or_null(call != nullptr ? name_of(result.match) : std::string_view());
  if (!is_inlined && !result.folded.empty()) {
    json.key("folded").begin_array();
    for (const std::string_view name : result.folded) json.text(name);
    json.end_array();
  }
  if (const SourceExcerpt* excerpt = call != nullptr ? result.source_of(*call) : nullptr)
    write_excerpt(json.key("context"), *excerpt);
  write_reason(json, "reason", "reason_code", frame.is_signal ? Reason() : result.reason);
  json.end_object();
}

std::string name_of_file(const BinaryFile& file) {
  return file.member().empty() ? file.path() : fmt::format("{}({})", file.path(), file.member());
}

void write_wait(JsonWriter& json, const MutexWait& wait) {
  json.begin_object().key("mutex").address(wait.mutex).key("name").text_or_null(wait.name).key("holder");
  wait.holder ? json.number(*wait.holder) : json.null();
  json.key("holder_in_dump").boolean(wait.is_holder_in_dump).end_object();
}

void write_thread(JsonWriter& json, std::string& out, const Stack& stack, const StackThread& thread) {
  json.begin_object().key("id").number(thread.id).key("name").text_or_null(thread.name);
  json.key("crashed").boolean(thread.is_crashed);
  write_reason(json, "stopped", "stopped_code", thread.stopped);
  write_reason(json, "gap", "gap_code", thread.gap);
  json.key("registers").begin_object();
  for (const RegisterValue& item : thread.registers) json.key(item.name).address(item.value);
  json.end_object().key("waits_for");
  if (thread.waits_for) {
    write_wait(json, *thread.waits_for);
  } else {
    json.null();
  }
  json.key("frames").begin_array();
  for (const StackFrame& frame : thread.frames) {
    if (frame.result->frames.empty()) write_frame(json, stack, frame, nullptr);
    for (const ResultFrame& call : frame.result->frames) write_frame(json, stack, frame, &call);
    write_raw(out);
    out.clear();
  }
  json.end_array().end_object();
}

}  // namespace

void print_stack_as_json(const Stack& stack) {
  Json head{{"path", stack.path}, {"arch", stack.arch}};
  add_dump_json(stack, head);
  head["deadlocks"] = stack.deadlocks;
  head["problems"] = stack.problems;
  head["images"] = Json::array();
  for (const StackImage& image : stack.images) {
    Json& item = head["images"].emplace_back(image_json(image));
    item["status"] = name_of(image.status);
    item["file"] = image.image ? Json(name_of_file(image.image->binary())) : Json();
    item["reason"] = json_text_or_null(image.reason.text);
    item["reason_code"] = json_text_or_null(name_of(image.reason.code));
  }
  std::string out;
  JsonWriter json(out);
  json.begin_object();
  for (const auto& [key, value] : head.items())
    json.key(key).verbatim(value.dump(-1, ' ', true, Json::error_handler_t::replace));
  json.key("threads").begin_array();
  for (const StackThread& thread : stack.threads) write_thread(json, out, stack, thread);
  json.end_array().end_object();
  write_raw(out + "\n");
}

}  // namespace xinspect
