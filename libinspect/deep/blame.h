#pragma once

#include "object/binary.h"

namespace inspect::deep {

/// Whether libdwarf's `failure` in `file` comes from something that libdwarf does not know, rather than from damage.
bool is_libdwarf_limit(std::string_view failure, const Binary& file);

}  // namespace inspect::deep
