// Replies as other symbolizers print them.
#pragma once

#include "lookup/reply.h"

namespace xinspect {

/// `addr2line -fi`.
void append_addr2line(std::string& out, const Reply& reply);

/// llvm-symbolizer's default style.
void append_llvm(std::string& out, const Reply& reply);

/// atos, with one line for each frame.
void append_atos(std::string& out, const Reply& reply);

}  // namespace xinspect
