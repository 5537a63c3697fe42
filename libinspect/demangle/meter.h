// Most demanglers have no limit on their time, stack or output, and no way to be stopped. They run in the host's own
// process, so the build makes each report to a meter, which stops it: see metered.cmake and swift.cmake. The meter
// counts work, and not time, so a name's fate does not depend on the machine's load.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace inspect {

/// Gives text from malloc(), or null.
using CDemangler = char* (*)(const char* name);

/// For a demangler that needs no meter.
std::string call_demangler(CDemangler demangler, const std::string& name);

/// Empty if the demangler cannot read the name. Nothing if it passed limits::demangling_work, or its stack, or the
/// result is longer than limits::demangled_name_length.
std::optional<std::string> call_metered(CDemangler demangler, const std::string& name);

/// Charges the call that this thread is in. False once it has passed a limit, when the demangler must give up.
bool charge_meter(size_t work);

}  // namespace inspect
