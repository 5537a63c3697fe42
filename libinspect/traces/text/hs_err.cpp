// The JVM's hs_err file: `C  [liboven.so+0x1146]  bake+0x18`. The first native frame is the instruction that was
// running. The libraries' paths come much later, in a memory map under "Dynamic libraries".
#include "traces/scan.h"
#include "traces/trace_format.h"

namespace inspect {
namespace hs_err_format {
namespace {

using std::string_view;

class Format final : public TraceFormat {
 public:
  std::vector<string_view> marks() const override {
    return {"+0x", "Native frames:", "Problematic frame:", "Event: ", " in /"};
  }

  bool read(const LogLine& line, LogContext& log) override {
    const string_view text = line.text();
    if (scan::contains_any(text, {"Native frames:", "Problematic frame:"})) first_frame_line_ = log.line_number() + 1;
    if (read_frame(text, log)) return true;
    if (!log.is_holding() || report_ != log.report_number()) return false;
    // What the registers and the stack point to is written much as frames are.
    if (!scan::contains_any(text, {"Event: ", " in /"})) return false;
    log.note_report_line();
    return log.keep_line();
  }

 private:
  bool read_frame(string_view rest, LogContext& log) {
    const size_t plus = rest.find("+0x");
    const size_t bracket = plus == string_view::npos ? plus : rest.rfind('[', plus);
    if (bracket == string_view::npos) return false;
    string_view before = rest.substr(0, bracket);
    const string_view library = rest.substr(bracket + 1, plus - bracket - 1);
    const string_view kind = scan::last_word(before);
    rest.remove_prefix(plus + 1);
    const std::optional<u64> offset = scan::hex(rest);
    if ((kind != "C" && kind != "V") || !offset || !scan::literal(rest, "]")) return false;
    // JDK 20 and later add `(file.cpp:12)` where they find it.
    if (trim(rest).ends_with(')')) return log.keep_frame({}, trim(rest.substr(0, rest.find('+'))));

    const FrameDescription frame{.base = FrameDescription::Base::image_offset,
                                 .value = *offset,
                                 .site = site_of_frame(log.line_number() != first_frame_line_),
                                 .check = CodeCheck::strict,
                                 .name = trim(rest.substr(0, rest.rfind('+')))};
    log.defer([&log, library, frame](const LogLine& line, std::string& out) {
      const ImageDescription* mapped = log.process_images().called(library);
      append_described(out, line, "",
                       log.name(mapped != nullptr ? *mapped : ImageDescription{std::string(library)}, frame));
    });
    report_ = log.report_number();
    return true;
  }

  u64 first_frame_line_ = 0;
  std::optional<u64> report_;
};

}  // namespace
}  // namespace hs_err_format

std::unique_ptr<TraceFormat> make_hs_err_format() { return std::make_unique<hs_err_format::Format>(); }

}  // namespace inspect
