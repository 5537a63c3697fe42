// libiberty holds the demanglers of GNU's tools. Homebrew does not offer it, so the build can do without.
#include "demangle/schemes.h"
#include "support/error.h"

#ifdef INSPECT_HAVE_LIBIBERTY

#include <algorithm>
#include <csetjmp>
#include <string_view>

#include "demangle/meter.h"
#include "support/input_limits.h"

// libiberty.h would otherwise declare basename() in a way that clashes with glibc's.
#define HAVE_DECL_BASENAME 1
// This is the copy that metered.cmake makes.
#define dlang_demangle libinspect_dlang_demangle  // NOLINT(readability-identifier-naming)
#include <libiberty/demangle.h>

namespace inspect {
namespace {

constexpr int addr2line_options = DMGL_PARAMS | DMGL_ANSI;

char* gnu_d(const char* name) { return dlang_demangle(name, addr2line_options); }
char* gnu_ada(const char* name) { return ada_demangle(name, addr2line_options); }

size_t occurrences(std::string_view text, std::string_view part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

/// The limit on output does not bound two things. Inside a conversion operator (`cv`) the parser reads the arguments of
/// each template parameter (`T_I`) twice. And the printer searches through back-references, each of which ends with
/// `_`, for the pack that an expansion expands; that search is no longer than the tree that LLVM's parser makes.
bool may_work_long_in_silence(std::string_view name) {
  constexpr size_t most_doublings = 12;
  size_t rereadings = 0;
  for (size_t at = name.find("cv"); (at = name.find("_I", at)) != std::string_view::npos; ++at)
    rereadings += name[name.find_last_not_of("0123456789", at - 1)] == 'T' ? 1 : 0;
  if (rereadings > most_doublings) return true;
  const bool expands_packs = occurrences(name, "Dp") + occurrences(name, "sp") + occurrences(name, "sZ") > 0;
  return expands_packs && occurrences(name, "_") > most_doublings && !is_short_itanium_name(name);
}

struct LimitedOutput {
  std::string text;
  std::jmp_buf on_overflow;
};

/// The callback interface is C that keeps all of its state on the stack, so a jump out of it loses nothing.
bool print_itanium(const char* name, bool as_java, LimitedOutput& output) {
  const auto append = [](const char* piece, size_t size, void* opaque) {
    auto& limited = *static_cast<LimitedOutput*>(opaque);
    if (limited.text.size() + size > limits::demangled_name_length) std::longjmp(limited.on_overflow, 1);
    limited.text.append(piece, size);
  };
  if (setjmp(output.on_overflow) != 0) return false;
  if (as_java) return java_demangle_v3_callback(name, append, &output) != 0;
  return cplus_demangle_v3_callback(name, addr2line_options, append, &output) != 0;
}

std::string bounded_itanium(const std::string& name, bool as_java) {
  // libiberty bounds its own stack by refusing longer names.
  if (name.size() > DEMANGLE_RECURSION_LIMIT / 2 || may_work_long_in_silence(name)) return {};
  LimitedOutput output;
  return print_itanium(name.c_str(), as_java, output) ? std::move(output.text) : "";
}

/// ada_demangle() allocates room for one attribute such as `'Output`, and writes one for each stream suffix (`SO`).
/// GNAT puts only a homonym's number after such a suffix.
bool overruns_ada_buffer(std::string_view name) {
  return std::ranges::any_of(std::initializer_list<std::string_view>{"SR", "SW", "SI", "SO"}, [&](auto suffix) {
    const size_t at = name.find(suffix);
    return at != std::string_view::npos && name.find_first_not_of("_.0123456789", at + 2) != std::string_view::npos;
  });
}

}  // namespace

std::string demangle_itanium_as_gnu(const std::string& name) { return bounded_itanium(name, /*as_java=*/false); }

std::string demangle_java(const std::string& name) { return bounded_itanium(name, /*as_java=*/true); }

std::string demangle_d(const std::string& name) { return call_metered(gnu_d, name).value_or(""); }

std::string demangle_ada(const std::string& name) {
  return overruns_ada_buffer(name) ? '<' + name + '>' : call_demangler(gnu_ada, name);
}

}  // namespace inspect

#else

namespace inspect {
namespace {

[[noreturn]] void fail_without_libiberty(std::string_view language) {
  fail(ReasonCode::unsupported, "{} names are not demangled, because libinspect was built without libiberty", language);
}

}  // namespace

std::string demangle_itanium_as_gnu(const std::string& /*name*/) { return {}; }
std::string demangle_java(const std::string& /*name*/) { fail_without_libiberty("Java"); }
std::string demangle_d(const std::string& /*name*/) { fail_without_libiberty("D"); }
std::string demangle_ada(const std::string& /*name*/) { fail_without_libiberty("Ada"); }

}  // namespace inspect

#endif
