// Dart in a release build: `#00 abs 0000007f92d8b467 virt 00000000013f7467 _kDartIsolateSnapshotInstructions+0x25e9c7`.
// `virt` is the address in the file, already stepped back. A snapshot that was built from assembly, as for iOS, has
// only the symbol and its offset.
#include <map>

#include "traces/scan.h"
#include "traces/trace_format.h"

namespace inspect {
namespace flutter_format {
namespace {

using std::string_view;

class Format final : public TraceFormat {
 public:
  std::vector<string_view> marks() const override { return {" abs ", "build_id: '", " arch: "}; }

  bool read(const LogLine& line, LogContext& log) override {
    string_view rest = line.text();
    const std::optional<u64> number = scan::frame_number(rest, "abs ");
    if (!number) return read_header(rest);
    scan::spaced(rest, "abs");
    FrameDescription frame{.runtime_address = scan::bare_hex(rest), .number = number};
    const u64 unit = scan::spaced(rest, "unit") ? scan::decimal(rest).value_or(root_unit) : root_unit;
    const std::optional<u64> address = scan::spaced(rest, "virt") ? scan::bare_hex(rest) : std::nullopt;
    scan::gap(rest);
    const string_view symbol = scan::field(rest, '+');
    const std::optional<u64> offset = scan::hex(rest);
    if (!frame.runtime_address || (!address && !offset)) return false;
    if (scan::spaced(rest, "in ")) return log.keep_frame(number, trim(rest));
    frame.value = address.value_or(offset.value_or(0));
    if (!address) {
      frame.base = FrameDescription::Base::symbol;
      frame.symbol = symbol;
    }
    // `--split-debug-info` writes `app.android-arm64.symbols`.
    ImageDescription image{.path = "app", .arch = arch_, .spelling = ImageDescription::Spelling::loose};
    if (const auto known = build_ids_.find(unit); known != build_ids_.end()) image.identity = known->second;
    if (!image.identity && unit != root_unit)
      image.why_unidentified = "the trace does not give this loading unit's build ID";
    append_described(log.out(), line, "", log.name(image, frame));
    return true;
  }

 private:
  static constexpr u64 root_unit = 1;

  bool read_header(string_view text) {
    constexpr size_t most_units = 4096;
    if (string_view rest = text; scan::contains(text, "os: ") && scan::past(rest, " arch: ")) {
      const string_view arch = scan::word(rest);
      arch_ = arch == "x64" ? "x86_64" : arch == "ia32" ? "i386" : arch;
      build_ids_.clear();
    }
    string_view unit = text;
    const u64 number = scan::past(unit, "loading_unit: ") ? scan::decimal(unit).value_or(0) : root_unit;
    if (build_ids_.size() < most_units && scan::past(text, "build_id: '"))
      build_ids_[number] = parse_identity(Identity::Kind::build_id, scan::field(text, '\''));
    return false;
  }

  std::string arch_;
  /// By loading unit.
  std::map<u64, Identity> build_ids_;
};

}  // namespace
}  // namespace flutter_format

std::unique_ptr<TraceFormat> make_flutter_format() { return std::make_unique<flutter_format::Format>(); }

}  // namespace inspect
