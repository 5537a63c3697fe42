// A stranger's command may start only what the user could start by name. Folders of PATH that are relative do not
// count, since the command also chooses the folder that it runs in.
#pragma once

#include <optional>

#include "link/text_lists.h"
#include "support/environment.h"

namespace inspect::link {

/// The path, in a folder of PATH, of the program that a bare name or a path stands for. Under whatever name PATH has
/// it, that is a known driver's or linker's.
std::optional<std::string> find_on_path(const std::string& program);

}  // namespace inspect::link
