#include "traces/log_rewriter.h"

#include <utility>

#include "traces/json/metrickit.h"
#include "traces/scan.h"

namespace inspect {
namespace {

using std::string_view;

size_t count_words(string_view text) {
  size_t count = 0;
  while (!scan::word(text).empty()) ++count;
  return count;
}

}  // namespace

void LogRewriter::add(string_view raw, std::string& out) {
  // A carriage return alone ends a line too, as after a progress bar.
  const string_view inside = raw.substr(0, raw.ends_with('\n') ? raw.find_last_not_of("\r\n") + 1 : raw.size());
  size_t start = 0;
  for (size_t end = 0; (end = inside.find('\r', start)) != string_view::npos; start = end + 1) {
    add_line(raw.substr(start, end + 1 - start), out);
  }
  if (start < raw.size()) add_line(raw.substr(start), out);
  // Each report copies the rest of its line, so a line of countless ones would take quadratic time.
  constexpr unsigned most_on_a_line = 256;
  for (unsigned count = 1; !unread_.empty(); ++count) {
    const std::string rest = std::exchange(unread_, {});
    is_inside_line_ = false;
    if (count < most_on_a_line) {
      add_line(rest, out);
    } else {
      note_problem(make_reason(ReasonCode::over_limit, "only the first {} reports on a line are read", most_on_a_line));
      text_.add(LogLine(rest), out);
    }
  }
}

void LogRewriter::add_line(string_view raw, std::string& out) {
  const LogLine line(raw);
  if (gathering_ && !continues_report(line)) end_report(out);
  if (gathering_ || starts_report(line)) {
    gathering_->raw += raw;
    gathering_->line_ends.push_back(static_cast<u32>(gathering_->raw.size()));
    const JsonExtent& body = gathering_->body;
    if (body.is_complete() || body.is_over_limit() || gathering_->raw.size() > longest_report) end_report(out);
  } else {
    follows_translation_ |= layout_ == ips::Layout::text && trim(line.text()).ends_with("Full Report");
    text_.add(line, out);
  }
  is_inside_line_ = !raw.ends_with('\n') && !raw.ends_with('\r');
}

/// A header, a body on one line, or the brace that opens a body whose header was not pasted.
bool LogRewriter::starts_report(const LogLine& line) {
  const size_t brace = line.text().find('{');
  if (brace == string_view::npos || is_inside_line_) return false;
  const string_view json = trim(line.text().substr(brace));
  const bool is_body = trim(line.text()) == "{" || scan::contains_any(json, {"\"usedImages\"", "\"callStack",
                                                                             "Diagnostics\"", "\"binary_images\""});
  if (!is_body && !(scan::contains(json, "\"bug_type\"") && ips::parse_header(json))) return false;
  const string_view before = trim(line.text().substr(0, brace));
  gathering_ = {.prefix_words = count_words(before), .before = std::string(before)};
  if (is_body) {
    gathering_->after = trim(gathering_->body.add(json));
  } else {
    gathering_->header = json;
  }
  return true;
}

bool LogRewriter::continues_report(const LogLine& line) {
  string_view text = line.text();
  if (!is_inside_line_) {
    for (size_t word = 0; word < gathering_->prefix_words; ++word) scan::word(text);
    scan::run_of(text, scan::blanks);
    const string_view first_characters = gathering_->body.is_empty() ? "{" : "\"{}[],-0123456789";
    if (!text.empty() && first_characters.find(text[0]) == string_view::npos) return false;
    // The header of the next report, after one that was cut off.
    if (text.starts_with('{') && !gathering_->body.is_empty() && scan::contains(text, "\"bug_type\"")) return false;
  }
  gathering_->after = trim(gathering_->body.add(text));
  return true;
}

/// A live log may bring the same problem without end.
void LogRewriter::note_problem(Reason problem) {
  const auto is_same = [&](const Reason& known) { return known.text == problem.text; };
  if (std::ranges::none_of(problems_, is_same)) problems_.push_back(std::move(problem));
}

/// Nothing if the JSON is no report, or cannot be read as one.
std::optional<std::string> LogRewriter::rewrite_json(const Gathering& report) {
  const JsonExtent& body = report.body;
  const bool is_payload = body.contains("\"callStacks\"");
  const bool is_ips = !body.is_empty() && (!report.header.empty() || body.contains("\"imageOffset\""));
  const bool is_kscrash =
      !is_payload && !is_ips && body.contains("\"binary_images\"") && body.contains("\"instruction_addr\"");
  if (!is_payload && !is_ips && !is_kscrash && !body.contains("\"usedImages\"")) return std::nullopt;
  const string_view kind = is_payload ? "a MetricKit payload" : is_kscrash ? "a KSCrash report" : "an .ips report";
  try {
    if (body.is_over_limit() || report.raw.size() > longest_report || (!is_payload && !body.is_shallow()))
      fail(ReasonCode::over_limit, "it is larger or deeper than the ceilings allow");
    std::optional<std::string> rewritten =
        is_payload   ? metrickit::rewrite(body.closed_text(), text_.context())
        : is_kscrash ? ips::rewrite_kscrash(body.closed_text(), text_.context())
                     : ips::rewrite(report.header, body.closed_text(), text_.context(), layout_);
    // An `.ips` report is its own JSON.
    std::string frames = text_.context().take_json();
    if (!rewritten) fail("it is cut off, damaged, or lists no threads and images");
    if (!body.is_complete())
      note_problem(make_reason(ReasonCode::bad_input, "{} is cut off; what is left of it is shown", kind));
    if ((is_payload || is_kscrash) && layout_ == ips::Layout::json) return frames;
    return rewritten;
  } catch (const Error& error) {
    text_.context().take_json();
    note_problem(make_reason(error.code(), "{} is left as it was: {}", kind, error.what()));
    return std::nullopt;
  }
}

void LogRewriter::end_report(std::string& out) {
  const Gathering report = std::move(*gathering_);
  gathering_.reset();
  const bool has_header = !report.header.empty();
  const bool is_repeat = has_header && std::exchange(follows_translation_, false);
  if (has_header || report.body.is_complete()) text_.release(out);
  if (const std::optional<std::string> rewritten = is_repeat ? std::nullopt : rewrite_json(report)) {
    const auto on_its_own_line = [&](const std::string& text) {
      return text.empty() || layout_ == ips::Layout::json ? "" : text + '\n';
    };
    out.append(on_its_own_line(report.before)).append(*rewritten);
    // KSCrash sends a list of reports on one line.
    if (scan::contains(report.after, "{\"")) {
      unread_ = report.after + '\n';
    } else {
      out += on_its_own_line(report.after);
    }
    return;
  }
  // A `.crash` file has the same header, and then text.
  if (has_header && report.body.is_empty()) text_.context().main_image() = *ips::parse_header(report.header);
  size_t start = 0;
  for (const u32 end : report.line_ends) {
    text_.add(LogLine(string_view(report.raw).substr(start, end - start)), out);
    start = end;
  }
}

void LogRewriter::release(std::string& out) {
  if (gathering_) end_report(out);
  text_.release(out);
}

std::optional<std::chrono::milliseconds> LogRewriter::hold_timeout() const {
  return gathering_ ? report_timeout : text_.context().hold_timeout();
}

std::vector<Reason> LogRewriter::problems() const {
  std::vector<Reason> all = problems_;
  if (Reason unknown = text_.why_unread()) all.push_back(std::move(unknown));
  return all;
}

}  // namespace inspect
