// Apple's demangler as it was compiled into libinspect, where the distribution offers its sources. See swift.cmake.
#pragma once

namespace inspect::swift_built_in {

bool is_available();

/// The simplified form, as text from malloc(), or null. It must be called through call_metered().
char* demangle(const char* name);

}  // namespace inspect::swift_built_in
