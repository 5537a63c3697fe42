// Whether a link can write where its command says.
#pragma once

#include "link/command/invocation.h"
#include "link/diagnosis/failure.h"
#include "link/inputs/link.h"

namespace inspect::link {

/// For the image, which is `output`, and for the files beside it, such as a map. `link` is null if the inputs could not
/// be read.
std::vector<Failure> find_unwritable_outputs(std::string output, const Invocation& invocation, const Link* link);

/// Whether the link is known to fail if it cannot write the file that `option` names, so that the above checks it.
bool is_required(const OutputOption& option, const Invocation& invocation);

/// Why the linker cannot write the file of the option that has this name at `path`. Nothing if it can, or if a folder
/// or a device is there.
std::optional<Failure> fault_of_place(const std::string& path, std::string_view option, const Invocation& invocation);

}  // namespace inspect::link
