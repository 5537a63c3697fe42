#include "traces/log_context.h"

#include <utility>

#include "support/text.h"

namespace inspect {
namespace {

/// Registers and the like come between a report's frames and its images. More lines than this are the rest of the log.
constexpr u64 longest_gap = 1000;

/// About what a deferred line takes beyond its text.
constexpr size_t deferred_overhead = 400;

}  // namespace

LogContext::LogContext(ProcessState& process, const LogOptions& options)
    : process_(process),
      options_(options),
      lookup_{.names = options.demangle ? NameStyle::full : NameStyle::linkage,
              .folded = true,
              .inlines = options.inlines,
              .source_lines = options.source_lines} {}

Result LogContext::name(const ImageDescription& image, const FrameDescription& frame) {
  Result result = process_.name(process_.record_of(image), frame, lookup_);
  if (frame.is_optional && result.frames.empty()) return result;
  has_frames_ = true;
  if (!wants_positions()) return result;
  outline_.note_frame(frame_line_, frame.number);
  if (options_.json) write_json(image, frame, result);
  if (options_.on_frame && frame.site != Site::variable) {
    const bool has_offset =
        frame.base != FrameDescription::Base::unknown && frame.base != FrameDescription::Base::symbol;
    options_.on_frame({outline_.position(), image.path, image.identity.text(),
                       has_offset ? std::optional(frame.value) : std::nullopt, frame.has_name() ? frame.name : "",
                       result});
  }
  return result;
}

void LogContext::pass_frame(std::optional<u64> number, std::string_view name, std::string_view image) {
  has_frames_ = true;
  if (!wants_positions()) return;
  outline_.note_frame(frame_line_, number);
  if (options_.on_frame) options_.on_frame({outline_.position(), image, {}, std::nullopt, name, Result()});
}

bool LogContext::keep_frame(std::optional<u64> number, std::string_view name) {
  if (!is_holding() || !wants_positions()) {
    pass_frame(number, name);
    return keep_line();
  }
  // The frames above it are held, and the caller hears of all in order.
  defer(
      [this, number, name](const LogLine& line, std::string& out) {
        pass_frame(number, name);
        out += line.raw();
      },
      pause_timeout);
  return true;
}

void LogContext::write_json(const ImageDescription& image, const FrameDescription& frame, const Result& result) {
  JsonWriter json(json_);
  json.begin_object().key("image").text_or_null(image.path).key("id").text_or_null(image.identity.text());
  json.key("address").address_or_null(frame.runtime_address).key("symbol").text_or_null(frame.symbol);
  json.key("offset").address_or_null(frame.base == FrameDescription::Base::unknown ? std::nullopt
                                                                                   : std::optional(frame.value));
  const FramePosition& position = outline_.position();
  json.key("thread").text_or_null(position.thread).key("number").number(position.number);
  json.key("signal").text_or_null(position.cause.starts_with("SIG") ? position.cause : "");
  write_frames(json, result);
  if (image.has_inferred_base) json.key("inferred_base").boolean(true);
  if (result.match == Match::doubtful) json.key("doubtful").boolean(true);
  if (result.reason) json.key("reason").text(result.reason.text).key("reason_code").text(name_of(result.reason.code));
  json.end_object();
  json_ += '\n';
}

void LogContext::emit(std::string_view text) {
  std::string& target = held_.empty() ? finished_ : held_.back().following;
  const size_t before = target.size();
  if (options_.json) {
    target += take_json();
  } else {
    target += text;
  }
  if (!held_.empty()) count_held(target.size() - before);
}

void LogContext::count_held(size_t bytes) {
  held_bytes_ += bytes;
  if (held_bytes_ > longest_report || line_number_ - last_report_line_ > longest_gap) release();
}

void LogContext::copy(const LogLine& line) {
  if (!trim(line.text()).empty()) ++line_number_;
  emit(line.raw());
}

const LogLine& LogContext::begin_line(std::string_view raw) {
  frame_line_ = ++line_number_;
  if (current_ == nullptr) current_ = std::make_unique<OwnedLine>();
  current_->raw = raw;
  line_out_.clear();
  return current_->line.emplace(current_->raw, LogLine::View::message);
}

void LogContext::end_line() { emit(line_out_); }

void LogContext::drain(std::string& out) {
  out += finished_;
  finished_.clear();
}

void LogContext::defer(Writer writer, std::chrono::milliseconds timeout) {
  if (has_read_images_) release();
  held_bytes_ += current_->raw.size() + deferred_overhead;
  held_.push_back({std::move(current_), std::move(writer), line_number_, outline_});
  has_frames_ = true;
  if (wants_positions()) outline_.note_frame(line_number_, std::nullopt);
  timeout_ = std::max(timeout_, timeout);
  note_report_line();
}

void LogContext::defer_bare(const BareAddress& address, Writer writer) {
  defer(std::move(writer), pause_timeout);
  bare_addresses_.push_back(address);
}

void LogContext::note_report_line() {
  if (held_.empty()) return;
  last_report_line_ = line_number_;
  last_report_time_ = std::chrono::steady_clock::now();
}

void LogContext::note_image_row() {
  if (held_.empty()) return;
  has_read_images_ = true;
  timeout_ = pause_timeout;
  note_report_line();
}

const ImageMap::Mapping* LogContext::mapping_at(u64 address) const {
  const ImageMap::Mapping* mapping = report_images_.at(address);
  return mapping != nullptr ? mapping : process_images_.at(address);
}

bool LogContext::is_same_image(u64 one, u64 other) const {
  return mapping_at(one) != nullptr && mapping_at(one) == mapping_at(other);
}

Result LogContext::name_address(FrameDescription frame, std::string_view path) {
  for (const ImageMap* images : {&report_images_, &process_images_}) {
    if (const ImageDescription* image = images->place(frame)) return name(*image, frame);
  }
  frame.base = FrameDescription::Base::unknown;
  return name({.path = std::string(path)}, frame);
}

void LogContext::place_bare_addresses() {
  std::erase_if(bare_addresses_, [&](const BareAddress& bare) { return mapping_at(bare.address) != nullptr; });
  if (!bare_addresses_.empty()) place(bare_addresses_, report_images_);
  bare_addresses_.clear();
}

void LogContext::release() {
  if (held_.empty()) return;
  place_bare_addresses();
  // One frame's writer may look at the text of another, so the lines stay until all have run.
  const std::deque<Held> held = std::exchange(held_, {});
  std::string text;
  const ReportOutline latest = std::exchange(outline_, held.front().outline);
  for (const Held& entry : held) {
    text.clear();
    outline_.follow(entry.outline);
    frame_line_ = entry.line_number;
    entry.writer(*entry.line->line, text);
    emit(text);
    finished_ += entry.following;
  }
  outline_.follow(latest);
  frame_line_ = line_number_;
  report_images_.clear();
  main_image_ = {};
  held_bytes_ = 0;
  has_read_images_ = false;
  timeout_ = {};
  ++report_number_;
}

std::optional<std::chrono::milliseconds> LogContext::hold_timeout() const {
  if (held_.empty()) return std::nullopt;
  const auto left = last_report_time_ + timeout_ - std::chrono::steady_clock::now();
  return std::max(std::chrono::ceil<std::chrono::milliseconds>(left), {});
}

}  // namespace inspect
