// A tool that is run on trial must write nothing where its command says, and must still fail if it could not.
#pragma once

#include <string>

namespace inspect::link {

/// A path to give a tool in place of `typed`. Writing there fails where it would fail at `typed`, and changes nothing
/// outside `folder`, which is new and is made here. With `is_folder_made`, a missing folder is no fault, since a build
/// makes it first.
std::string stand_in_for_output(const std::string& typed, const std::string& folder, bool is_folder_made);

}  // namespace inspect::link
