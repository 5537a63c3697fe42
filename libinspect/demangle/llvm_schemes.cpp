// LLVM's demanglers other than the Itanium one are compiled into its archive.
#include "demangle/llvm_shim.h"
#include "demangle/meter.h"
#include "demangle/schemes.h"

namespace inspect {

std::string demangle_msvc(const std::string& name) { return call_metered(llvm_shim::msvc, name).value_or(""); }
std::string demangle_rust_v0(const std::string& name) { return call_metered(llvm_shim::rust, name).value_or(""); }
std::string demangle_d_as_llvm(const std::string& name) { return call_metered(llvm_shim::dlang, name).value_or(""); }

}  // namespace inspect
