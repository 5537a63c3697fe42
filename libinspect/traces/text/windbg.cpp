// WinDbg's stacks: ``01 000000a1`7c8ff8b0 00007ff6`1a2b1040     oven+0x1040``, or `oven!bake+0x12`, with or without
// the frame's number and arguments. The call site of each row but the first is a return address.
#include <utility>

#include "traces/scan.h"
#include "traces/trace_format.h"

namespace inspect {
namespace windbg_format {
namespace {

using std::string_view;

/// Eight digits, or sixteen with or without a backtick.
bool is_pointer(string_view word) {
  const bool has_width = word.size() == 8 || word.size() == 16 || (word.size() == 17 && word[8] == '`');
  return has_width && word.find_first_not_of("0123456789abcdef`") == string_view::npos;
}

class Format final : public TraceFormat {
 public:
  std::vector<string_view> marks() const override { return {"+0x", "Child-SP", "ChildEBP", "STACK_TEXT:"}; }

  bool read(const LogLine& line, LogContext& log) override {
    string_view rest = line.text();
    if (scan::contains_any(rest, {"Child-SP", "ChildEBP", "STACK_TEXT:"})) position_ = Position::first;
    const size_t plus = rest.rfind("+0x");
    if (plus == string_view::npos) return false;

    // A row starts with the stack pointer and the return address, and its site is the first word after the arguments.
    string_view number;
    string_view word;
    unsigned pointers = 0;
    while (!(word = scan::word(rest)).empty()) {
      if (is_pointer(word)) {
        ++pointers;
      } else if (pointers < 2) {
        number = word;
        pointers = 0;
      } else if (word != ":") {
        break;
      }
    }
    if (word.empty() || word.data() > &line.text()[plus]) return false;
    string_view site(word.begin(), line.text().begin() + plus);
    rest = line.text().substr(plus + 1);
    const std::optional<u64> offset = scan::hex(rest);
    if (!offset || (!scan::contains(site, "!") && scan::contains(site, " "))) return false;

    Position position = std::exchange(position_, Position::unknown);
    if (log.line_number() == last_line_ + 1) position = Position::later;
    if (number.size() == 2 && parse_hex(number)) position = number == "00" ? Position::first : Position::later;
    last_line_ = log.line_number();
    if (scan::contains(rest, " @ ")) return log.keep_frame({}, site.substr(site.find('!') + 1));

    const string_view module = scan::field(site, '!');
    const FrameDescription frame{
        .base = site.empty() ? FrameDescription::Base::image_offset : FrameDescription::Base::symbol,
        .value = *offset,
        .symbol = site,
        .site = site_of_frame(position != Position::first),
        .check =
            position == Position::unknown || follows_dispatcher_ ? CodeCheck::may_be_interrupted : CodeCheck::strict,
        .name = site};
    follows_dispatcher_ = site.starts_with("KiUserExceptionDispatch") || site.starts_with("KiPageFault") ||
                          (module == "ntdll" && site.empty());
    append_described(log.out(), line, "",
                     log.name({.path = std::string(module), .spelling = ImageDescription::Spelling::loose}, frame));
    return true;
  }

 private:
  enum class Position { unknown, first, later };

  /// Of the next row, by the heading above it.
  Position position_ = Position::unknown;
  u64 last_line_ = ~u64{0};
  /// Below the system's dispatcher of exceptions lies the instruction that faulted.
  bool follows_dispatcher_ = false;
};

}  // namespace
}  // namespace windbg_format

std::unique_ptr<TraceFormat> make_windbg_format() { return std::make_unique<windbg_format::Format>(); }

}  // namespace inspect
