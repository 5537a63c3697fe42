// gdb's backtrace: `#1  0x0000555555555135 in ?? () from /lib/libx.so`. Frame 0 and the frame below a signal handler
// are running instructions, and the others are return addresses.
#include <utility>

#include "traces/scan.h"
#include "traces/text/bare_frames.h"

namespace inspect {
namespace gdb_format {
namespace {

using std::string_view;

class Format final : public BareFormat {
 public:
  std::vector<string_view> marks() const override { return {" ()", ") at ", "<signal handler called>"}; }

  bool read(const LogLine& line, LogContext& log) override {
    string_view rest = line.text();
    if (const std::optional<u64> number = scan::frame_number(rest, "<signal handler called>")) {
      interrupted_ = *number + 1;
      return log.keep_frame(number, rest);
    }
    const std::optional<u64> number = scan::frame_number(rest, "0x");
    const std::optional<u64> address = number ? scan::hex(rest) : std::nullopt;
    if (!address) return read_inlined_frame(line.text(), log);
    if (!scan::spaced(rest, "in ")) return false;
    const bool is_running = *number == 0 || std::exchange(interrupted_, std::nullopt) == number;
    if (scan::contains(rest, ") at ")) return log.keep_frame(number, rest.substr(0, rest.find(" (")));

    const size_t arguments = rest.rfind(" ()");
    if (arguments == string_view::npos) return false;
    BareFrame frame{.address = *address,
                    .kind = is_running ? BareFrame::Kind::running : BareFrame::Kind::return_address,
                    .hides_signals = false,
                    .number = number};
    if (rest.substr(0, arguments) == "??") {
      frame.placeholder = rest.substr(0, arguments + 3);
    } else {
      frame.name = rest.substr(0, arguments);
    }
    rest.remove_prefix(arguments + 3);
    if (scan::spaced(rest, "from ")) frame.path = trim(rest);
    return defer(frame, log);
  }

 private:
  /// gdb leaves the address out where it is that of the frame above, or starts a line.
  static bool read_inlined_frame(string_view rest, LogContext& log) {
    const std::optional<u64> number = scan::frame_number(rest, "");
    const bool has_place = scan::contains(rest, ") at ") && parse_decimal(trim(rest.substr(rest.rfind(':') + 1)));
    return number && has_place && log.keep_frame(number, rest.substr(0, rest.find(" (")));
  }

  /// The number of the frame below a signal handler.
  std::optional<u64> interrupted_;
};

}  // namespace
}  // namespace gdb_format

std::unique_ptr<TraceFormat> make_gdb_format() { return std::make_unique<gdb_format::Format>(); }

}  // namespace inspect
