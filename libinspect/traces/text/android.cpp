// Android's tombstones and logcat:
//   #01 pc 00000000000105f4  /data/app/base.apk!liboven.so (offset 0x1000) (bake+20) (BuildId: 12ab…)
// The number is a file address, and libunwindstack has already stepped back from a return address.
#include "traces/scan.h"
#include "traces/trace_format.h"

namespace inspect {
namespace android_format {
namespace {

using std::string_view;

class Format final : public TraceFormat {
 public:
  std::vector<string_view> marks() const override { return {" pc ", "ABI: '"}; }

  bool read(const LogLine& line, LogContext& log) override {
    string_view rest = line.text();
    if (string_view abi = rest; scan::past(abi, "ABI: '")) abi_ = scan::field(abi, '\'');
    const std::optional<u64> number = scan::frame_number(rest, "pc ");
    if (!number) return false;
    scan::spaced(rest, "pc");
    // Google Play's console adds the `0x`.
    scan::literal(rest, "0x");
    constexpr size_t fewest_digits = 8;
    const std::optional<u64> address = scan::bare_hex(rest, fewest_digits);
    if (!address || !scan::gap(rest)) return false;

    rest = trim(rest);
    ImageDescription image{std::string(rest.substr(0, rest.find(" (")))};
    rest.remove_prefix(image.path.size());
    image.arch = abi_of(image.path);
    image.is_deleted = scan::literal(rest, " (deleted)");
    if (scan::literal(rest, " (offset ")) {
      const std::optional<u64> offset = scan::hex(rest);
      if (image.path.ends_with(".apk")) image.package_offset = offset;
      if (!scan::past(rest, ")")) rest = {};
    }
    const size_t label = rest.find(" (BuildId");
    const string_view symbol = rest.substr(0, label);
    const string_view name = symbol.size() > 3 && symbol.ends_with(')')
                                 ? symbol.substr(2, std::min(symbol.rfind('+'), symbol.size() - 1) - 2)
                                 : "";
    const bool is_whole = rest.empty() || rest.ends_with(')');
    if (is_whole && scan::past(rest, " (BuildId: "))
      image.identity = parse_identity(Identity::Kind::build_id, scan::field(rest, ')'));
    if (!is_whole) image.why_unidentified = "the line is cut off before the end of its build ID";
    if (image.path.starts_with('<') || image.path.starts_with('[')) image.why_unidentified = "the code is in no file";
    append_described(log.out(), line, "", log.name(image, {.value = *address, .name = name, .number = number}));
    return true;
  }

 private:
  /// An emulator may run an Arm library in a process of another ABI, so the library's own folder has the last word.
  std::string abi_of(string_view path) const {
    for (const auto& [folder, abi] :
         {std::pair{"/lib/arm64", "arm64"}, {"/lib/arm", "arm"}, {"/lib/x86_64/", "x86_64"}, {"/lib/x86/", "x86"}}) {
      if (path.starts_with("/data/") && scan::contains(path, folder)) return abi;
    }
    return abi_;
  }

  /// From the tombstone's header.
  std::string abi_;
};

}  // namespace
}  // namespace android_format

std::unique_ptr<TraceFormat> make_android_format() { return std::make_unique<android_format::Format>(); }

}  // namespace inspect
