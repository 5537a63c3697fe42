// What the instructions around an address say of a frame, where the log itself says too little.
#pragma once

#include "symbolize/module.h"

namespace inspect {

/// Whether the stub that signal handlers return to starts here.
bool is_signal_return(const Module& module, ImageAddress address);

/// False only if the instruction before `address` is known to be no call.
bool may_follow_call(const Binary& binary, ImageAddress address);

/// True only if `address` is known to come just after a call in the binary's code.
bool follows_call(const Binary& binary, ImageAddress address);

}  // namespace inspect
