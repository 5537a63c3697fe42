// The call trees of Apple's `sample` and `spindump`, in which a caller stands above its callees:
//   2571 ???  (in Oven)  load address 0x104a00000 + 0x3f20  [0x104a03f20]
//   1000  ??? (Oven + 16160) [0x104a03f20]
// A frame with a deeper one below it is a return address. The images come last, as in a crash report.
#include "traces/scan.h"
#include "traces/text/apple_lines.h"
#include "traces/trace_format.h"

namespace inspect {
namespace apple_call_tree_format {
namespace {

using std::string_view;

struct TreeFrame {
  /// The column of the count of samples.
  size_t depth = 0;
  /// spindump marks the kernel's frames, which no call in the frame above leads to.
  bool is_kernel = false;
  /// One of these is empty.
  string_view placeholder;
  string_view name;
  string_view image;
  u64 address = 0;
  std::optional<u64> load_address;
  bool has_line = false;
};

/// Reads `(in Image)  load address 0xLOAD + 0x20`, `(in Image) + 32` or `(Image + 32)` off the end of `text`.
bool take_place(string_view& text, TreeFrame& frame) {
  if (const size_t in = text.rfind(" (in "); in != string_view::npos) {
    string_view rest = text.substr(in + 5);
    frame.image = rest.substr(0, rest.rfind(')'));
    if (scan::past(rest, "load address ")) frame.load_address = scan::hex(rest);
    text = text.substr(0, in);
    return true;
  }
  const size_t plus = text.rfind(" + ");
  const size_t open = plus == string_view::npos ? plus : text.rfind(" (", plus);
  if (open == string_view::npos || !text.ends_with(')')) return false;
  const std::optional<u64> offset = parse_decimal(text.substr(plus + 3, text.size() - plus - 4));
  if (!offset) return false;
  frame.image = text.substr(open + 2, plus - open - 2);
  frame.has_line = scan::contains(frame.image, " in ");
  frame.load_address = frame.address - *offset;
  text = text.substr(0, open);
  return true;
}

std::optional<TreeFrame> parse_tree_frame(string_view line) {
  const size_t bracket = line.rfind(" [0x");
  string_view after = line.substr(bracket + 2);
  const std::optional<u64> address = scan::hex(after);
  if (!address) return std::nullopt;
  TreeFrame frame{.address = *address};
  string_view before = line.substr(0, line.find_last_not_of(' ', bracket) + 1);
  if (!take_place(before, frame)) return std::nullopt;
  // sample lists several addresses where it has merged the frames of one function, and puts a source line last.
  frame.has_line |= !scan::literal(after, "]") || scan::contains(after, ":");

  // A prefix may have numbers too, so the count is the last that has a name after it.
  for (string_view rest = before, word; !(word = scan::word(rest)).empty();) {
    const bool is_kernel = scan::literal(word, "*");
    if (!parse_decimal(word) || trim(rest).empty()) continue;
    frame.depth = static_cast<size_t>(word.data() - line.data());
    frame.is_kernel = is_kernel;
    frame.placeholder = trim(rest) == "???" ? trim(rest) : "";
    frame.name = frame.placeholder.empty() ? trim(rest) : "";
  }
  return frame.depth > 0 || !frame.placeholder.empty() ? std::optional(frame) : std::nullopt;
}

Result name_frame(const TreeFrame& frame, bool is_caller, LogContext& log) {
  const ImageMap::Mapping* row = log.report_images().at(frame.load_address.value_or(frame.address));
  const u64 load_address = frame.load_address.value_or(row != nullptr ? row->range.begin : 0);
  const FrameDescription logged{
      .base = load_address != 0 ? FrameDescription::Base::image_offset : FrameDescription::Base::unknown,
      .value = frame.address - load_address,
      .runtime_address = frame.address,
      .site = site_of_frame(is_caller),
      .name = frame.name};
  if (row != nullptr && row->range.begin == load_address) return log.name(*row->image, logged);
  return log.name({.path = std::string(frame.image),
                   .why_unidentified = "the report has no row for it under Binary Images, so its UUID is unknown"},
                  logged);
}

class Format final : public TraceFormat {
 public:
  std::vector<string_view> marks() const override { return {" [0x"}; }

  bool read(const LogLine& line, LogContext& log) override {
    const std::optional<TreeFrame> frame = parse_tree_frame(line.text());
    if (!frame) return false;
    const bool is_callee =
        log.line_number() == last_line_ + 1 && frame->depth > last_.depth && frame->is_kernel == last_.is_kernel;
    if (is_callee) *is_last_a_caller_ = true;
    last_ = *frame;
    last_line_ = log.line_number();
    is_last_a_caller_ = std::make_shared<bool>(false);
    log.defer([&log, frame, is_caller = is_last_a_caller_](const LogLine& held, std::string& out) {
      if (frame->has_line) log.pass_frame({}, frame->name, frame->image);
      const Result result = frame->has_line ? Result() : name_frame(*frame, *is_caller, log);
      const char* lead = frame->placeholder.empty() ? " in " : "";
      auto texts =
          each_frame(result, [&](const ResultFrame& named) { return lead + apple::describe_frame(result, named); });
      std::ranges::reverse(texts);
      held.append_each(out, frame->placeholder.empty() ? held.end() : frame->placeholder, texts);
    });
    return true;
  }

 private:
  TreeFrame last_;
  u64 last_line_ = ~u64{0};
  std::shared_ptr<bool> is_last_a_caller_;
};

}  // namespace
}  // namespace apple_call_tree_format

std::unique_ptr<TraceFormat> make_apple_call_tree_format() {
  return std::make_unique<apple_call_tree_format::Format>();
}

}  // namespace inspect
