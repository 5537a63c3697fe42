// Swift's demangler trusts a name to be well formed: on others it fails an assertion or follows a null node. Its
// sources find this file in place of the C library's, and swift.cmake adds calls of these functions, so that it gives
// up instead. Like the file that it stands for, this may be included again.
#ifndef INSPECT_SWIFT_CHECKS
#define INSPECT_SWIFT_CHECKS

#include <cstddef>

namespace inspect::swift_built_in {

[[noreturn]] void give_up();

// Each of these gives up once the meter is spent.
void charge(std::size_t work);
void print(std::size_t size);
/// Gives up on a null node too.
void look_at(const void* node);

}  // namespace inspect::swift_built_in

#endif

#undef assert
#define assert(condition) ((condition) ? void() : inspect::swift_built_in::give_up())
