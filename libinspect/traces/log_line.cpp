#include "traces/log_line.h"

#include "support/colours.h"
#include "traces/scan.h"

namespace inspect {
namespace {

constexpr std::string_view no_break_space = "\xc2\xa0";

std::string_view without_ending(std::string_view line) { return line.substr(0, line.find_last_not_of("\r\n") + 1); }

/// A replaced piece keeps its colour codes, since one of them may end a colour.
void append_control_sequences(std::string& out, std::string_view text) {
  for (size_t escape = 0; (escape = text.find('\033', escape)) != std::string_view::npos; ++escape) {
    out += text.substr(escape, control_sequence_length(text.substr(escape)));
  }
}

}  // namespace

LogLine::LogLine(std::string_view raw, View view) : raw_(raw), content_(without_ending(without_bom(raw))) {
  if (view == View::message) message_ = message_of_record(content_);
  body_ = message_ ? without_ending(message_->lines) : content_;
  text_ = body_;
  if (!scan::contains(body_, "\033") && !scan::contains(body_, no_break_space)) return;
  for (size_t offset = 0; offset < body_.size();) {
    const std::string_view rest = body_.substr(offset);
    if (const size_t length = control_sequence_length(rest)) {
      offset += length;
      continue;
    }
    const bool is_space = rest.starts_with(no_break_space);
    cleaned_ += is_space ? ' ' : rest[0];
    offsets_.push_back(offset);
    offset += is_space ? no_break_space.size() : 1;
  }
  offsets_.push_back(body_.size());
  text_ = cleaned_;
}

size_t LogLine::raw_offset(std::string_view::iterator place) const {
  const auto offset = static_cast<size_t>(place - text_.begin());
  return offsets_.empty() ? offset : offsets_[offset];
}

void LogLine::wrap(std::string& out, size_t start) const {
  if (!message_) return;
  const std::string quoted = message_->encode(out.substr(start) + message_->lines.substr(body_.size()));
  out.resize(start);
  out.append(content_.begin(), message_->part.begin()).append(quoted).append(message_->part.end(), content_.end());
}

void LogLine::append_body(std::string& out, std::span<const Change> changes) const {
  const size_t start = out.size();
  size_t copied = 0;
  for (const Change& change : changes) {
    const size_t begin = raw_offset(change.part.begin());
    out += body_.substr(copied, begin - copied);
    out += change.replacement;
    copied = raw_offset(change.part.end());
    append_control_sequences(out, body_.substr(begin, copied - begin));
  }
  out += body_.substr(copied);
  wrap(out, start);
}

void LogLine::append_changed(std::string& out, std::span<const Change> changes) const {
  out.append(raw_.begin(), content_.begin());
  append_body(out, changes);
  out.append(content_.end(), raw_.end());
}

/// The last line of a log may have no ending, and needs one only if something is to follow it.
void LogLine::end_line(std::string& out, std::string_view below, bool is_last) const {
  const std::string_view own(content_.end(), raw_.end());
  const std::string_view ending = own.empty() ? "\n" : own;
  out += is_last && below.empty() ? own : ending;
  while (!below.empty()) {
    const size_t start = out.size();
    wrap(out.append(scan::field(below, '\n')), start);
    out += ending;
  }
}

void LogLine::append_each(std::string& out, std::string_view part, const std::vector<Replacement>& replacements) const {
  if (replacements.empty()) return append_changed(out, {});
  out.append(raw_.begin(), content_.begin());
  for (const Replacement& replacement : replacements) {
    const Change change{part, replacement.text};
    append_body(out, {&change, 1});
    end_line(out, replacement.below, &replacement == &replacements.back());
  }
}

void LogLine::append_above(std::string& out, const std::vector<Replacement>& added) const {
  out.append(raw_.begin(), content_.end());
  end_line(out, "", added.empty());
  for (const Replacement& line : added) {
    const size_t start = out.size();
    wrap(out.append(line.text), start);
    end_line(out, line.below, &line == &added.back());
  }
}

}  // namespace inspect
