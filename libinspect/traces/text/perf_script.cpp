// `perf script`, where perf had no symbols. A row of a call chain is `    1139 [unknown] (/srv/oven)`, and counts the
// bytes of the file. A sample with no chain ends its own line in the same way, and has the address in the process.
#include "traces/scan.h"
#include "traces/text/bare_frames.h"

namespace inspect {
namespace perf_script_format {
namespace {

using std::string_view;

class Format final : public BareFormat {
 public:
  std::vector<string_view> marks() const override { return {" (/", "] ([", "PERF_RECORD_MMAP"}; }

  bool read(const LogLine& line, LogContext& log) override {
    const string_view text = trim(line.text());
    if (scan::contains(text, "PERF_RECORD_MMAP")) return read_mapping(text, log);
    const size_t unknown = text.find(" [unknown] (");
    string_view rest = text;
    const bool is_in_chain =
        line.text().size() > text.size() && scan::bare_hex(rest) && scan::gap(rest) && text.ends_with(')');
    // The first frame in the program is the instruction that was running, whatever the kernel did for it.
    const bool is_caller = is_in_chain && log.line_number() == last_row_ + 1;
    if (is_in_chain && !scan::contains(text, "([kernel")) last_row_ = log.line_number();
    if (unknown == string_view::npos || !text.ends_with(')'))
      return is_in_chain && scan::contains(rest, "+0x") && log.keep_frame({}, rest.substr(0, rest.rfind("+0x")));

    string_view before = text.substr(0, unknown);
    const std::optional<u64> value = parse_hex(scan::last_word(before));
    if (!value) return false;
    const string_view placeholder = text.substr(unknown + 1, std::string_view("[unknown]").size());
    string_view path = text.substr(placeholder.end() - text.begin() + 2);
    path.remove_suffix(1);
    // `-F +dsoff` adds the offset to the path.
    const size_t plus = path.rfind("+0x");
    const std::optional<u64> offset = plus != string_view::npos ? parse_hex(path.substr(plus + 1)) : std::nullopt;
    if (offset) path = path.substr(0, plus);
    // Old releases of perf give run-time addresses in chains too, and no file is this large.
    constexpr u64 largest_file = u64{1} << 36;
    if (!offset && (!is_in_chain || *value >= largest_file) && !path.starts_with('['))
      return defer({.address = *value,
                    .kind = is_caller ? BareFrame::Kind::return_address : BareFrame::Kind::running,
                    .path = path,
                    .placeholder = placeholder},
                   log);

    ImageDescription image{std::string(path)};
    if (path.starts_with('[')) image.why_unidentified = "perf found no file for the code";
    // With `--call-graph dwarf`, perf has stepped back already.
    const FrameDescription frame{.base = FrameDescription::Base::file_offset,
                                 .value = offset.value_or(*value),
                                 .site = site_of_frame(is_caller),
                                 .check = CodeCheck::may_be_interrupted};
    append_described(log.out(), line, placeholder, log.name(image, frame));
    return true;
  }

 private:
  /// `--show-mmap-events` gives `[0x55d0c5a01000(0x1000) @ 0x1000 fe:00 1095 0]: r-xp /srv/oven`.
  static bool read_mapping(string_view rest, LogContext& log) {
    scan::past(rest, "PERF_RECORD_MMAP");
    const std::optional<u64> start = scan::past(rest, "[") ? scan::hex(rest) : std::nullopt;
    const std::optional<u64> size = start && scan::literal(rest, "(") ? scan::hex(rest) : std::nullopt;
    const std::optional<u64> offset =
        size && scan::past(rest, "@ ") ? parse_hex(rest.substr(0, rest.find_first_of(" ]"))) : std::nullopt;
    if (!offset || !scan::past(rest, "]:") || !scan::contains(scan::word(rest), "x")) return false;
    const auto image = std::make_shared<const ImageDescription>(ImageDescription{std::string(trim(rest))});
    log.process_images().add({{*start, *start + *size}, image, FrameDescription::Base::file_offset, *offset});
    return log.keep_line();
  }

  u64 last_row_ = ~u64{0} - 1;
};

}  // namespace
}  // namespace perf_script_format

std::unique_ptr<TraceFormat> make_perf_script_format() { return std::make_unique<perf_script_format::Format>(); }

}  // namespace inspect
