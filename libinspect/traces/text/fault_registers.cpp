// The registers in a microcontroller's fault dump: Zephyr's `r14/lr:  0x080008ed` and `(r15/pc): 0x080008f2`, ESP-IDF's
// `MEPC    : 0x42000012  RA      : 0x42000044`, and the `PC = 0x080008f2` of the many handlers for Cortex-M.
#include "traces/scan.h"
#include "traces/text/firmware.h"
#include "traces/trace_format.h"

namespace inspect {
namespace fault_registers_format {
namespace {

using std::string_view;

struct Register {
  string_view label;
  u64 value = 0;
  bool is_64_bit = false;
};

/// Takes the next `label = 0x12345678` off the text. The label may have a remark, as in `PC [R15]`.
std::optional<Register> take_register(string_view& text) {
  for (size_t sign = 0; (sign = text.find_first_of(":=")) != string_view::npos;) {
    string_view before = trim(text.substr(0, sign));
    text.remove_prefix(sign + 1);
    // What follows a sign may be the next label, and start with a letter that is also a digit.
    string_view rest = text;
    scan::gap(rest);
    scan::literal(rest, "0x");
    const string_view digits = scan::run_of(rest, scan::hex_digits);
    if (digits.size() != 8 && digits.size() != 16) continue;
    text = rest;
    if (before.ends_with(']')) before = trim(before.substr(0, before.rfind('[')));
    if (before.ends_with(')')) before.remove_suffix(1);
    return Register{before.substr(before.find_last_of(" \t(/,") + 1), *parse_hex(digits), digits.size() == 16};
  }
  return std::nullopt;
}

class Format final : public TraceFormat {
 public:
  std::vector<string_view> marks() const override {
    return {"PC",  "LR",  "RA  ", "pc ",   "pc:",      "pc=",       "pc)",       "lr ",
            "lr:", "lr=", " ra:", "FAULT", "ardFault", "ard fault", "ard Fault", "ELR_ELn"};
  }

  bool read(const LogLine& line, LogContext& log) override {
    constexpr u64 longest_dump = 40;
    string_view rest = line.text();
    if (scan::contains_any(rest, {"FAULT", "ardFault", "ard fault", "ard Fault", "r15/pc"}))
      dump_end_ = log.line_number() + longest_dump;
    std::vector<LogLine::Replacement> lines;
    bool has_register = false;
    while (const std::optional<Register> found = take_register(rest)) {
      const std::string name = to_upper(found->label);
      const bool is_exception_pc = name == "MEPC" || name == "ELR_ELN";
      if (is_exception_pc) dump_end_ = log.line_number() + longest_dump;
      const bool is_in_dump = log.line_number() <= dump_end_;
      const bool is_pc = is_exception_pc || name == "PC";
      if (!is_pc && name != "LR" && name != "RA") continue;
      // A 64-bit PC or LR is far more often a phone's, whose report has frames of its own.
      if (found->is_64_bit && name != "RA" && !is_in_dump) continue;
      has_register = true;
      // Crash reports of other systems list registers too, in lower case. A link register may hold anything.
      const bool is_surely_a_frame = is_pc && (name == found->label || is_in_dump);
      describe_firmware_frame(name,
                              {.runtime_address = found->value,
                               .site = site_of_frame(!is_pc),
                               .check = CodeCheck::strict,
                               .is_optional = !is_surely_a_frame},
                              log, lines);
    }
    if (has_register) line.append_above(log.out(), lines);
    return has_register;
  }

 private:
  /// The last line that may belong to a dump whose start was seen.
  u64 dump_end_ = 0;
};

}  // namespace
}  // namespace fault_registers_format

std::unique_ptr<TraceFormat> make_fault_registers_format() {
  return std::make_unique<fault_registers_format::Format>();
}

}  // namespace inspect
