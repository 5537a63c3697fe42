// Each of these adds to a crash what one kind of record says of it, and leaves it alone if the dump has no such record.
#pragma once

#include "dumps/causes/scene.h"

namespace inspect {

/// The dump's own record of the crash, with all that the functions below add. `walk` is the crashed thread's. Nothing
/// if it turns out that a debugger had only stopped the process.
std::optional<Crash> explain_crash(CrashScene& scene, const DumpThread& thread, const unwind::Walk& walk,
                                   bool disassembles);

/// The instruction, the kind of access, and whether it was a null pointer or a stack overflow. Also the fault whose
/// handler the thread is in.
void explain_fault(CrashScene& scene, const DumpThread& thread, const unwind::Walk& walk, bool disassembles,
                   Crash& crash);

/// By the Itanium ABI's records or by MSVC's.
void explain_exception(CrashScene& scene, const DumpThread& thread, const unwind::Walk& walk, Crash& crash);

/// Rust's or Go's.
void explain_panic(CrashScene& scene, const unwind::Walk& walk, Crash& crash);

}  // namespace inspect
