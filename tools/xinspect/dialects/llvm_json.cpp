#include "dialects/llvm_json.h"

#include <nlohmann/json.hpp>

#include "support/error.h"

namespace xinspect {

using namespace inspect;

namespace {

void write_variable(JsonWriter& json, const Result& result) {
  json.begin_object().key("Name").text(result.frames.empty() ? "" : result.frames.back().function);
  json.key("Size").address(result.size).key("Start").address(result.start.value_or(FileAddress()).value).end_object();
}

void write_frames(JsonWriter& json, const Reply& reply, const LlvmLayout& layout) {
  json.begin_array();
  if (reply.result.frames.empty()) write_llvm_json_frame(json, reply, {}, layout);
  for (const ResultFrame& frame : reply.result.frames) write_llvm_json_frame(json, reply, frame, layout);
  json.end_array();
}

/// The cause alone: the reply names the file beside it.
void write_error(JsonWriter& json, const Target& target) {
  json.begin_object().key("Message").text(without_context(target.name(), target.problem())).end_object();
}

}  // namespace

void write_llvm_json_frame(JsonWriter& json, const Reply& reply, const ResultFrame& frame, const LlvmLayout& layout) {
  json.begin_object();
  if (frame.is_approximate) json.key("Approximate").boolean(true);
  json.key("Column").number(frame.column).key("Discriminator").number(frame.discriminator);
  json.key("FileName").text(shown_path(frame.file, layout));
  json.key("FunctionName").text(layout.functions ? frame.function : "").key("Line").number(frame.line);
  const std::string source = source_window(reply.result, frame, layout.source_height);
  // The original spells a newline as `\n`, which nlohmann does too.
  if (!source.empty()) json.key("Source").verbatim(nlohmann::json(source).dump());
  if (const std::optional<u64> start = start_of(reply, frame)) {
    json.key("StartAddress").address(*start);
  } else {
    json.key("StartAddress").text("");
  }
  json.key("StartFileName").text(shown_path(frame.declaration.file, layout));
  json.key("StartLine").number(frame.declaration.line).end_object();
}

void append_llvm_json(std::string& out, const Reply& reply, const Query& query, const LlvmLayout& layout) {
  const bool has_failed = !query.target->problem().empty();
  JsonWriter json(out);
  json.begin_object();
  if (reply.asked) json.key("Address").address(*reply.asked);
  if (has_failed) {
    write_error(json.key("Error"), *query.target);
  } else if (query.kind == Query::Kind::data) {
    write_variable(json.key("Data"), reply.result);
  } else if (query.kind == Query::Kind::locals) {
    json.key("Frame").begin_array().end_array();
  }
  json.key("ModuleName").text(query.target->name());
  if (!has_failed && query.kind == Query::Kind::code) write_frames(json.key("Symbol"), reply, layout);
  json.end_object();
}

void append_llvm_json_symbol(std::string& out, const Target& target, std::string_view symbol, std::string_view places) {
  JsonWriter json(out);
  json.begin_object().key("Loc").verbatim(places).key("ModuleName").text(target.name());
  json.key("SymName").text(symbol).end_object();
}

std::string indent_json(std::string_view json) { return nlohmann::json::parse(json).dump(2); }

}  // namespace xinspect
