// LLVM's archive may have been built for another C++ library than we are, as Debian's is in a build with libc++.
// llvm_shim.cpp is then compiled for the archive's, so no type of the standard library appears here.
#pragma once

namespace inspect::llvm_shim {

// Each gives text from malloc(), or null. Each must be called through call_metered().
char* msvc(const char* name);
char* rust(const char* name);
char* dlang(const char* name);

}  // namespace inspect::llvm_shim
