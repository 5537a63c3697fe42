#include "lookup/own_formats.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/advice.h"
#include "support/result_text.h"
#include "support/text.h"

namespace xinspect {

using namespace inspect;

namespace {

/// Names wider than this are not worth lining up.
constexpr size_t widest_padded_name = 40;

/// The name, and for one with no line how far into it the address is.
std::string labelled(const Reply& reply, const ResultFrame& frame) {
  std::string label = printable(frame.function.empty() ? "??" : frame.function);
  const bool shows_offset = reply.is_data || (frame.file.empty() && &frame == &reply.result.frames.back());
  if (shows_offset && reply.result.offset().value_or(0) != 0) {
    label += '+';
    append_hex(label, *reply.result.offset());
  }
  return label;
}

void append_place(std::string& out, const ResultFrame& frame) {
  append_printable(out, frame.file);
  out += ':';
  append_decimal(out, frame.line);
  if (frame.column == 0) return;
  out += ':';
  append_decimal(out, frame.column);
}

}  // namespace

void append_text(std::string& out, const Reply& reply) {
  const Result& result = reply.result;
  const size_t line_start = out.size();
  if (reply.asked) {
    append_hex(out, *reply.asked);
  } else {
    append_printable(out, reply.request);
  }
  out += "  ";
  const std::string indent(std::min(out.size() - line_start, widest_padded_name), ' ');
  if (result.frames.empty()) {
    out += fmt::format("??  {}\n", printable(with_advice(result.reason)));
    return;
  }

  std::vector<std::string> labels;
  size_t width = 0;
  for (const ResultFrame& frame : result.frames) {
    labels.push_back(labelled(reply, frame));
    if (labels.back().size() <= widest_padded_name) width = std::max(width, labels.back().size());
  }
  for (size_t index = 0; index < labels.size(); ++index) {
    const ResultFrame& frame = result.frames[index];
    if (index > 0) out += indent;
    out += labels[index];
    out.append(width - std::min(width, labels[index].size()), ' ');
    if (!frame.file.empty()) {
      out += "  ";
      append_place(out, frame);
    }
    if (index + 1 < labels.size()) out += "  (inlined)";
    if (reply.is_data && result.size != 0) out += fmt::format("  ({})", count_of(result.size, "byte"));
    if (index == 0 && result.reason) out += fmt::format("  ({})", printable(with_advice(result.reason)));
    if (index == 0 && result.doubt) out += fmt::format("  (doubtful: {})", printable(result.doubt.text));
    out += '\n';
    if (const SourceExcerpt* excerpt = result.source_of(frame)) {
      const bool may_have_moved =
          excerpt->problem.code == ReasonCode::unreadable_file && !advisable({"--prefix-map"}).empty();
      append_excerpt(out, *excerpt, indent, may_have_moved ? "; --prefix-map can point to a copy" : "");
    }
  }
  for (const std::string_view name : result.folded) {
    out += fmt::format("{}same code as {}\n", indent, printable(name));
  }
}

void append_json(std::string& out, const Reply& reply) {
  const Result& result = reply.result;
  JsonWriter json(out);
  json.begin_object().key("address").address_or_null(reply.asked);
  if (!reply.asked) json.key("input").text(reply.request);
  json.key("source").text_or_null(name_of(result.source));
  write_frames(json, result);
  if (result.start && (reply.is_data || result.source == SourceKind::symbols)) {
    json.key("start").address(result.start->value);
    if (reply.is_data && result.size == 0) json.key("size").null();
    if (reply.is_data && result.size != 0) json.key("size").number(result.size);
  }
  if (result.reason) {
    json.key("reason").text(with_advice(result.reason)).key("reason_code").text(name_of(result.reason.code));
  }
  json.end_object();
  out += '\n';
}

}  // namespace xinspect
