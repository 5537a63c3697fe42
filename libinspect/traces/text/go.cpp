// Go's traceback: `goroutine 1 [running]:`, and then each function on a line above its place. These frames need no
// names, so only the goroutine that crashed is read, for a caller that wants its stack.
#include <utility>

#include "traces/scan.h"
#include "traces/trace_format.h"

namespace inspect {
namespace go_format {
namespace {

using std::string_view;

class Format final : public TraceFormat {
 public:
  std::vector<string_view> marks() const override {
    return {"goroutine ", "panic: ", "fatal error: ", "PC=0x", "()", "(0x", "(...)", "({", "(_"};
  }

  bool read(const LogLine& line, LogContext& log) override {
    const string_view text = trim(line.text());
    if (string_view rest = text; text.ends_with("]:") && scan::past(rest, "goroutine ") && scan::decimal(rest)) {
      start_goroutine(log);
    } else if (scan::contains_any(text, {"panic: ", "fatal error: ", "PC=0x"})) {
      crash_line_ = log.line_number();
      is_panic_ = !scan::contains(text, "PC=0x");
    } else if (last_line_ && log.line_number() <= *last_line_ + longest_gap && text.ends_with(')')) {
      last_line_ = log.line_number();
      string_view call = text.substr(0, text.rfind('('));
      const string_view function = scan::last_word(call);
      return log.keep_frame({}, function == "panic" ? "runtime.gopanic" : function);
    }
    return false;
  }

 private:
  /// A frame's place comes between two frames, and so may a count of those that are elided.
  static constexpr u64 longest_gap = 3;

  void start_goroutine(LogContext& log) {
    // A fatal error has the runtime's own stack above the goroutine's.
    constexpr u64 longest_preamble = 64;
    const std::optional<u64> crash_line = std::exchange(crash_line_, std::nullopt);
    last_line_.reset();
    if (!crash_line || log.line_number() > *crash_line + longest_preamble) return;
    last_line_ = log.line_number();
    if (is_panic_) log.outline().note_crash("panic");
  }

  std::optional<u64> crash_line_;
  bool is_panic_ = false;
  /// Nothing outside the goroutine that crashed.
  std::optional<u64> last_line_;
};

}  // namespace
}  // namespace go_format

std::unique_ptr<TraceFormat> make_go_format() { return std::make_unique<go_format::Format>(); }

}  // namespace inspect
