#include "traces/text_log.h"

#include <bit>

namespace inspect {
namespace {

/// Where two could read a line, the one with the stricter grammar comes first.
constexpr std::array format_makers{
    make_markup_format,
    make_sanitizer_format,
    make_android_format,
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
};

constexpr u32 unknown_frames_bit = 1U << format_makers.size();

}  // namespace

TextLog::TextLog(ProcessState& process, const LogOptions& options) : context_(process, options) {
  for (const auto make : format_makers) {
    const u32 bit = 1U << formats_.size();
    for (const std::string_view mark : formats_.emplace_back(make())->marks()) marks_.add(mark, bit);
  }
  for (const std::string_view mark : UnknownFrames::marks()) marks_.add(mark, unknown_frames_bit);
}

void TextLog::add(const LogLine& line, std::string& out) {
  const u32 owners = line.may_hold_frame() ? marks_.find(line.text()) : 0;
  if (owners == 0) {
    context_.copy(line);
    return context_.drain(out);
  }
  const LogLine& own = context_.begin_line(line.raw());
  bool is_read = false;
  for (u32 rest = owners & ~unknown_frames_bit; rest != 0 && !is_read; rest &= rest - 1) {
    is_read = formats_[std::countr_zero(rest)]->read(own, context_);
  }
  if (is_read) {
    unknown_frames_.note_known_line();
  } else {
    context_.out() += line.raw();
    if ((owners & unknown_frames_bit) != 0) unknown_frames_.examine(line.text(), context_.line_number());
  }
  context_.end_line();
  context_.drain(out);
}

void TextLog::release(std::string& out) {
  context_.release();
  context_.drain(out);
}

}  // namespace inspect
