// The one interface in front of the formats of text logs. Each has a file under text/.
#pragma once

#include <memory>
#include <vector>

#include "traces/log_context.h"

namespace inspect {

class TraceFormat {
 public:
  virtual ~TraceFormat() = default;

  /// The format is shown only the lines that hold one of these, so the other lines cost it nothing. Each has at least
  /// two characters.
  virtual std::vector<std::string_view> marks() const = 0;

  /// Returns true if it has written or deferred the line. Otherwise the next format is asked.
  virtual bool read(const LogLine& line, LogContext& log) = 0;
};

std::unique_ptr<TraceFormat> make_android_format();
std::unique_ptr<TraceFormat> make_apple_call_tree_format();
std::unique_ptr<TraceFormat> make_apple_report_format();
std::unique_ptr<TraceFormat> make_boost_format();
std::unique_ptr<TraceFormat> make_coredumpctl_format();
std::unique_ptr<TraceFormat> make_esp_idf_format();
std::unique_ptr<TraceFormat> make_eu_stack_format();
std::unique_ptr<TraceFormat> make_event_viewer_format();
std::unique_ptr<TraceFormat> make_fault_registers_format();
std::unique_ptr<TraceFormat> make_flutter_format();
std::unique_ptr<TraceFormat> make_gdb_format();
std::unique_ptr<TraceFormat> make_glibc_format();
std::unique_ptr<TraceFormat> make_glog_format();
std::unique_ptr<TraceFormat> make_go_format();
std::unique_ptr<TraceFormat> make_hs_err_format();
std::unique_ptr<TraceFormat> make_kernel_oops_format();
std::unique_ptr<TraceFormat> make_kernel_segfault_format();
std::unique_ptr<TraceFormat> make_markup_format();
std::unique_ptr<TraceFormat> make_memory_map_format();
std::unique_ptr<TraceFormat> make_node_format();
std::unique_ptr<TraceFormat> make_perf_script_format();
std::unique_ptr<TraceFormat> make_rust_format();
std::unique_ptr<TraceFormat> make_sanitizer_format();
std::unique_ptr<TraceFormat> make_stackwalk_format();
std::unique_ptr<TraceFormat> make_valgrind_format();
std::unique_ptr<TraceFormat> make_windbg_format();

}  // namespace inspect
