// Linux's line about a process that it killed: `oven[41]: segfault at 0 ip 000055d0c5a01129 sp … in
// oven[55d0c5a01000+1000]`, or `traps: oven[41] trap invalid opcode ip:55d0c5a01129 …`. The brackets hold the mapping
// of code, which is not the start of the image. Newer kernels put the offset in the file, and a comma, before it.
#include "traces/scan.h"
#include "traces/trace_format.h"

namespace inspect {
namespace kernel_segfault_format {
namespace {

using std::string_view;

class Format final : public TraceFormat {
 public:
  std::vector<string_view> marks() const override { return {"segfault at ", " ip:"}; }

  bool read(const LogLine& line, LogContext& log) override {
    string_view rest = line.text();
    if (!scan::past(rest, " ip ") && !scan::past(rest, " ip:")) return false;
    const std::optional<u64> address = scan::bare_hex(rest);
    if (!address || !scan::spaced(rest, "sp")) return false;

    FrameDescription frame{.base = FrameDescription::Base::unknown, .runtime_address = address};
    ImageDescription image{.why_unidentified = "the process ran an address that is in no file"};
    if (scan::past(rest, " in ")) {
      const string_view name = scan::field(rest, '[');
      std::optional<u64> start = scan::bare_hex(rest);
      if (scan::literal(rest, ",")) start = scan::bare_hex(rest);
      const std::optional<u64> size = start && scan::literal(rest, "+") ? scan::bare_hex(rest) : std::nullopt;
      if (!size || !scan::literal(rest, "]")) return false;
      image = {std::string(name.substr(0, name.rfind(" (deleted)")))};
      frame.base = FrameDescription::Base::code_mapping;
      frame.mapping = {*start, *start + *size};
      frame.value = *address - *start;
    }
    append_described(log.out(), line, "", log.name(image, frame));
    return true;
  }
};

}  // namespace
}  // namespace kernel_segfault_format

std::unique_ptr<TraceFormat> make_kernel_segfault_format() {
  return std::make_unique<kernel_segfault_format::Format>();
}

}  // namespace inspect
