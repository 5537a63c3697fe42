// Each back-reference in a mangled name can double its readable form, so two hundred bytes can ask for terabytes, and
// no demangler that we can link has a limit. All of them grow their output with realloc(), so the linker routes that
// call through us (see module.cmake), and we leave by an exception when a name asks for too much.
// LLVM is built without exceptions, so that name's parse tree, which is only as large as the name, is never freed.
#pragma once

#include <functional>
#include <optional>
#include <string>

namespace inspect {

/// `demangler` returns text from malloc(), or null. Gives nothing if it fails or runs past the limit.
std::optional<std::string> run_demangler(const std::function<char*()>& demangler);

}  // namespace inspect
