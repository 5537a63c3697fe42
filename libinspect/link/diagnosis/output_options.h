// The real link leaves out each option that writes a file. These say how such an option is tried apart from it.
#pragma once

#include "link/command/invocation.h"

namespace inspect::link {

enum class OutputTrial {
  /// Every linker takes it, and only its place can fail the link.
  none,
  /// Builds give it to every link, and it is enough to see that the linker takes it.
  routine,
  /// A whole link would write beside an input, or go on in the background.
  options_only,
  whole_link,
};

OutputTrial trial_for(const OutputOption& option, const Invocation& invocation);

/// Whether the option's value is the path of something that the linker writes.
bool names_place(const OutputOption& option);

/// The real link asks for a symbol table. Returns whether that could hide a fault of these arguments.
bool conflicts_with_symbol_table(const Words& arguments);

bool strips_symbols(const std::string& word);

}  // namespace inspect::link
