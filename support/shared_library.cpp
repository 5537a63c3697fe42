#include "support/shared_library.h"

#include <dlfcn.h>
#include <unistd.h>

#include <optional>
#include <string>

#include "support/error.h"

namespace inspect {
namespace {

std::string path_to_load(const char* name) {
#ifdef __APPLE__
  // macOS looks for a bare name in the working folder, where the untrusted inputs often are: see dlopen(3).
  if (name[0] != '/') return std::string("/usr/lib/") + name;
#endif
  return name;
}

/// A package that bundles the libraries gives them names of its own, so that they and those of a host such as Python
/// are never taken for each other. The loader replaces $ORIGIN with the folder of the program or of libinspect.
#ifdef INSPECT_BUNDLED
constexpr const char* bundle_prefix = "$ORIGIN/../lib/xinspect/xinspect-";
#else
constexpr const char* bundle_prefix = "";
#endif

}  // namespace

SharedLibrary::SharedLibrary(const char* name) : handle_(dlopen(path_to_load(name).c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) fail("{}", dlerror());
}

SharedLibrary SharedLibrary::first_of(std::initializer_list<const char*> names, const char* if_missing) {
  std::optional<SharedLibrary> library;
  for (const char* name : names) {
    if (ignoring_damage([&] { library.emplace((std::string(bundle_prefix) + name).c_str()); })) return *library;
  }
  fail(ReasonCode::unsupported, "{}", if_missing);
}

void* SharedLibrary::find(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) fail("{}", dlerror());
  return address;
}

void close_descriptor(int descriptor) { close(descriptor); }

}  // namespace inspect
