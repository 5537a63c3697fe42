#include "support/shared_library.h"

#include <dlfcn.h>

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

}  // namespace

SharedLibrary::SharedLibrary(const char* name) : handle_(dlopen(path_to_load(name).c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) fail("{}", dlerror());
}

void* SharedLibrary::find(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) fail("{}", dlerror());
  return address;
}

std::string library_file_name(const std::string& library) {
#ifdef __APPLE__
  return "lib" + library + ".dylib";
#else
  return "lib" + library + ".so";
#endif
}

}  // namespace inspect
