// The symbols that no input need define, since a linker or its built-in script does.
#pragma once

#include <string_view>

#include "inspect/types.h"

namespace inspect::link {

/// For any linker and processor of the format. The bounds of sections count, since their tables have their own
/// verdicts.
bool is_linker_symbol(std::string_view symbol, Format format);

}  // namespace inspect::link
