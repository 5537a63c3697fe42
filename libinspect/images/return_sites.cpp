#include "images/return_sites.h"

#include <algorithm>

#include "unwind/processor.h"

namespace inspect {
namespace {

/// The code of one section on either side of an address. Both are empty in a debug file.
std::pair<Bytes, Bytes> code_around(const Binary& binary, ImageAddress address) {
  const Section* section = binary.section_at(address);
  const Bytes code = section != nullptr ? binary.contents(*section) : Bytes();
  if (code.empty() || address.value - section->address >= code.size()) return {};
  return {code.first(address.value - section->address), code.subspan(address.value - section->address)};
}

/// Nothing if the file has no code there, or its instructions are not known.
std::optional<bool> has_call_before(const Binary& binary, ImageAddress address) {
  // A call may be the last instruction of its section.
  const Bytes up_to_last = code_around(binary, {address.value - 1}).first;
  if (up_to_last.empty()) return std::nullopt;
  const Bytes before(up_to_last.data(), up_to_last.size() + 1);
  const unwind::Processor* processor = unwind::Processor::for_code_of(binary.arch());
  if (processor == nullptr) return std::nullopt;
  const std::optional<unwind::Call> call = processor->call_before(before, address.value);
  if (!call || call->may_be_indirect || !call->target) return call.has_value();
  // Other bytes may look like a direct call, so it counts only if it leads to the image's code. A call to a weak
  // function that is absent leads to 0.
  const Section* section = binary.section_at({*call->target});
  return binary.kind() == FileKind::object || *call->target == 0 || (section != nullptr && section->is_code);
}

}  // namespace

bool is_signal_return(const Module& module, ImageAddress address) {
  // A stripped libc does not name its stubs, and a debug file does not hold their code.
  const unwind::Processor* processor = unwind::Processor::for_code_of(module.binary().arch());
  const std::string_view code = as_text(code_around(module.binary(), address).second);
  const auto symbols = module.symbols().starting_at(address);
  const auto is_here = [&](const unwind::SignalFrame& frame) {
    return code.starts_with(frame.code) || std::ranges::any_of(symbols, [&](const Symbol* symbol) {
             return !frame.symbol.empty() && symbol->name() == frame.symbol;
           });
  };
  return (processor != nullptr && std::ranges::any_of(processor->signal_frames, is_here)) ||
         std::ranges::any_of(symbols, [](const Symbol* symbol) { return symbol->name().starts_with("__restore"); });
}

bool may_follow_call(const Binary& binary, ImageAddress address) {
  return has_call_before(binary, address).value_or(true);
}

bool follows_call(const Binary& binary, ImageAddress address) {
  const Section* section = binary.section_at({address.value - 1});
  return section != nullptr && section->is_code && has_call_before(binary, address).value_or(false);
}

}  // namespace inspect
