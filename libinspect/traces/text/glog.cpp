// glog and Abseil: `    @     0x55c106ba74ce (unknown)`, where Abseil puts the frame's size before the name.
// `PC: @` is the instruction that was running, and the trace may hold it again below the signal handler.
#include "traces/scan.h"
#include "traces/text/bare_frames.h"

namespace inspect {
namespace glog_format {
namespace {

using std::string_view;

class Format final : public BareFormat {
 public:
  std::vector<string_view> marks() const override { return {"@ "}; }

  bool read(const LogLine& line, LogContext& log) override {
    string_view rest = line.text();
    scan::past(rest, "@ ");
    const string_view before(line.text().begin(), rest.begin() - 2);
    // In a sentence such as `buffer @ 0x7f00 freed`, a word comes just before.
    const bool is_pc = before.ends_with("PC: ");
    const bool is_indented =
        before.empty() || before.ends_with("  ") || before == " " || scan::contains(rest, "(unknown)");
    scan::gap(rest);
    const std::optional<u64> address = is_pc || is_indented ? scan::hex(rest) : std::nullopt;
    if (!address || !(scan::gap(rest) || rest.empty())) return false;

    if (is_pc) pc_ = *address;
    BareFrame frame{.address = *address,
                    .kind = *address == pc_ ? BareFrame::Kind::running : BareFrame::Kind::return_address};
    string_view after_size = rest;
    const string_view size = scan::word(after_size);
    const bool is_size = parse_decimal(size) || (size == "(unknown)" && after_size.starts_with("  "));
    frame.name = trim(is_size && !trim(after_size).empty() ? after_size : rest);
    return defer(frame, log);
  }

 private:
  u64 pc_ = 0;
};

}  // namespace
}  // namespace glog_format

std::unique_ptr<TraceFormat> make_glog_format() { return std::make_unique<glog_format::Format>(); }

}  // namespace inspect
