// minidump_stackwalk: ` 1  oven + 0x1135` under `Thread 0`, and the identities last, under `Loaded modules`.
// Breakpad prints return addresses. rust-minidump, which adds `- tid:` to a thread, has stepped back from them.
#include "traces/scan.h"
#include "traces/trace_format.h"

namespace inspect {
namespace stackwalk_format {
namespace {

using std::string_view;

class Format final : public TraceFormat {
 public:
  std::vector<string_view> marks() const override { return {"0x", "Thread ", "Found by:"}; }

  bool read(const LogLine& line, LogContext& log) override {
    string_view text = line.text();
    if (scan::past(text, "Thread ")) has_stepped_back_ = scan::contains(text, " - tid: ");
    const bool is_in_report = log.is_holding() && report_ == log.report_number();
    if (read_frame(line.text(), log)) return true;
    if (!is_in_report) return false;
    if (read_module(line.text(), log)) return log.keep_line();
    // Registers come below each frame.
    if (!scan::contains_any(line.text(), {" = 0x", "Found by:"})) return false;
    log.note_report_line();
    return log.keep_line();
  }

 private:
  bool read_frame(string_view text, LogContext& log) {
    const size_t plus = text.rfind(" + 0x");
    const std::optional<u64> offset = plus == string_view::npos ? std::nullopt : parse_hex(trim(text.substr(plus + 3)));
    if (!offset) return false;
    // A module's name and a function's may have spaces, so the frame's number is the last before the name.
    string_view site = text.substr(0, plus);
    string_view before = site.substr(0, site.find('!'));
    const bool has_name = before.size() < site.size();
    std::optional<u64> number;
    string_view module;
    for (const char* end = before.data() + before.size(); !number && !trim(before).empty();) {
      const string_view word = scan::last_word(before);
      if (!module.empty()) number = parse_decimal(word);
      if (!number) module = {std::to_address(word.begin()), end};
    }
    if (!number || scan::contains_any(module, {"0x", ": "})) return false;

    scan::past(site, "!");
    const FrameDescription frame{
        .base = has_name ? FrameDescription::Base::symbol : FrameDescription::Base::image_offset,
        .value = *offset,
        .symbol = has_name ? site : "",
        .site = site_of_frame(*number > 0 && !has_stepped_back_),

        // A frame that was found by scanning the stack need not follow a call.
        .check = CodeCheck::may_be_interrupted,
        .name = has_name ? site : "",
        .number = number};
    log.defer([&log, module, frame](const LogLine& line, std::string& out) {
      const ImageDescription* listed = log.report_images().called(module);
      FrameDescription placed = frame;
      const std::optional<u64> start = log.report_images().start_of(listed);
      if (start && frame.symbol.empty()) placed.runtime_address = *start + frame.value;
      append_described(out, line, "",
                       log.name(listed != nullptr ? *listed : ImageDescription{std::string(module)}, placed));
    });
    report_ = log.report_number();
    return true;
  }

  /// `0x55d0 - 0x55d4  oven  ???  (main)  (WARNING: No symbols, oven, 5D3A…0)`.
  static bool read_module(string_view text, LogContext& log) {
    text.remove_prefix(std::min(text.find("0x"), text.size()));
    const std::optional<u64> first = scan::hex(text);
    const std::optional<u64> last = first && scan::spaced(text, "-") ? scan::hex(text) : std::nullopt;
    if (!last) return false;
    text = trim(text);
    ImageDescription image{std::string(text.substr(0, text.find(scan::contains(text, "  ") ? "  " : " ")))};
    if (scan::past(text, " symbols, ")) {
      const string_view debug_file = scan::field(text, ',');
      if (debug_file.ends_with(".pdb")) image.pdb_name = debug_file;
      const string_view digits = trim(scan::field(text, ')'));
      if (digits.find_first_not_of('0') != string_view::npos) image.breakpad_id = to_upper(digits);
    }
    log.report_images().add({*first, *last + 1}, std::move(image));
    log.note_image_row();
    return true;
  }

  bool has_stepped_back_ = false;
  std::optional<u64> report_;
};

}  // namespace
}  // namespace stackwalk_format

std::unique_ptr<TraceFormat> make_stackwalk_format() { return std::make_unique<stackwalk_format::Format>(); }

}  // namespace inspect
