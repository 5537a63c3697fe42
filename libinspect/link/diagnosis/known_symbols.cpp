#include "link/diagnosis/known_symbols.h"

#include <algorithm>
#include <array>

#include "link/tables/bounds.h"
#include "support/name_set.h"
#include "support/text.h"

namespace inspect::link {
namespace {

bool is_maths_function(std::string_view name) {
  const auto is_stem = [](std::string_view stem) {
    return is_among(stem, name_set("acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "ceil", "cos",
                                   "cosh", "erf", "erfc", "exp", "exp10", "exp2", "expm1", "fabs", "floor", "fma",
                                   "fmax", "fmin", "fmod", "hypot", "lgamma", "llround", "log", "log10", "log1p",
                                   "log2", "lrint", "lround", "nearbyint", "nextafter", "pow", "remainder", "rint",
                                   "round", "sin", "sincos", "sinh", "sqrt", "tan", "tanh", "tgamma", "trunc"));
  };
  return is_stem(name) || ((name.ends_with('f') || name.ends_with('l')) && is_stem(name.substr(0, name.size() - 1)));
}

/// Empty if the name is of no library that comes with the toolchain.
std::string_view usual_library(std::string_view name, Format format) {
  if (format == Format::macho) return "";
  if (name.starts_with("__imp_")) name.remove_prefix(6);
  if (is_among(name, {starting("WSA")})) return "ws2_32";
  if (is_maths_function(name) && format == Format::elf) return "m";
  if (is_among(name, {starting("pthread_"), "sem_init", "sem_post", "sem_wait"})) return "pthread";
  if (is_among(name, {"dlopen", "dlsym", "dlclose", "dlerror", "dladdr"})) return "dl";
  if (is_among(name, {"shm_open", "shm_unlink", "timer_create", "mq_open"})) return "rt";
  if (is_among(name, {starting("__atomic_")})) return "atomic";
  if (is_among(name, {starting("GOMP_"), starting("omp_")})) return "gomp";
  if (is_among(name, {starting("__aeabi_"), "__udivdi3", "__divdi3", "__umoddi3", "__moddi3"}) &&
      !is_among(name, {starting("__aeabi_mem")}))
    return "gcc";
  return "";
}

/// The compiler's option that makes code call the symbol. Empty if there is none.
std::string_view instrumenting_option(std::string_view name, Format format) {
  // Mach-O and 32-bit Windows put an underscore before each name.
  if (format != Format::elf && is_among(name, {starting("___"), starting("_llvm_gc")})) name.remove_prefix(1);
  constexpr auto options = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"__asan_", "-fsanitize=address"},
      {"__hwasan_", "-fsanitize=hwaddress"},
      {"__msan_", "-fsanitize=memory"},
      {"__tsan_", "-fsanitize=thread"},
      {"__ubsan_", "-fsanitize=undefined"},
      {"__sanitizer_cov_", "-fsanitize=fuzzer-no-link"},
      {"__gcov_", "--coverage"},
      {"llvm_gcda_", "--coverage"},
      {"llvm_gcov_", "--coverage"},
      {"__llvm_profile_", "-fprofile-instr-generate"},
      {"__kmpc_", "-fopenmp"},
  });
  const auto found = std::ranges::find_if(options, [&](const auto& entry) { return name.starts_with(entry.first); });
  return found != options.end() ? found->second : "";
}

bool is_of_cxx_runtime(std::string_view name) {
  if (!class_of_table(name).empty()) name = class_of_table(name);
  return is_among(name, {starting("std::"), starting("__cxxabiv1::"), starting("__cxa_"), starting("___cxa_"),
                         starting("__gxx_personality"), starting("___gxx_personality"), "__dynamic_cast"}) ||
         name.starts_with("operator new") || name.starts_with("operator delete");
}

/// The names that vendors' start-up code takes from their scripts.
bool is_usual_script_symbol(std::string_view name) {
  const bool names_an_end = name.starts_with('_') && parse_side(name).side != Side::neither;
  return (names_an_end && !parse_bound(name, Format::elf)) ||
         is_among(name, name_set("end", "_end", "__end__", "_etext", "__etext", "_sidata", "_sdata", "_edata", "_sbss",
                                 "_ebss", "_estack", "_stack", "__stack", "_data", "_data_loadaddr", "_Min_Stack_Size",
                                 "_Min_Heap_Size", "__StackTop", "__global_pointer$", "_stack_top"));
}

}  // namespace

std::string_view class_of_table(std::string_view demangled) {
  for (const std::string_view lead : {"vtable for ", "typeinfo for ", "VTT for "}) {
    if (demangled.starts_with(lead)) return demangled.substr(lead.size());
  }
  return {};
}

bool is_system_call(std::string_view symbol) {
  return is_among(symbol, name_set("_close", "_execve", "_exit", "_fork", "_fstat", "_getentropy", "_getpid",
                                   "_gettimeofday", "_isatty", "_kill", "_link", "_lseek", "_open", "_read", "_sbrk",
                                   "_stat", "_times", "_unlink", "_wait", "_write"));
}

bool explain_by_name(Failure& failure, Format format) {
  const std::string_view name = failure.symbol;
  if (const std::string_view library = usual_library(name, format); !library.empty()) {
    failure.cause = FailureCause::library_not_named;
    failure.other_symbol = library;
  } else if (const std::string_view option = instrumenting_option(name, format); !option.empty()) {
    failure.cause = FailureCause::instrumented;
    failure.other_symbol = option;
  } else if (is_of_cxx_runtime(name) && failure.dialect != Dialect::microsoft) {
    failure.cause = FailureCause::cxx_runtime_not_named;
    failure.other_symbol = format == Format::macho || name.find("::__1::") != name.npos ? "c++" : "stdc++";
  } else if (!class_of_table(name).empty()) {
    failure.cause = FailureCause::key_function;
  } else if (format == Format::elf && is_system_call(name)) {
    failure.cause = FailureCause::system_call;
  } else if (format == Format::elf && is_usual_script_symbol(name)) {
    failure.cause = FailureCause::script_symbol;
  } else {
    return false;
  }
  return true;
}

}  // namespace inspect::link
