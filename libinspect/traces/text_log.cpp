#include "traces/text_log.h"

#include <bit>

#include "traces/joined_lines.h"
#include "traces/scan.h"

namespace inspect {
namespace {

constexpr std::array format_makers{
    make_markup_format,
    make_sanitizer_format,
    make_android_format,
    make_flutter_format,
    make_perf_script_format,
    make_coredumpctl_format,
    make_gdb_format,
    make_eu_stack_format,
    make_valgrind_format,
    make_kernel_segfault_format,
    make_kernel_oops_format,
    make_rust_format,
    make_glog_format,
    make_boost_format,
    make_hs_err_format,
    make_windbg_format,
    make_event_viewer_format,
    make_stackwalk_format,
    make_esp_idf_format,
    make_apple_call_tree_format,
    make_glibc_format,
    make_node_format,
    make_memory_map_format,
    make_apple_report_format,
    make_fault_registers_format,
    make_go_format,
};

constexpr u32 unknown_frames_bit = 1U << format_makers.size();
constexpr u32 crash_bit = unknown_frames_bit << 1;
constexpr u32 thread_bit = unknown_frames_bit << 2;
static_assert(thread_bit != 0, "each format needs a bit of the mask that MarkFinder gives");

}  // namespace

std::span<const TextLog::MakeFormat> TextLog::all_formats() { return format_makers; }

TextLog::TextLog(ProcessState& process, const LogOptions& options, std::span<const MakeFormat> formats)
    : context_(process, options), evidence_(process, context_.process_images(), options.load_address) {
  for (const auto make : formats) {
    const u32 bit = 1U << formats_.size();
    for (const std::string_view mark : formats_.emplace_back(make())->marks()) marks_.add(mark, bit);
  }
  for (const std::string_view mark : UnknownFrames::marks()) marks_.add(mark, unknown_frames_bit);
  for (const std::string_view mark : ReportOutline::crash_marks()) marks_.add(mark, crash_bit);
  if (!context_.wants_positions()) return;
  for (const std::string_view mark : ReportOutline::thread_marks()) marks_.add(mark, thread_bit);
}

void TextLog::add(const LogLine& line, std::string& out) {
  u32 owners = line.may_hold_frame() || !context_.has_frames() ? marks_.find(line.text()) : 0;
  // Go's JSON, and so Docker's, spells `<` as an escape.
  if (line.may_hold_frame() && line.text().ends_with('}') && scan::contains(line.text(), "\\u"))
    owners |= marks_.find(LogLine(line.raw(), LogLine::View::message).text());
  if (std::optional<std::string> cause = (owners & crash_bit) != 0 ? crash_sign_in(line.text()) : std::nullopt) {
    evidence_.note_sign(line.text());
    context_.outline().note_crash(std::move(*cause));
  }
  if ((owners & thread_bit) != 0) context_.outline().note_thread_heading(line.text());
  if (((owners & unknown_frames_bit) != 0 || !line.may_hold_frame()) && add_joined_lines(line, out)) return;
  owners &= line.may_hold_frame() ? crash_bit - 1 : 0;
  if (owners == 0) {
    if (!context_.has_frames()) evidence_.examine(line.text());
    context_.copy(line);
    return context_.drain(out);
  }
  const LogLine& own = context_.begin_line(line.raw());
  // A format counts on its mark, which may be in another field of a record.
  const u32 readers = (own.is_message() ? marks_.find(own.text()) : owners) & (unknown_frames_bit - 1);
  bool is_read = false;
  for (u32 rest = readers; rest != 0 && !is_read; rest &= rest - 1) {
    is_read = formats_[std::countr_zero(rest)]->read(own, context_);
  }
  if (is_read) {
    unknown_frames_.note_known_line();
    if (has_offsets_of_several_frames(line.text()))
      note_lost_frames("only one frame of a line is read, and this one holds several", line.text());
  } else {
    context_.out() += line.raw();
    if (!context_.has_frames()) evidence_.examine(line.text());
    if ((owners & unknown_frames_bit) != 0) examine_unread(line.text());
  }
  context_.end_line();
  context_.drain(out);
}

void TextLog::examine_unread(std::string_view text) {
  const u64 whole_before = unknown_frames_.whole_frames();
  unknown_frames_.examine(text, context_.line_number());
  // Such frames need no names, but a caller that wants each crash's stack would not hear of this one.
  if (unknown_frames_.whole_frames() > whole_before && context_.has_listener() && context_.outline().awaits_frames())
    note_lost_frames("a crash has named frames in a layout that is not read", text);
}

void TextLog::note_lost_frames(std::string_view why, std::string_view text) {
  if (!lost_frames_) lost_frames_ = make_reason(ReasonCode::not_understood, "{}: {}", why, scan::quote(text));
}

bool TextLog::add_joined_lines(const LogLine& line, std::string& out) {
  // A log may be quoted in a record that is quoted in another.
  constexpr unsigned deepest_embedding = 3;
  if (depth_ == deepest_embedding) return false;
  const std::vector<std::string_view> pieces = split_between_frames(line.text());
  // An exception's text may quote lines with addresses, and must not end the wait for its report's images.
  if (pieces.empty() && context_.is_holding()) return false;
  std::vector<EmbeddedLog> logs = embedded_logs_in(line.text(), !pieces.empty());
  if (logs.empty() && pieces.empty()) return false;
  if (logs.empty()) logs.push_back({line.text(), join(pieces, "\n"), "\n"});

  release(out);
  ++depth_;
  std::vector<LogLine::Change> changes;
  for (const EmbeddedLog& log : logs) {
    std::string rewritten;
    for (std::string_view rest = log.lines; !rest.empty();) add(LogLine(scan::line(rest)), rewritten);
    release(rewritten);
    if (context_.writes_json()) {
      out += rewritten;
    } else if (rewritten != log.lines) {
      changes.push_back({log.part, log.encode(rewritten)});
    }
  }
  --depth_;
  if (!context_.writes_json()) line.append_changed(out, changes);
  if (!context_.has_frames()) evidence_.examine(line.text());
  return true;
}

Reason TextLog::why_unread() const {
  if (lost_frames_) return lost_frames_;
  // The frames of other reports do not account for a microdump.
  if (evidence_.reason().code == ReasonCode::crash_file) return evidence_.reason();
  const bool is_explained = context_.has_frames() || unknown_frames_.whole_frames() > 0;
  Reason unknown = unknown_frames_.reason();
  if (unknown || is_explained) return unknown;
  return evidence_.reason() ? evidence_.reason() : unknown_frames_.hint();
}

void TextLog::release(std::string& out) {
  context_.release();
  context_.drain(out);
}

}  // namespace inspect
