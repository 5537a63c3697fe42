#include "support/result_text.h"

#include <fmt/format.h>

#include "support/text.h"

namespace inspect {

std::string place_of(const ResultFrame& frame) {
  std::string place = printable(frame.file);
  if (frame.line != 0) place += fmt::format(":{}", frame.line);
  if (frame.line != 0 && frame.column != 0) place += fmt::format(":{}", frame.column);
  return place;
}

void append_excerpt(std::string& out, const SourceExcerpt& excerpt, std::string_view indent, std::string_view advice) {
  if (excerpt.problem) out += fmt::format("{}  ({}{})\n", indent, printable(excerpt.problem.text), advice);
  u32 number = excerpt.first_line;
  for (std::string text : excerpt.lines) {
    for (size_t tab = 0; (tab = text.find('\t', tab)) != std::string::npos;) text.replace(tab, 1, 8 - tab % 8, ' ');
    out += fmt::format("{}{} {:>5}  {}\n", indent, number == excerpt.line ? '>' : ' ', number, printable(text));
    ++number;
  }
}

void write_excerpt(JsonWriter& json, const SourceExcerpt& excerpt) {
  json.key("context");
  if (excerpt.lines.empty()) {
    json.null();
  } else {
    json.begin_object().key("first_line").number(excerpt.first_line).key("lines").begin_array();
    for (const std::string& text : excerpt.lines) json.text(text);
    json.end_array().end_object().key("context_match").text(name_of(excerpt.match));
  }
  if (!excerpt.problem) return;
  json.key("context_reason").text(excerpt.problem.text).key("context_reason_code").text(name_of(excerpt.problem.code));
}

void write_frames(JsonWriter& json, const Result& result) {
  json.key("frames").begin_array();
  for (const ResultFrame& frame : result.frames) {
    json.begin_object().key("function").text_or_null(frame.function).key("file").text_or_null(frame.file);
    json.key("line").number(frame.line).key("column").number(frame.column);
    if (const SourceExcerpt* excerpt = result.source_of(frame)) write_excerpt(json, *excerpt);
    json.end_object();
  }
  json.end_array();
  if (!result.frames.empty()) json.key("match").text(name_of(result.match));
  if (result.doubt) json.key("doubt").text(result.doubt.text);
  if (result.folded.empty()) return;
  json.key("folded").begin_array();
  for (const std::string_view name : result.folded) json.text(name);
  json.end_array();
}

}  // namespace inspect
