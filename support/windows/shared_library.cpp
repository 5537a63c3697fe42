#include "support/shared_library.h"

#include "support/error.h"
#include "support/path.h"
#include "support/windows/system.h"

namespace inspect {

using namespace windows;

namespace {

/// The folder of the program or the DLL that this code is in.
std::string own_folder() {
  HMODULE self = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                     reinterpret_cast<const wchar_t*>(&own_folder), &self);
  return std::string(directory_of(narrow(path_of_module(self))));
}

/// What the DLL needs in its turn is looked for only beside it and among the system's.
HMODULE load_from(const std::string& path) {
  return LoadLibraryExW(wide_path(path).c_str(), nullptr,
                        LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_SYSTEM32);
}

/// Windows' own search has the working folder and PATH in it. And any user may make a folder such as `/usr`.
HMODULE load(std::string_view name) {
  SetLastError(ERROR_FILE_NOT_FOUND);
  if (!name.ends_with(".dll") || (name.starts_with('/') && !name.starts_with("//"))) return nullptr;
  if (is_absolute_path(name)) return load_from(std::string(name));
  const std::string beside = path_in(own_folder(), name);
  if (const HMODULE loaded = GetModuleHandleW(wide_path(beside).c_str())) return loaded;
  if (const HMODULE loaded = load_from(beside)) return loaded;
  return LoadLibraryExW(wide(name).c_str(), nullptr, LOAD_LIBRARY_SEARCH_SYSTEM32);
}

}  // namespace

SharedLibrary::SharedLibrary(const char* name) : handle_(load(name)) {
  if (handle_ == nullptr) fail("{}: {}", name, last_error().message());
}

void* SharedLibrary::find(const char* name) const {
  const auto module = static_cast<HMODULE>(handle_);
  const FARPROC address = GetProcAddress(module, name);
  if (address == nullptr) fail("{} has no function {}", narrow(path_of_module(module)), name);
  return reinterpret_cast<void*>(address);
}

std::string library_file_name(const std::string& library) { return library + ".dll"; }

}  // namespace inspect
