#include "traces/json/ips.h"

#include <utility>

#include "support/error.h"
#include "traces/json/extent.h"
#include "traces/json/ips_json.h"
#include "traces/json/kscrash.h"
#include "traces/scan.h"
#include "traces/text/apple_report.h"

namespace inspect::ips {
namespace {

/// Discarded, and so with no members, if it is not JSON.
Json parse(std::string_view text) { return Json::parse(text, nullptr, /*allow_exceptions=*/false); }

ImageDescription logged_image(const Json& image) {
  ImageDescription logged{label_at(image, image.contains("path") ? "path" : "name"),
                          parse_identity(Identity::Kind::uuid, label_at(image, "uuid"))};
  if (!logged.identity) logged.why_unidentified = "the report gives it no UUID";
  return logged;
}

/// Names the frames of one report in place.
class ReportNamer {
 public:
  ReportNamer(Json& body, LogContext& log, Layout layout) : body_(body), log_(log), layout_(layout) {}

  void name_all() {
    const Json& exception = member(body_, "exception");
    log_.outline().note_crash(text_at(exception, text_at(exception, "signal").empty() ? "type" : "signal"));
    name_text_backtraces();
    log_.outline().start_thread("", true);
    name_frames(body_, "lastExceptionBacktrace", false);
    u64 index = 0;
    for (Json& thread : body_["threads"]) {
      log_.outline().start_thread(std::to_string(index), number_at(body_, "faultingThread") == index);
      name_frames(thread, "frames", true);
      ++index;
    }
  }

 private:
  /// A small report can name one frame with long names a million times.
  void charge(size_t bytes) {
    constexpr size_t most_added_bytes = size_t{256} << 20;
    added_bytes_ += bytes;
    if (added_bytes_ > most_added_bytes) fail(ReasonCode::over_limit, "its names would take over 256 MiB");
  }

  /// Fills the members that Apple's own symbolication does. An inlined frame is one more element, marked "inline".
  void append_named(Json& frames, Json original, const Result& result, std::string_view reported_name) {
    constexpr size_t bytes_in_members = 600;
    const Json place{{"imageIndex", number_at(original, "imageIndex").value_or(0)},
                     {"imageOffset", member(original, "imageOffset")},
                     {"inline", true}};
    for (const ResultFrame& frame : result.frames) {
      const bool is_outermost = &frame == &result.frames.back();
      const std::string excerpt = layout_ == Layout::text ? excerpt_of(result, frame) : "";
      charge(bytes_in_members + frame.function.size() + frame.file.size() + excerpt.size());
      Json& named = is_outermost ? frames.emplace_back(std::exchange(original, {})) : frames.emplace_back(place);
      named["symbol"] = frame.function;
      named.erase("symbolLocation");
      if (is_outermost && result.offset()) named["symbolLocation"] = *result.offset();
      if (is_outermost && !reported_name.empty()) named["reportedSymbol"] = reported_name;
      named["match"] = name_of(result.match);
      if (!excerpt.empty()) named[excerpt_key] = excerpt;
      if (frame.file.empty()) continue;
      named["sourceFile"] = frame.file;
      named["sourceLine"] = frame.line;
    }
    for (const std::string_view name : result.folded) charge(bytes_in_members + name.size());
    if (!result.folded.empty()) frames.back()["folded"] = result.folded;
  }

  /// A thread's first frame is the instruction that was running; all others are return addresses.
  void name_frames(Json& owner, const char* key, bool is_thread) {
    if (list_at(owner, key).empty()) return;
    Json named = Json::array();
    bool is_first = is_thread;
    for (Json& frame : owner[key]) {
      const std::optional<u64> offset = number_at(frame, "imageOffset");
      const std::string symbol = text_at(frame, "symbol");
      Result result;
      std::string_view reported_name;
      if (offset && !frame.contains("sourceFile") && !frame.contains("inline")) {
        result = log_.name(logged_image(image_of(body_, frame)), {.base = FrameDescription::Base::image_offset,
                                                                  .value = *offset,
                                                                  .site = site_of_frame(!is_first),
                                                                  .name = symbol});
        reported_name = apple::keep_reported_name(result, symbol, number_at(frame, "symbolLocation"));
      } else {
        log_.pass_frame({}, symbol, label_at(image_of(body_, frame), "path"));
      }
      is_first = is_first && frame.contains("inline");
      if (result.frames.empty()) {
        named.push_back(std::move(frame));
      } else {
        append_named(named, std::move(frame), result, reported_name);
      }
    }
    owner[key] = std::move(named);
  }

  /// These are text, laid out as in a text report.
  void name_text_backtraces() {
    if (list_at(body_, "asiBacktraces").empty()) return;
    ImageMap images;
    for (const Json& image : list_at(body_, "usedImages")) images.add(range_of(image), logged_image(image));
    for (Json& backtrace : body_["asiBacktraces"]) {
      const std::string text = text_of(backtrace);
      std::string named;
      for (std::string_view rest = text; !rest.empty();) {
        const size_t before = named.size();
        const LogLine line(scan::line(rest));
        if (const auto frame = line.may_hold_frame() ? apple::parse_frame_line(line.text()) : std::nullopt) {
          apple::append_frame_line(named, line, *frame, /*is_return_address=*/true, images, {}, log_);
        } else {
          named += line.raw();
        }
        charge(named.size() - before);
      }
      backtrace = named;
    }
  }

  Json& body_;
  LogContext& log_;
  Layout layout_;
  size_t added_bytes_ = 0;
};

}  // namespace

std::optional<ImageDescription> parse_header(std::string_view text) {
  JsonExtent extent;
  extent.add(text);
  const Json header = extent.is_complete() && extent.is_shallow() ? parse(text) : Json();
  if (!header.contains("bug_type")) return std::nullopt;
  return ImageDescription{text_at(header, "name"), parse_identity(Identity::Kind::uuid, text_at(header, "slice_uuid"))};
}

std::optional<std::string> rewrite(std::string_view header, std::string_view body_text, LogContext& log,
                                   Layout layout) {
  Json body = parse(body_text);
  if (list_at(body, "usedImages").empty() || list_at(body, "threads").empty()) return std::nullopt;
  ReportNamer(body, log, layout).name_all();
  if (layout == Layout::text) return as_text(body);
  if (!header.empty()) body["header"] = parse(header);
  return body.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + "\n";
}

std::optional<std::string> rewrite_kscrash(std::string_view report, LogContext& log) {
  Json body = kscrash::as_ips_body(parse(report));
  if (list_at(body, "usedImages").empty() || list_at(body, "threads").empty()) return std::nullopt;
  ReportNamer(body, log, Layout::text).name_all();
  return as_text(body);
}

}  // namespace inspect::ips
