// Apple's `.tbd` files, which stand in for dynamic libraries in an SDK.
#pragma once

#include "link/inputs/object_file.h"

namespace inspect::link {

/// The symbols that the library, and those inlined in its stub, export for `arch`, which is the link's `-arch` or
/// empty.
ObjectPtr read_text_stub(std::string_view text, std::string_view arch);

}  // namespace inspect::link
