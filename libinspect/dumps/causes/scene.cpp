#include "dumps/causes/scene.h"

#include "demangle/demangle.h"
#include "dumps/limits.h"
#include "symbolize/module.h"
#include "unwind/processor.h"

namespace inspect {

Bytes CrashScene::bytes_from(u64 address) const {
  const Bytes dumped = dump_.memory.bytes_from(address);
  return dumped.empty() && dump_.image_at(address) != nullptr ? target_.code_from(address) : dumped;
}

std::optional<u64> CrashScene::find(u64 address, unsigned size) const {
  const Bytes bytes = bytes_from(address);
  if (bytes.size() < size) return std::nullopt;
  return Reader(bytes, dump_.memory.order(), "memory").read_sized(size);
}

std::string_view CrashScene::text_at(u64 address) const {
  return until_nul(as_text(bytes_from(address)).substr(0, limits::crash_message));
}

std::optional<std::string_view> CrashScene::text_at(u64 address, u64 size) const {
  size = std::min<u64>(size, limits::crash_message);
  const std::string_view text = as_text(bytes_from(address));
  return text.size() >= size ? std::optional(text.substr(0, size)) : std::nullopt;
}

std::string_view CrashScene::function_of(const unwind::WalkedFrame& frame) {
  return function_at(frame.address - (frame.is_interrupted || frame.is_signal_frame ? 0 : 1));
}

std::optional<size_t> CrashScene::find_frame(const unwind::Walk& walk, NameSet names) {
  return find_frame(walk, [&](std::string_view name) { return is_among(name, names); });
}

std::optional<size_t> CrashScene::find_frame(const unwind::Walk& walk,
                                             const std::function<bool(std::string_view)>& is_wanted, size_t deepest) {
  for (size_t index = 0; index < std::min(walk.frames.size(), deepest) && !walk.frames[index].is_guess; ++index) {
    if (is_wanted(function_of(walk.frames[index]))) return index;
  }
  return std::nullopt;
}

bool CrashScene::is_at_system_call(u64 address) const {
  return std::ranges::any_of(processor().system_calls, [&](std::string_view call) {
    return as_text(bytes_from(address - call.size())).starts_with(call) ||
           as_text(bytes_from(address)).starts_with(call);
  });
}

std::optional<u64> CrashScene::variable_called(const DumpImage& image, std::string_view name) const {
  const Module* module = images_.find(image).module();
  if (module == nullptr) return std::nullopt;
  const auto find_in = [&](const Binary& file) -> std::optional<u64> {
    for (const Symbol& symbol : file.symbols()) {
      if (symbol.kind != SymbolKind::data || !symbol.name_onwards.starts_with(name)) continue;
      if (symbol.name().substr(0, symbol.name().find('@')) == name)
        return symbol.address + image.slide_of(module->binary());
    }
    return std::nullopt;
  };
  if (const auto address = find_in(module->binary())) return address;
  for (const Binary* holder : module->symbol_holders()) {
    if (const auto address = find_in(*holder)) return address;
  }
  return std::nullopt;
}

std::string CrashScene::variable_at(u64 address) const {
  const DumpImage* image = dump_.image_at(address);
  const Module* module = image != nullptr ? images_.find(*image).module() : nullptr;
  if (module == nullptr) return {};
  const u64 own_address = address - image->slide_of(module->binary());
  Answer answer;
  module->find_data({own_address}, answer);
  if (answer.frames.empty() || !answer.start) return {};
  const std::string_view symbol = answer.frames.back().function;
  const std::string name = demangle(symbol).value_or(std::string(symbol));
  const u64 offset = own_address - answer.start->value;
  return offset == 0 || name.empty() ? name : fmt::format("{}+{:#x}", name, offset);
}

AddressRange stack_of_frame(const CrashScene& scene, const unwind::Walk& walk, size_t index) {
  const u64 begin = walk.frames[index].stack_pointer;
  // A frame that made a tail call has no stack of its own.
  const auto callers = std::span(walk.frames).subspan(index + 1);
  const auto caller = std::ranges::find(callers, false, &unwind::WalkedFrame::is_tail_call);
  if (begin == 0 || caller == callers.end() || caller->stack_pointer <= begin) return {};
  return {begin, begin + std::min(caller->stack_pointer - begin, limits::searched_words * scene.word_size())};
}

}  // namespace inspect
