// Linux's oops and warnings: `RIP: 0010:bake+0x1c/0x80 [oven]`, and a call trace of the same. The size after the slash
// chooses among functions of one name. A frame after `?` was only found on the stack, and keeps its mark.
#include "traces/scan.h"
#include "traces/trace_format.h"

namespace inspect {
namespace kernel_oops_format {
namespace {

using std::string_view;

/// Where each architecture prints the instruction that was running.
bool is_running_label(string_view before) {
  return scan::contains_any(before,
                            {"RIP: ", "EIP: ", "EIP is at ", " IP: ", "pc : ", "PC is at ", "NIP ", "ERA: ", "PSW "});
}

class Format final : public TraceFormat {
 public:
  std::vector<string_view> marks() const override { return {"/0x"}; }

  bool read(const LogLine& line, LogContext& log) override {
    // arm's `[<c01>] (callee+0x1c/0x80) from [<c02>] (caller+0x8/0x40)` has the line's own frame first.
    const size_t plus = line.text().rfind("+0x", line.text().find("/0x"));
    if (plus == string_view::npos) return false;
    string_view before = line.text().substr(0, plus);
    string_view rest = line.text().substr(plus + 1);
    const std::optional<u64> offset = scan::hex(rest);
    const std::optional<u64> size = offset && scan::literal(rest, "/") ? scan::hex(rest) : std::nullopt;
    const string_view symbol = before.substr(before.find_last_of(" \t:(]=") + 1);
    if (!size || symbol.empty()) return false;
    before.remove_suffix(symbol.size());

    // A WARNING line names the instruction that warned, and arm64 starts its call trace with that of `pc :`.
    const std::string place(symbol.begin(), rest.begin());
    const bool is_labelled = is_running_label(before) || scan::contains(before, "WARNING: ");
    if (is_labelled) running_ = place;
    const bool is_running = is_labelled || place == running_ || *offset == 0 || trim(rest).ends_with("(P)");
    const bool is_guess = trim(before).ends_with('?') || scan::contains(rest, "(unreliable)");
    const FrameDescription frame{.base = FrameDescription::Base::symbol,
                                 .value = *offset,
                                 .symbol = symbol,
                                 .symbol_size = *size,
                                 .site = site_of_frame(!is_running),
                                 .name = symbol,
                                 .is_optional = is_guess};
    append_described(log.out(), line, "", log.name(image_in(rest), frame));
    return true;
  }

 private:
  /// `[module]`, or with CONFIG_STACKTRACE_BUILD_ID `[module build-ID]`; otherwise the kernel itself.
  static ImageDescription image_in(string_view rest) {
    if (!scan::spaced(rest, "[") || rest.starts_with('<'))
      return {.path = "vmlinux", .spelling = ImageDescription::Spelling::kernel};
    string_view inside = scan::field(rest, ']');
    ImageDescription image{.path = std::string(scan::word(inside)) + ".ko",
                           .spelling = ImageDescription::Spelling::loose};
    image.identity = parse_identity(Identity::Kind::build_id, scan::word(inside));
    return image;
  }

  /// The last place that was labelled as running.
  std::string running_;
};

}  // namespace
}  // namespace kernel_oops_format

std::unique_ptr<TraceFormat> make_kernel_oops_format() { return std::make_unique<kernel_oops_format::Format>(); }

}  // namespace inspect
