#pragma once

#include <initializer_list>
#include <string>

namespace inspect {

/// A library that is loaded when it is first needed, and stays until the process ends. Opening it again is cheap. Keep
/// none in a static: a child that the host forks while another thread initialises that would wait for ever.
class SharedLibrary {
 public:
  /// Throws if it is not installed. A bare name is never looked for in the working folder.
  explicit SharedLibrary(const char* name);

  /// The first of `names` that is installed. With none, throws `if_missing` as ReasonCode::unsupported.
  static SharedLibrary first_of(std::initializer_list<const char*> names, const char* if_missing);

  /// Throws if the library has no such function.
  template <typename Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(find(name));
  }

 private:
  void* find(const char* name) const;

  void* handle_;
};

/// A function of a SharedLibrary, with the type that the library's own header declares for it.
#define INSPECT_FUNCTION_IN(library, name) (library).function<decltype(name)>(#name)

/// The system's name for the file of a library: `libz.so`, `libz.dylib` or `z.dll`.
std::string library_file_name(const std::string& library);

}  // namespace inspect
