// Node's native stack trace: ` 1: 0xd3a3c0 node::Abort() [node]`. Every address is a return address. Code that V8
// compiled has neither a name nor a file.
#include "traces/scan.h"
#include "traces/text/bare_frames.h"

namespace inspect {
namespace node_format {
namespace {

using std::string_view;

class Format final : public BareFormat {
 public:
  std::vector<string_view> marks() const override { return {": 0x"}; }

  bool read(const LogLine& line, LogContext& log) override {
    const size_t colon = line.text().find(": 0x");
    string_view before = line.text().substr(0, colon);
    string_view rest = line.text().substr(colon + 2);
    const std::optional<u64> number = parse_decimal(scan::last_word(before));
    const std::optional<u64> address = scan::hex(rest);
    if (!number || !address || !(scan::gap(rest) || rest.empty())) return false;

    rest = trim(rest);
    const size_t bracket = rest.ends_with(']') ? rest.rfind('[') : string_view::npos;
    const bool continues_trace = last_line_ != 0 && log.line_number() == last_line_ + 1;
    if (bracket == string_view::npos && !(rest.empty() && continues_trace)) return false;
    last_line_ = log.line_number();
    if (rest.empty()) return defer({.address = *address, .number = number}, log);
    return defer({.address = *address,
                  .path = rest.substr(bracket + 1, rest.size() - bracket - 2),
                  .name = trim(rest.substr(0, bracket)),
                  .number = number},
                 log);
  }

 private:
  u64 last_line_ = 0;
};

}  // namespace
}  // namespace node_format

std::unique_ptr<TraceFormat> make_node_format() { return std::make_unique<node_format::Format>(); }

}  // namespace inspect
