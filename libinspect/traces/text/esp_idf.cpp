// ESP-IDF: `Backtrace: 0x400d1234:0x3ffb5f10 0x400d1250:0x3ffb5f30`, which are pairs of PC and stack pointer. On Xtensa
// it takes the length of a call off every PC, even off the first, which the register dump above has whole. On RISC-V it
// steps back if it unwinds by `.eh_frame`, and not if it follows frame pointers.
#include <utility>

#include "images/return_sites.h"
#include "traces/scan.h"
#include "traces/text/firmware.h"
#include "traces/trace_format.h"

namespace inspect {
namespace esp_idf_format {
namespace {

using std::string_view;

std::vector<u64> read_pairs(string_view rest) {
  std::vector<u64> addresses;
  // Some releases leave out the space between pairs, so a stack pointer ends where the next `0x` starts.
  for (scan::gap(rest); const std::optional<u64> pc = scan::hex(rest); scan::gap(rest)) {
    constexpr size_t pointer_width = 10;
    if (!scan::literal(rest, ":") || !rest.starts_with("0x")) break;
    rest.remove_prefix(std::min(pointer_width, rest.size()));
    addresses.push_back(*pc);
  }
  return addresses;
}

/// The log does not say how it unwound, but only return addresses all come just after a call.
bool are_return_addresses(std::span<const u64> callers, LogContext& log) {
  bool has_call = false;
  for (const u64 address : callers) {
    for (const BinaryPtr& file : log.named_files()) {
      if (file->arch().cpu() != Cpu::riscv || file->section_at({address}) == nullptr || !has_code(*file)) continue;
      bool is_after_call = false;
      ignoring_damage([&] { is_after_call = follows_call(*file, {address}); });
      if (!is_after_call) return false;
      has_call = true;
    }
  }
  return has_call;
}

class Format final : public TraceFormat {
 public:
  std::vector<string_view> marks() const override { return {"Backtrace:", "PC ", ":0x", "ESP_ERROR_CHECK"}; }

  bool read(const LogLine& line, LogContext& log) override {
    string_view rest = line.text();
    if (scan::past(rest, "PC ") && scan::spaced(rest, ":")) dumped_pc_ = scan::hex(rest);
    std::vector<LogLine::Replacement> lines;
    rest = line.text();
    // These have stepped back from the call.
    if (scan::past(rest, "was called at PC ") || (scan::past(rest, "ESP_ERROR_CHECK") && scan::past(rest, " at "))) {
      const std::optional<u64> call = scan::hex(rest);
      if (!call) return false;
      describe_firmware_frame("at", {.runtime_address = call, .number = 0}, log, lines);
      line.append_above(log.out(), lines);
      return true;
    }
    rest = line.text();
    // The pairs may be on the line below their heading.
    if (scan::past(rest, "Backtrace:")) heading_line_ = log.line_number();
    std::vector<u64> addresses =
        heading_line_ && log.line_number() - *heading_line_ <= 1 ? read_pairs(rest) : std::vector<u64>();
    if (addresses.empty()) return false;
    constexpr u64 call_size = 3;
    if (std::exchange(dumped_pc_, std::nullopt) == addresses[0] + call_size) addresses[0] += call_size;
    const bool has_return_addresses = are_return_addresses(std::span(addresses).subspan(1), log);
    for (u64 number = 0; number < addresses.size(); ++number) {
      describe_firmware_frame(fmt::format("#{}", number),
                              {.runtime_address = addresses[number],
                               .site = site_of_frame(has_return_addresses && number > 0),
                               .number = number},
                              log, lines);
    }
    line.append_above(log.out(), lines);
    return true;
  }

 private:
  std::optional<u64> dumped_pc_;
  std::optional<u64> heading_line_;
};

}  // namespace
}  // namespace esp_idf_format

std::unique_ptr<TraceFormat> make_esp_idf_format() { return std::make_unique<esp_idf_format::Format>(); }

}  // namespace inspect
