// Rust's panics: `  18:     0x55a69161e9c1 - <unknown>`. Every address is a return address.
#include "traces/scan.h"
#include "traces/text/bare_frames.h"

namespace inspect {
namespace rust_format {
namespace {

using std::string_view;

class Format final : public BareFormat {
 public:
  std::vector<string_view> marks() const override {
    return {" - ", "   at ", "::", ": main", ": <unknown>", "stack backtrace:", "RUST_BACKTRACE=full"};
  }

  bool read(const LogLine& line, LogContext& log) override {
    const string_view text = line.text();
    if (scan::contains(text, "stack backtrace:")) heading_line_ = log.line_number();
    if (scan::contains(text, "   at ")) leave_last_frame(log);
    if (lacks_address(text, log)) {
      log.name({.path = "a Rust backtrace",
                .why_unidentified = "it has no addresses; run the program with RUST_BACKTRACE=full"},
               {.base = FrameDescription::Base::unknown});
      return log.keep_line();
    }

    const size_t dash = text.find(" - ");
    if (dash == string_view::npos) return read_named_frame(text, log);
    string_view before = text.substr(0, dash);
    string_view digits = scan::last_word(before);
    const std::optional<u64> address = scan::hex(digits);
    string_view number = scan::last_word(before);
    if (!address || !digits.empty() || !is_frame_number(number)) return false;
    BareFrame frame{.address = *address, .number = scan::decimal(number)};
    frame.name = trim(text.substr(dash + 3));
    return defer(frame, log);
  }

 private:
  static bool is_frame_number(string_view word) { return scan::decimal(word) && word == ":"; }

  /// The short form is `2: shop::charge`, with the place on the line below.
  bool read_named_frame(string_view text, LogContext& log) {
    constexpr u64 longest_gap = 4;
    text = trim(text);
    const std::optional<u64> number = scan::decimal(text);
    if (!number || !scan::literal(text, ": ") || !heading_line_ ||
        log.line_number() > std::max(*heading_line_, named_line_) + longest_gap)
      return false;
    named_line_ = log.line_number();
    return log.keep_frame(number, text);
  }

  /// The short form prints no addresses. With no symbols either, it prints `<unknown>` or no frame at all.
  bool lacks_address(string_view text, const LogContext& log) const {
    if (scan::contains(text, "RUST_BACKTRACE=full")) return heading_line_ && log.line_number() == *heading_line_ + 1;
    return heading_line_ && scan::last_word(text) == "<unknown>" && is_frame_number(scan::last_word(text));
  }

  std::optional<u64> heading_line_;
  u64 named_line_ = 0;
};

}  // namespace
}  // namespace rust_format

std::unique_ptr<TraceFormat> make_rust_format() { return std::make_unique<rust_format::Format>(); }

}  // namespace inspect
