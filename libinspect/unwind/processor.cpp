#include "unwind/processor.h"

#include <algorithm>

#include "support/error.h"
#include "unwind/processors/all.h"

namespace inspect::unwind {

Registers read_no_registers(Reader /*in*/) {
  fail(ReasonCode::unsupported, "this kind of dump has no known layout for the processor's registers");
}

const Processor* Processor::of(const Arch& arch) {
  for (const Processor* processor : all_processors) {
    if (arch.extends(Arch(processor->arch))) return processor;
  }
  return nullptr;
}

const Processor* Processor::for_code_of(const Arch& arch) {
  const Processor* relative = nullptr;
  for (const Processor* processor : all_processors) {
    if (processor->cpu != arch.cpu()) continue;
    if (!processor->stands_for_family) return of(arch);
    if (relative == nullptr || processor->word_size == arch.word_size()) relative = processor;
  }
  return relative;
}

std::vector<NamedRegister> Processor::list(const Registers& registers) const {
  std::vector<NamedRegister> named;
  const auto add = [&](size_t number) {
    const auto value = registers.find(number);
    if (value && !register_names[number].empty()) named.push_back({register_names[number], *value});
  };
  for (const u8 number : display_order) add(number);
  for (size_t number = 0; number < register_names.size(); ++number) {
    if (std::ranges::find(display_order, number) == display_order.end()) add(number);
  }
  return named;
}

std::optional<unsigned> Processor::register_called(std::string_view name) const {
  if (name.starts_with('$')) name.remove_prefix(1);
  if (name.empty()) return std::nullopt;
  const auto found = std::ranges::find(register_names, name);
  if (found != register_names.end()) return static_cast<unsigned>(found - register_names.begin());
  const u8 by_role = name == "fp" ? frame_pointer : name == "lr" ? link_register : no_register;
  return by_role != no_register ? std::optional<unsigned>(by_role) : std::nullopt;
}

u8 Processor::from_dwarf(u64 number) const {
  if (number < dwarf_registers) return static_cast<u8>(number);
  const auto alias = std::ranges::find(dwarf_aliases, number, &DwarfAlias::dwarf);
  return alias != dwarf_aliases.end() ? alias->number : no_register;
}

void Processor::fail_unknown_register(unsigned number) const {
  const std::string_view name = number < register_names.size() ? register_names[number] : "";
  fail(ReasonCode::no_unwind_info, "its unwind rules need {}, whose value is not known",
       name.empty() ? "a register" : fmt::format("the register {}", name));
}

FrameRule Processor::rule_at_depth(u64 depth) const {
  FrameRule rule;
  rule.cfa = Location::value(stack_pointer, depth + cfa_bias);
  if (has_link_register()) {
    rule.return_address = Location::value(link_register);
  } else {
    rule.pop_return_address(word_size);
  }
  return rule;
}

}  // namespace inspect::unwind
