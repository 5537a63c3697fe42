// What Linux logs of a process that it killed. Each processor has its own words, and all end with ` in
// oven[55d0c5a01000+1000]`. The brackets hold the mapping of code, which is not the start of the image; newer kernels
// put the offset in the file, and a comma, before it. x86, PowerPC and MIPS give the address on that line, and arm64,
// RISC-V and s390 among the registers below it.
#include <array>

#include "traces/scan.h"
#include "traces/text/bare_frames.h"

namespace inspect {
namespace kernel_segfault_format {
namespace {

using std::string_view;

/// What comes before the address of the instruction that faulted.
constexpr std::array<string_view, 8> labels{
    " ip ", " ip:", " nip ", "epc = ", "pc : ", "pc : [<", "User PSW : ", "RIP: 0033:"};

/// Takes all up to the address off the text, and that too.
std::optional<u64> take_program_counter(string_view& text) {
  for (const string_view label : labels) {
    string_view rest = text;
    if (!scan::past(rest, label)) continue;
    // s390's status word has its flags before the address.
    if (label.starts_with("User PSW")) scan::word(rest);
    scan::gap(rest);
    scan::literal(rest, "0x");
    const std::optional<u64> address = scan::bare_hex(rest);
    if (!address || (!rest.empty() && !scan::contains(" >", rest.substr(0, 1)))) continue;
    text = rest;
    return address;
  }
  return std::nullopt;
}

struct CodeMapping {
  std::string name;
  AddressRange range;
};

std::optional<CodeMapping> mapping_at_end(string_view text) {
  const size_t in = text.rfind(" in ", text.find('+'));
  if (in == string_view::npos) return std::nullopt;
  text.remove_prefix(in + 4);
  const string_view name = scan::field(text, '[');
  std::optional<u64> start = scan::bare_hex(text);
  if (scan::literal(text, ",")) start = scan::bare_hex(text);
  const std::optional<u64> size = start && scan::literal(text, "+") ? scan::bare_hex(text) : std::nullopt;
  if (!size || !scan::literal(text, "]")) return std::nullopt;
  return CodeMapping{std::string(name), {*start, *start + *size}};
}

class Format final : public BareFormat {
 public:
  std::vector<string_view> marks() const override {
    return {"segfault at ",      " ip:", " nip ", "epc = ", "pc : ", "User PSW", "RIP: 0033:", "]: unhandled ",
            "User process fault"};
  }

  bool read(const LogLine& line, LogContext& log) override {
    string_view rest = line.text();
    const std::optional<u64> address = take_program_counter(rest);
    if (!address) {
      awaited_ = mapping_at_end(rest.substr(std::min(rest.find("]: "), rest.find("fault: ")) + 1));
      return false;
    }
    const bool is_on_one_line = scan::spaced(rest, "sp") || scan::spaced(rest, "lr ") || scan::spaced(rest, "(rpc") ||
                                scan::contains(line.text(), "epc = ");
    std::optional<CodeMapping> mapping = mapping_at_end(rest);
    if (!mapping && awaited_ && awaited_->range.contains(*address)) mapping = std::exchange(awaited_, std::nullopt);
    if (!mapping && scan::contains(line.text(), "RIP: 0033:"))
      return defer({.address = *address, .kind = BareFrame::Kind::running}, log);
    if (!mapping && (!is_on_one_line || scan::contains(rest, " in ") || scan::contains(line.text(), "pc : ")))
      return false;

    FrameDescription frame{.base = FrameDescription::Base::unknown, .runtime_address = address, .number = 0};
    ImageDescription image{.why_unidentified = "the process ran an address that is in no file"};
    if (mapping) {
      image = {mapping->name};
      frame.base = FrameDescription::Base::code_mapping;
      frame.mapping = mapping->range;
      frame.value = *address - mapping->range.begin;
    }
    append_described(log.out(), line, "", log.name(image, frame));
    return true;
  }

 private:
  /// From a line whose address is still to come.
  std::optional<CodeMapping> awaited_;
};

}  // namespace
}  // namespace kernel_segfault_format

std::unique_ptr<TraceFormat> make_kernel_segfault_format() {
  return std::make_unique<kernel_segfault_format::Format>();
}

}  // namespace inspect
