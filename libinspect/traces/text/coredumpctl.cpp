// systemd's coredumpctl and journal: `#1  0x0000557d2c401135 n/a (oven + 0x1135)`. Frames after the first are return
// addresses. Releases 249 to 252 list each module's build ID above the frames.
#include <map>

#include "traces/scan.h"
#include "traces/text/signal_frames.h"
#include "traces/trace_format.h"

namespace inspect {
namespace coredumpctl_format {
namespace {

using std::string_view;

class Format final : public TraceFormat {
 public:
  std::vector<string_view> marks() const override {
    return {" + 0x", "n/a (n/a)", "build-id", "Executable: ", "dumped core."};
  }

  bool read(const LogLine& line, LogContext& log) override {
    learn_modules(line.text());
    string_view rest = line.text();
    const std::optional<u64> number = scan::frame_number(rest, "0x");
    const std::optional<u64> address = number ? scan::hex(rest) : std::nullopt;
    rest = trim(rest);
    const size_t open = rest.find(" (");
    if (!address || open == string_view::npos || !rest.ends_with(')')) return false;
    const string_view symbol = rest.substr(0, open);
    const string_view place = rest.substr(open + 2, rest.size() - open - 3);
    const size_t plus = place.rfind(" + 0x");
    const string_view module = place.substr(0, plus);
    const std::optional<u64> offset = plus == string_view::npos ? std::nullopt : parse_hex(place.substr(plus + 3));
    if (!offset && module != unknown) return false;

    const bool has_name = symbol != unknown;
    FrameDescription frame{
        .base = module == unknown ? FrameDescription::Base::unknown : FrameDescription::Base::image_offset,
        .value = offset.value_or(0),
        .runtime_address = address,
        .site = site_of_frame(*number > 0),
        .name = has_name ? symbol : "",
        .number = number};
    signals_.prepare(frame);
    const Result result = log.name(module == unknown ? ImageDescription() : image_of(module), frame);
    signals_.note(module, has_name ? symbol : "", result);
    append_described(log.out(), line, has_name ? "" : symbol, result);
    return true;
  }

 private:
  static constexpr string_view unknown = "n/a";

  void learn_modules(string_view text) {
    constexpr size_t most_modules = 10'000;
    if (scan::contains(text, "dumped core.") || build_ids_.size() == most_modules) build_ids_.clear();
    if (scan::past(text, "Executable: ")) executable_ = trim(text);
    if (!scan::past(text, "odule ")) return;
    const string_view name = text.substr(0, text.find(" with build-id"));
    if (!scan::past(text, " with build-id")) return;
    scan::run_of(text, ": ");
    build_ids_[std::string(name)] = parse_identity(Identity::Kind::build_id, trim(text));
  }

  ImageDescription image_of(string_view module) const {
    ImageDescription image{std::string(module == base_name(executable_) ? executable_ : module)};
    if (const auto known = build_ids_.find(module); known != build_ids_.end()) image.identity = known->second;
    return image;
  }

  std::string executable_;
  std::map<std::string, Identity, std::less<>> build_ids_;
  SignalFrames signals_;
};

}  // namespace
}  // namespace coredumpctl_format

std::unique_ptr<TraceFormat> make_coredumpctl_format() { return std::make_unique<coredumpctl_format::Format>(); }

}  // namespace inspect
