#include "traces/text/bare_frames.h"

#include "support/text.h"

namespace inspect {
namespace {

/// These formats take the rest of the line for the name, and a table or a page may put text of its own there.
BareFrame without_false_name(BareFrame frame) {
  for (const std::string_view placeholder : {"(unknown)", "<unknown>", "???", "n/a "}) {
    if (frame.name.starts_with(placeholder)) frame.placeholder = trim(frame.name.substr(0, placeholder.size()));
  }
  if (!frame.placeholder.empty() || frame.name.find_first_of("&[|\"',;\\}") == 0 || frame.name.starts_with("</"))
    frame.name = {};
  return frame;
}

}  // namespace

bool BareFormat::defer(const BareFrame& read, LogContext& log) {
  using Kind = BareFrame::Kind;
  const BareFrame frame = without_false_name(read);
  // Unwinders end a trace with 0, and some with a small number that they took for a return address.
  constexpr u64 first_page_end = 0x1000;
  if (frame.address < first_page_end) return log.keep_line();

  BareAddress bare{.address = frame.address, .path = frame.path, .program_bases = frame.program_bases};
  if (frame.kind != Kind::running) bare.call_ends_after = frame.kind == Kind::in_call ? 1 : 0;
  // A line with a source file may come between two frames.
  const bool has_inner = last_line_ != 0 && log.line_number() - last_line_ <= 2;
  if (has_inner && frame.hides_signals) bare.inner_address = last_address_;
  last_line_ = log.line_number();
  last_address_ = frame.address;
  is_last_wanted_ = std::make_shared<bool>(true);

  log.defer_bare(
      bare, [this, &log, frame, bare, has_inner, is_wanted = is_last_wanted_](const LogLine& line, std::string& out) {
        if (!has_inner) signals_ = {};
        FrameDescription logged{.runtime_address = frame.address + bare.call_ends_after.value_or(0),
                                .site = site_of_frame(frame.kind != Kind::running),
                                .check = bare.inner_address && !log.is_same_image(frame.address, *bare.inner_address)
                                             ? CodeCheck::may_be_interrupted
                                             : CodeCheck::strict,
                                .name = frame.name,
                                .number = frame.number};
        signals_.prepare(logged);
        if (!*is_wanted) log.pass_frame(frame.number, frame.name);
        const Result result = *is_wanted ? log.name_address(logged, frame.path) : Result();
        signals_.note(frame.path, frame.name, result);
        append_described(out, line, frame.placeholder, result);
      });
  return true;
}

void BareFormat::leave_last_frame(const LogContext& log) {
  if (is_last_wanted_ != nullptr && log.line_number() - last_line_ <= 2) *is_last_wanted_ = false;
}

}  // namespace inspect
