// elfutils' eu-stack: `#1  0x0000555555555135 - 1 bake - oven`, where all after the address is optional. With -b the
// next line is `[build ID]@0xLOAD+0xOFFSET`, with -s it is a source line, and with -l a map of modules comes first.
#include "traces/scan.h"
#include "traces/text/bare_frames.h"

namespace inspect {
namespace eu_stack_format {
namespace {

using std::string_view;

/// `[digits]`, which it takes off the text.
Identity take_build_id(string_view& text) {
  while (scan::past(text, "[")) {
    const string_view digits = scan::run_of(text, scan::hex_digits);
    constexpr size_t fewest_digits = 16;
    if (digits.size() >= fewest_digits && scan::literal(text, "]"))
      return parse_identity(Identity::Kind::build_id, digits);
  }
  return {};
}

class Format final : public BareFormat {
 public:
  std::vector<string_view> marks() const override { return {" 0x0", " 0xf", "]@0x", "-0x", "  ["}; }

  bool read(const LogLine& line, LogContext& log) override {
    return read_frame(line.text(), log) || read_frame_module(line.text(), log) || read_map_row(line.text(), log);
  }

 private:
  bool read_frame(string_view rest, LogContext& log) {
    const std::optional<u64> number = scan::frame_number(rest, "0x");
    const size_t width = std::min(rest.find(' '), rest.size());
    const std::optional<u64> address = number && (width == 10 || width == 18) ? scan::hex(rest) : std::nullopt;
    // The sanitizers, gdb, cpptrace and LLVM's own stack dump start their frames alike.
    const bool is_sentence = trim(rest).starts_with("in ") || trim(rest).starts_with("at ");
    if (!address || is_sentence || scan::contains_any(rest, {"+0x", "(/", " /"})) return false;

    const bool is_marked_as_caller = scan::spaced(rest, "- 1");
    BareFrame frame{
        .address = *address,
        .kind = *number == 0 && !is_marked_as_caller ? BareFrame::Kind::running : BareFrame::Kind::return_address,
        .number = number};
    rest = trim(rest);
    const size_t dash = rest.starts_with("- ") ? 0 : rest.rfind(" - ");
    frame.name = trim(rest.substr(0, dash));
    if (dash != string_view::npos) frame.path = trim(rest.substr(dash + 2));
    path_ = frame.path;
    return defer(frame, log);
  }

  bool read_frame_module(string_view rest, LogContext& log) {
    const Identity identity = take_build_id(rest);
    if (!identity) return false;
    if (trim(rest).empty() && log.line_number() == map_row_line_ + 1) {
      log.process_images().add(map_row_, {path_, identity});
      return log.keep_line();
    }
    const std::optional<u64> start = scan::literal(rest, "@") ? scan::hex(rest) : std::nullopt;
    const std::optional<u64> offset = start && scan::literal(rest, "+") ? scan::hex(rest) : std::nullopt;
    if (!offset || !log.is_holding()) return false;
    // The line does not give the module's size, so its range grows to take in each frame.
    const ImageMap::Mapping* known = log.report_images().at(*start);
    const u64 end = std::max(*start + *offset + 2, known != nullptr ? known->range.end : 0);
    log.report_images().add({*start, end}, {path_, identity});
    return log.keep_line();
  }

  /// `0xSTART-0xEND name`. The build ID is on the next line.
  bool read_map_row(string_view text, const LogContext& log) {
    const string_view name = scan::last_word(text);
    string_view range = scan::last_word(text);
    const std::optional<u64> start = scan::hex(range);
    const std::optional<u64> end = start && scan::literal(range, "-") ? scan::hex(range) : std::nullopt;
    if (!end) return false;
    map_row_ = {*start, *end};
    map_row_line_ = log.line_number();
    path_ = name;
    return false;
  }

  /// Of the last frame or row.
  std::string path_;
  AddressRange map_row_;
  u64 map_row_line_ = ~u64{0};
};

}  // namespace
}  // namespace eu_stack_format

std::unique_ptr<TraceFormat> make_eu_stack_format() { return std::make_unique<eu_stack_format::Format>(); }

}  // namespace inspect
