// Replies in xinspect's own formats.
#pragma once

#include "lookup/reply.h"

namespace xinspect {

void append_text(std::string& out, const Reply& reply);

/// One line.
void append_json(std::string& out, const Reply& reply);

}  // namespace xinspect
