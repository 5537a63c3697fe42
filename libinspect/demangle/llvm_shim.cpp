#include "demangle/llvm_shim.h"

// These are the copies that metered.cmake makes.
#define llvm inspect_llvm
#include <llvm/Config/llvm-config.h>
#include <llvm/Demangle/Demangle.h>

namespace inspect::llvm_shim {

char* msvc(const char* name) {
  // MSVC names then read as Itanium ones do: `shop::Till::ring(int)`, with no `public: void __cdecl` before it.
  constexpr auto brief = static_cast<llvm::MSDemangleFlags>(llvm::MSDF_NoAccessSpecifier | llvm::MSDF_NoMemberType |
                                                            llvm::MSDF_NoCallingConvention | llvm::MSDF_NoReturnType);
#if LLVM_VERSION_MAJOR >= 17
  return llvm::microsoftDemangle(name, nullptr, nullptr, brief);
#else
  return llvm::microsoftDemangle(name, nullptr, nullptr, nullptr, nullptr, brief);
#endif
}

char* rust(const char* name) {
#if LLVM_VERSION_MAJOR >= 15
  return llvm::rustDemangle(name);
#else
  return llvm::rustDemangle(name, nullptr, nullptr, nullptr);
#endif
}

char* dlang(const char* name) { return llvm::dlangDemangle(name); }

}  // namespace inspect::llvm_shim
