#include "triage/signature.h"

#include <map>

#include "support/error.h"
#include "support/name_set.h"
#include "support/text.h"
#include "triage/function_names.h"

namespace inspect {
namespace {

/// With fewer, bugs that end in one helper are merged. With more, the routes to one bug split it.
constexpr size_t signature_frames = 3;

constexpr auto signal_stubs = name_set("__restore_rt", "__restore", "__kernel_rt_sigreturn", "__kernel_sigreturn",
                                       "_sigtramp", "<signal handler called>", starting("KiUserExceptionDispatch"));

// Nothing inside these is the program's concern, even a handler of its own that they call.
constexpr auto aborts =
    name_set("abort", "__GI_abort", "__assert_fail", "__GI___assert_fail", "__assert_rtn", "__assert2", "_wassert",
             "_assert", "__stack_chk_fail", "__chk_fail", "__fortify_fail", "std::terminate", "__cxa_pure_virtual",
             starting("google::LogMessageFatal"), starting("absl::log_internal::LogMessage"));
constexpr auto throws = name_set("__cxa_throw", "__cxxabiv1::__cxa_throw", "__cxa_rethrow", "_CxxThrowException",
                                 "CxxThrowException", "objc_exception_throw", starting("std::__throw_"));
constexpr auto panics = name_set("rust_begin_unwind", "__rustc::rust_begin_unwind", starting("core::panicking::"),
                                 starting("std::panicking::begin_panic"), "runtime.gopanic", "runtime.throw",
                                 "runtime.fatal", "runtime.sigpanic");
constexpr auto allocators = name_set("malloc", "calloc", "realloc", "free", "cfree", "__libc_malloc", "__libc_calloc",
                                     "__libc_realloc", "__libc_free", "__GI___libc_malloc", "__GI___libc_realloc",
                                     "__GI___libc_free", starting("operator new"), starting("operator delete"));

/// The languages' runtimes, as they appear in a static program. C reserves the names that start with `__`.
constexpr auto runtime_functions =
    name_set(starting("__"), starting("_IO_"), starting("_dl_"), starting("_Unwind_"), starting("_int_"), "_start",
             "start_thread", "clone", "clone3", "raise", "gsignal", "pthread_kill", "memcpy", "memmove", "memset",
             "memcmp", "memchr", "strlen", "strnlen", "strcpy", "strncpy", "strcat", "strcmp", "strncmp", "strchr",
             "strdup", "printf", "printf_common", "fprintf", "sprintf", "snprintf", "vfprintf", "vsnprintf", "puts",
             "qsort", "qsort_r", "msort_with_tmp", "backtrace", starting("std::"), starting("core::"),
             starting("alloc::"), starting("runtime."), starting("google_breakpad::"), starting("crashpad::"),
             starting("boost::stacktrace::"), starting("swift_"), starting("objc_"));

constexpr auto runtime_images = name_set(
    starting("libc.so"), starting("libc-2."), starting("libm.so"), starting("libpthread"), starting("libstdc++"),
    starting("libc++"), starting("libgcc_s"), starting("ld-linux"), starting("ld-musl"), starting("libasan."),
    starting("libtsan."), starting("libubsan."), starting("libclang_rt."), starting("vgpreload_"),
    starting("libjemalloc"), starting("libtcmalloc"), starting("[vdso"), starting("linux-vdso"), starting("linux-gate"),
    starting("libsystem_"), starting("libobjc."), starting("libdyld."), starting("libdispatch."),
    starting("libswiftcore"), "dyld", "corefoundation", "ntdll", "ntdll.dll", "kernel32.dll", "kernelbase",
    "kernelbase.dll", starting("ucrtbase"), starting("msvcr"), starting("msvcp"), starting("vcruntime"));

/// A log cannot always show where a signal's frame is, but the names of handlers say much.
bool is_named_as_handler(std::string_view function) {
  std::string name = to_lower(function);
  std::erase(name, '_');
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"signalhandler", "sighandler", "crashhandler", "segvhandler",
                                              "faulthandler", "printbacktrace", "printstacktrace"},
      [&](std::string_view part) { return name.find(part) != std::string::npos; });
}

class Signer {
 public:
  explicit Signer(const CrashStack& crash) : crash_(crash) {
    for (const CrashStack::Frame& frame : crash.frames)
      names_.push_back(frame.function.empty()                   ? ""
                       : is_among(frame.function, signal_stubs) ? frame.function
                                                                : plain_function_name(frame.function));
  }

  TriagedCrash sign() {
    TriagedCrash signed_crash{.cause = crash_.cause, .message = crash_.message};
    std::vector<size_t> own = own_frames();
    // A crash that lies wholly in the system's code has nothing else to be known by.
    if (own.empty() && !crash_.stopped) {
      for (size_t index = first_; index < names_.size(); ++index) own.push_back(index);
    }
    if (own.empty() || label_of(own[0]).empty()) {
      signed_crash.reason =
          crash_.stopped ? make_reason(crash_.stopped.code, "its stack ends before any frame of the program's own: {}",
                                       crash_.stopped.text)
                         : Reason{ReasonCode::bad_stack, "its stack has no frame in a known image"};
      return signed_crash;
    }
    std::vector<size_t> chosen = cycle_in(own);
    const bool is_cycle = !chosen.empty();
    if (!is_cycle) chosen = innermost_of(own);
    std::vector<std::string> labels;
    for (const size_t index : chosen) {
      labels.push_back(label_of(index).empty() ? "??" : label_of(index));
      signed_crash.uses_offsets |= names_[index].empty();
    }
    // GCC's sanitizers name a lambda without the function that it is in, which is mostly among its callers too.
    for (std::string& label : labels) {
      const size_t scope = label.ends_with("::lambda") ? label.rfind("::") : 0;
      if (label == "operator()" || (scope != 0 && std::ranges::count(labels, label.substr(0, scope)) != 0))
        label = "lambda";
    }
    const CrashStack::Frame& innermost = crash_.frames[chosen[0]];
    signed_crash.is_in_merged_code = !is_cycle && !innermost.file.empty() && innermost.line == 0;
    signed_crash.signature =
        is_cycle ? "stack overflow: " + join(labels, ", ") : fmt::format("{}: {}", manner(), join(labels, " < "));
    signed_crash.function = labels[0];
    signed_crash.is_cut_short =
        !is_cycle && crash_.stopped && chosen.size() < signature_frames && labels.back() != "main";
    constexpr size_t shown_frames = 16;
    for (size_t index = own[0]; index < std::min(names_.size(), own[0] + shown_frames); ++index)
      signed_crash.stack.push_back(static_cast<const TriageFrame&>(crash_.frames[index]));
    return signed_crash;
  }

 private:
  std::string label_of(size_t index) const {
    const CrashStack::Frame& frame = crash_.frames[index];
    if (!names_[index].empty() || !frame.offset) return names_[index];
    return fmt::format("{}+{:#x}", frame.identity.empty() ? frame.image : frame.identity, *frame.offset);
  }

  bool is_runtime(size_t index) const {
    const CrashStack::Frame& frame = crash_.frames[index];
    // Clang names the program's blocks, and gfortran its modules' procedures, as if they were reserved.
    const bool is_own =
        frame.function.find("_block_invoke") != std::string::npos || frame.function.find("_MOD_") != std::string::npos;
    return is_among(to_lower(frame.image), runtime_images) || (!is_own && is_among(names_[index], runtime_functions)) ||
           is_among(frame.path, {starting("/System/"), starting("/usr/lib/system/"), starting("/apex/")});
  }

  /// Passes over the handlers, and all that the runtime did about the failure.
  std::vector<size_t> own_frames() {
    for (size_t index = 0; index < names_.size(); ++index) {
      const std::string& name = names_[index];
      const bool is_stub = crash_.frames[index].is_signal || is_among(name, signal_stubs);
      // A handler that aborts is no part of the crash that it handles.
      if (is_stub) has_aborted_ = has_thrown_ = has_panicked_ = false;
      has_aborted_ |= is_among(name, aborts);
      has_thrown_ |= is_among(name, throws);
      has_panicked_ |= is_among(name, panics);
      const bool is_handler =
          index == first_ && !has_passed_stub_ && is_named_as_handler(name) && crash_.frames[index].offset;
      has_passed_stub_ |= is_stub;
      if (is_stub || is_handler || is_among(name, aborts) || is_among(name, throws) || is_among(name, panics) ||
          is_among(name, allocators))
        first_ = index + 1;
    }
    std::vector<size_t> own;
    for (size_t index = first_; index < names_.size(); ++index) {
      // A jump to nowhere leaves a frame in no image, and its caller is at fault.
      if (!is_runtime(index) && !(own.empty() && label_of(index).empty())) own.push_back(index);
    }
    return own;
  }

  /// The depth of a recursion differs from crash to crash.
  std::vector<size_t> innermost_of(const std::vector<size_t>& own) const {
    std::vector<size_t> chosen;
    for (const size_t index : own) {
      const auto is_same = [&](size_t other) { return label_of(other) == label_of(index); };
      if (chosen.size() < signature_frames && std::ranges::none_of(chosen, is_same)) chosen.push_back(index);
      if (names_[index] == "main") break;
    }
    return chosen;
  }

  /// A stack runs out at any point of the recursion, so only the set of its functions stays the same. A log does not
  /// say that it ran out, but shows nothing else.
  std::vector<size_t> cycle_in(const std::vector<size_t>& own) const {
    constexpr size_t fewest_repeats = 4, frames_of_an_overflow = 48;
    std::map<std::string, std::vector<size_t>> places;
    for (const size_t index : own) places[label_of(index)].push_back(index);
    const bool recurs_to_the_end =
        own.size() >= frames_of_an_overflow && places[label_of(own.back())].size() >= fewest_repeats;
    std::vector<size_t> cycle;
    if (!crash_.is_overflow && crash_.cause != "stack-overflow" && !(recurs_to_the_end && manner() == "fault"))
      return cycle;
    for (const auto& [label, indexes] : places) {
      if (indexes.size() >= fewest_repeats && cycle.size() < signature_frames) cycle.push_back(indexes[0]);
    }
    return cycle;
  }

  /// Coarse enough that a core, a sanitizer and a handler's backtrace agree on it.
  std::string_view manner() const {
    const std::string& cause = crash_.cause;
    if (crash_.is_deadlock) return "deadlock";
    if (has_thrown_ || crash_.is_exception) return "exception";
    if (has_panicked_ || cause == "panic") return "panic";
    if (is_among(cause, {"SIGFPE", "EXC_ARITHMETIC", starting("EXCEPTION_INT_"), starting("EXCEPTION_FLT_")}))
      return "arithmetic";
    if (is_among(cause, {"SIGILL", "SIGTRAP", "EXC_BREAKPOINT", "EXC_BAD_INSTRUCTION", "EXCEPTION_BREAKPOINT",
                         "EXCEPTION_ILLEGAL_INSTRUCTION"}))
      return "trap";
    if (has_aborted_ ||
        is_among(cause, {"SIGABRT", "EXC_CRASH", "abort", starting("attempting "), "STATUS_STACK_BUFFER_OVERRUN",
                         "STATUS_INVALID_PARAMETER", "STATUS_HEAP_CORRUPTION"}))
      return "abort";
    return is_among(cause, {"data race", "detected memory leaks"}) ? std::string_view(cause) : "fault";
  }

  const CrashStack& crash_;
  /// One for each frame. Empty for a frame with no name.
  std::vector<std::string> names_;
  /// The first frame that may be the program's own.
  size_t first_ = 0;
  bool has_passed_stub_ = false;
  bool has_aborted_ = false;
  bool has_thrown_ = false;
  bool has_panicked_ = false;
};

}  // namespace

TriagedCrash sign_crash(const CrashStack& crash) { return Signer(crash).sign(); }

}  // namespace inspect
