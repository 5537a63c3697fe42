// Whether a link can write where its command says.
#pragma once

#include "link/command/invocation.h"
#include "link/diagnosis/failure.h"
#include "link/inputs/link.h"

namespace inspect::link {

/// For the image, which is `output`, and for the files beside it, such as a map. `link` is null if the inputs could not
/// be read.
std::vector<Failure> find_unwritable_outputs(std::string output, const Invocation& invocation, const Link* link);

/// False for an option with a value that neither this check nor the real link tries.
bool is_checked_apart(const OutputOption& option, const Invocation& invocation);

}  // namespace inspect::link
