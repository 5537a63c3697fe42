// Puts left-out registrations into words, and finds the fixes that bring them in.
#pragma once

#include "link/collection/outcome.h"
#include "link/diagnosis/diagnosis.h"

namespace inspect::link {

/// The problems first. With `is_strict` every report is one. `compiled` is as for load_link().
std::vector<RegistrationReport> report_registrations(const Invocation& invocation, const FilePaths& compiled,
                                                     const Collection& collection, bool is_strict);

}  // namespace inspect::link
