#include "support/shared_library.h"

#include <optional>

#include "support/error.h"

namespace inspect {
namespace {

/// A package that bundles the libraries gives them names of its own, so that they and those of a host such as Python
/// are never taken for each other. The loader replaces $ORIGIN with the folder of the program or of libinspect.
#ifdef INSPECT_BUNDLED
constexpr const char* bundle_prefix = "$ORIGIN/../libexec/xinspect/lib/xinspect-";
#else
constexpr const char* bundle_prefix = "";
#endif

}  // namespace

SharedLibrary SharedLibrary::first_of(std::initializer_list<const char*> names, const char* if_missing) {
  std::optional<SharedLibrary> library;
  for (const char* name : names) {
    if (ignoring_damage([&] { library.emplace((std::string(bundle_prefix) + name).c_str()); })) return *library;
  }
  fail(ReasonCode::unsupported, "{}", if_missing);
}

}  // namespace inspect
