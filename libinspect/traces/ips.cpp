#include "traces/ips.h"

#include "traces/apple_report.h"
#include "traces/ips_json.h"
#include "traces/json_extent.h"
#include "traces/scan.h"

namespace inspect::ips {
namespace {

/// Discarded, and so with no members, if it is not JSON.
Json parse(std::string_view text) { return Json::parse(text, nullptr, /*allow_exceptions=*/false); }

LoggedImage logged_image(const Json& image) {
  LoggedImage logged{label_at(image, image.contains("path") ? "path" : "name"),
                     parse_identity(Identity::Kind::uuid, label_at(image, "uuid"))};
  if (!logged.identity) logged.why_unidentified = "the report gives it no UUID";
  return logged;
}

/// Fills the members that Apple's own symbolication does. An inlined frame is one more element, marked "inline".
void append_named(Json& frames, const Json& original, const Naming& naming) {
  for (const Frame& frame : naming.frames) {
    Json& named = frames.emplace_back(original);
    const bool is_outermost = &frame == &naming.frames.back();
    named["symbol"] = frame.function;
    named.erase("symbolLocation");
    if (is_outermost && naming.offset) named["symbolLocation"] = *naming.offset;
    if (is_outermost && !naming.folded.empty()) named["folded"] = naming.folded;
    if (!is_outermost) named["inline"] = true;
    if (frame.file.empty()) continue;
    named["sourceFile"] = frame.file;
    named["sourceLine"] = frame.line;
  }
}

/// A thread's first frame is the instruction that was running; all others are return addresses.
void name_frames(Json& owner, const char* key, bool is_thread, const Json& body, FrameNamer& namer) {
  const Json& frames = list_at(owner, key);
  if (frames.empty()) return;
  Json named = Json::array();
  bool is_first = is_thread;
  for (const Json& frame : frames) {
    const std::optional<u64> offset = number_at(frame, "imageOffset");
    Naming naming;
    if (offset && !frame.contains("sourceFile") && !frame.contains("inline")) {
      naming = namer.name(logged_image(image_of(body, frame)), {.base = LoggedFrame::Base::image_offset,
                                                                .value = *offset,
                                                                .is_return_address = !is_first,
                                                                .has_name = frame.contains("symbol")});
    }
    if (naming.frames.empty()) named.push_back(frame);
    append_named(named, frame, naming);
    is_first = is_first && frame.contains("inline");
  }
  owner[key] = std::move(named);
}

/// These are text, laid out as in a text report.
void name_text_backtraces(Json& body, FrameNamer& namer) {
  if (list_at(body, "asiBacktraces").empty()) return;
  apple::Report report(apple::Heading::backtrace);
  for (const Json& image : list_at(body, "usedImages")) report.add_image({range_of(image), logged_image(image)});
  for (Json& backtrace : body["asiBacktraces"]) {
    const std::string text = text_of(backtrace);
    std::string named;
    for (std::string_view rest = text; !rest.empty();) {
      const LogLine line(scan::line(rest));
      if (!line.may_hold_frame() || !report.rewrite(line, namer, named)) named += line.raw();
    }
    backtrace = named;
  }
}

}  // namespace

std::optional<LoggedImage> parse_header(std::string_view text) {
  JsonExtent extent;
  extent.add(text);
  const Json header = extent.is_complete() ? parse(text) : Json();
  if (!header.contains("bug_type")) return std::nullopt;
  return LoggedImage{text_at(header, "name"), parse_identity(Identity::Kind::uuid, text_at(header, "slice_uuid"))};
}

std::optional<std::string> rewrite(std::string_view header, std::string_view body_text, FrameNamer& namer,
                                   Layout layout) {
  Json body = parse(body_text);
  if (list_at(body, "usedImages").empty() || list_at(body, "threads").empty()) return std::nullopt;
  name_text_backtraces(body, namer);
  name_frames(body, "lastExceptionBacktrace", false, body, namer);
  for (Json& thread : body["threads"]) name_frames(thread, "frames", true, body, namer);
  if (layout == Layout::text) return as_text(body);
  if (!header.empty()) body["header"] = parse(header);
  return body.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + "\n";
}

}  // namespace inspect::ips
