// One instruction, through Capstone, which is loaded when the first fault is met.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/arch.h"
#include "inspect/crash.h"

namespace inspect {

/// Memory that an instruction uses.
struct MemoryUse {
  /// Nothing if it takes a register that is not known, or a mode that is not worked out.
  std::optional<u64> address;
  Access access = Access::unknown;
};

struct Instruction {
  /// In Intel's syntax for x86.
  std::string text;
  /// Empty only if it is known to use none.
  std::vector<MemoryUse> uses;
};

struct InstructionSite {
  Arch arch;
  u64 address = 0;
  Bytes code;
  bool is_thumb = false;
  /// By the name that an assembler gives it.
  std::function<std::optional<u64>(std::string_view name)> find_register;
};

/// Nothing if Capstone is not installed, does not know the processor, or finds no instruction there.
std::optional<Instruction> decode_instruction(const InstructionSite& site);

}  // namespace inspect
