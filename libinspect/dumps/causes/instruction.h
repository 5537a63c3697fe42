// One instruction, through Capstone, which is loaded when the first fault is met.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "unwind/processor.h"

namespace inspect {

struct Instruction {
  /// In Intel's syntax for x86. Empty if only the processor's description could decode it.
  std::string text;
  /// Empty only if it is known to use none.
  std::vector<unwind::MemoryUse> uses;
};

struct InstructionSite {
  const unwind::Processor& processor;
  u64 address = 0;
  Bytes code;
  const unwind::Registers& registers;
};

/// Nothing if neither Capstone nor the processor's description finds an instruction there.
std::optional<Instruction> decode_instruction(const InstructionSite& site);

}  // namespace inspect
