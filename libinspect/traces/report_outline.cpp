#include "traces/report_outline.h"

#include <array>

#include "traces/scan.h"

namespace inspect {
namespace {

struct CrashSign {
  std::string_view words;
  std::string_view cause;
};

/// The first that a line holds decides. Servers log SIGTERM and SIGHUP in the ordinary course of things.
constexpr auto crash_signs = std::to_array<CrashSign>({
    // Go turns a fault into a panic, which is what its core shows too.
    {"[signal SIG", "panic"},
    {"SIGSEGV", "SIGSEGV"},
    {"SIGABRT", "SIGABRT"},
    {"SIGBUS", "SIGBUS"},
    {"SIGILL", "SIGILL"},
    {"SIGFPE", "SIGFPE"},
    {"SIGTRAP", "SIGTRAP"},
    {"SIGSYS", "SIGSYS"},
    {"egmentation fault", "SIGSEGV"},
    {"egmentation violation", "SIGSEGV"},
    // glibc's translations, which a shell prints.
    {"Speicherzugriffsfehler", "SIGSEGV"},
    {"Erreur de segmentation", "SIGSEGV"},
    {"Violación de segmento", "SIGSEGV"},
    {"Falha de segmentação", "SIGSEGV"},
    {"Errore di segmentazione", "SIGSEGV"},
    {"Naruszenie ochrony pamięci", "SIGSEGV"},
    {"Ошибка сегментирования", "SIGSEGV"},
    {"段错误", "SIGSEGV"},
    {"區段錯誤", "SIGSEGV"},
    {"세그멘테이션 오류", "SIGSEGV"},
    {"segfault ", "SIGSEGV"},
    {"general protection", "SIGSEGV"},
    {"Bus error", "SIGBUS"},
    {" bus error  ", "SIGBUS"},
    {"llegal instruction", "SIGILL"},
    {"invalid opcode", "SIGILL"},
    {"oating point exception", "SIGFPE"},
    {"trap divide error", "SIGFPE"},
    {"Abort trap", "SIGABRT"},
    {"Trace/BPT trap", "SIGTRAP"},
    {" trace trap  ", "SIGTRAP"},
    {"zsh: abort ", "SIGABRT"},
    {"IOT instruction", "SIGABRT"},
    {"llegal hardware instruction", "SIGILL"},
    {"Trace/breakpoint trap", "SIGTRAP"},
    // systemd's form; then what a shell, Docker and Kubernetes make of these two signals.
    {"status=11/SEGV", "SIGSEGV"},
    {"status=6/ABRT", "SIGABRT"},
    {"it code 139", "SIGSEGV"},
    {"it code 134", "SIGABRT"},
    {"with code 139", "SIGSEGV"},
    {"with code 134", "SIGABRT"},
    {"Exited (139)", "SIGSEGV"},
    {"Exited (134)", "SIGABRT"},
    {"Exit Code: 139", "SIGSEGV"},
    {"Exit Code: 134", "SIGABRT"},
    {"Exit Code:    139", "SIGSEGV"},
    {"Exit Code:    134", "SIGABRT"},
    {"EXC_BAD_ACCESS", "EXC_BAD_ACCESS"},
    {"EXC_CRASH", "EXC_CRASH"},
    {"EXCEPTION_ACCESS_VIOLATION", "EXCEPTION_ACCESS_VIOLATION"},
    {"c0000005", "EXCEPTION_ACCESS_VIOLATION"},
    {"C0000005", "EXCEPTION_ACCESS_VIOLATION"},
    {"-1073741819", "EXCEPTION_ACCESS_VIOLATION"},
    {"3221225477", "EXCEPTION_ACCESS_VIOLATION"},
    {"AccessViolation", "EXCEPTION_ACCESS_VIOLATION"},
    {"Access violation", "EXCEPTION_ACCESS_VIOLATION"},
    {"Unhandled page fault", "EXCEPTION_ACCESS_VIOLATION"},
    {"-1073740791", "STATUS_STACK_BUFFER_OVERRUN"},
    {"-1073741571", ""},
    {"exception: page fault", "EXCEPTION_ACCESS_VIOLATION"},
    {"terminate called", "SIGABRT"},
    {"to uncaught exception", ""},
    {"smashing detected", "SIGABRT"},
    {"double free or", "SIGABRT"},
    {"(): invalid pointer", "SIGABRT"},
    {"(): double free", "SIGABRT"},
    {"malloc(): corrupted", "SIGABRT"},
    {"overflow detected ***", "SIGABRT"},
    {"virtual method called", "SIGABRT"},
    {"has overflowed its stack", ""},
    {"memory allocation of ", "SIGABRT"},
    {"Assertion `", "SIGABRT"},
    {"Assertion failed: (", "SIGABRT"},
    {"] Check failed: ", "SIGABRT"},
    {"Abort message: ", "SIGABRT"},
    {"abort() was called", "abort"},
    {"assert failed: ", "abort"},
    {"ESP_ERROR_CHECK failed", "abort"},
    {"panicked at", "panic"},
    {"Guru Meditation", "panic"},
    {"Kernel panic", "panic"},
    {"Oops: ", "oops"},
    {"HardFault", "HardFault"},
    {"HARD FAULT", "HardFault"},
    {"Synchronous Abort", ""},
    {"Resetting CPU ...", ""},
    {"MbedOS Error Info", ""},
    {">>>stack>>>", ""},
    {"*** PANIC", "panic"},
    {"panic(cpu ", "panic"},
    {"Unable to dump stack", ""},
    {"CrashReport:", ""},
    {"Program crashed", ""},
    {"Fatal error. ", ""},
    {"internal compiler error", ""},
    {"forrtl: severe", ""},
    {"as a GHC bug", ""},
    {"Error: unhandled exception: ", ""},
    {R"("frame":{"a":")", ""},
    {"Fatal Python error", ""},
    {"User process fault", ""},
    {"]: unhandled ", ""},
    {"Unhandled exception at 0x", ""},
    {"kernel BUG at", "oops"},
    {"BUG: kernel NULL", "oops"},
    {"BUG: unable to handle", "oops"},
    {"***Exception: ", ""},
    {"Swift runtime failure", ""},
    {"Unexpectedly found nil", ""},
    {"are asleep - deadlock", "panic"},
    {"code=dumped", ""},
    {"core dumped", ""},
    {"dumped core", ""},
    {"Faulting module", ""},
    {"\"instruction_addr\"", ""},
    {"BEGIN BREAKPAD MICRODUMP", ""},
    // A minidump in the body of its upload, and in Base64.
    {"name=\"upload_file_minidump\"", ""},
    {"TURNUJOn", ""},
});

/// The numbers that Linux, macOS and Windows agree on.
std::optional<std::string> fatal_signal_by_number(std::string_view text) {
  if (!scan::past(text, "ignal") || scan::run_of(text, ": ").empty()) return std::nullopt;
  switch (scan::decimal(text).value_or(0)) {
    case 4: return "SIGILL";
    case 6: return "SIGABRT";
    case 8: return "SIGFPE";
    case 11: return "SIGSEGV";
    default: return std::nullopt;
  }
}

/// `ERROR: AddressSanitizer: heap-use-after-free on …`, where a signal is `SEGV`.
std::optional<std::string> sanitizer_finding(std::string_view text) {
  if (!scan::contains_any(text, {"ERROR: ", "WARNING: "}) || !scan::past(text, "Sanitizer: ")) return std::nullopt;
  for (const std::string_view end : {" on ", " in ", " (", ":"}) text = text.substr(0, text.find(end));
  const std::string finding(trim(text));
  return !finding.empty() && finding == to_upper(finding) ? "SIG" + finding : finding;
}

}  // namespace

std::optional<std::string> crash_sign_in(std::string_view text) {
  // A frame may be that of a function with such a name, and a server may say which signals it will handle.
  if (std::string_view rest = trim(text); scan::literal(rest, "#") && scan::decimal(rest)) return std::nullopt;
  if (scan::contains(text, "SUMMARY: ") ||
      (scan::contains(text, "andl") && scan::contains_any(text, {"nstall", "egister", "etting"})))
    return std::nullopt;
  if (std::optional<std::string> finding = sanitizer_finding(text)) return finding;
  // These words are common enough inside a line.
  if (trim(text) == "Aborted") return "SIGABRT";
  if (text.starts_with("panic: ")) return "panic";
  const auto* sign =
      std::ranges::find_if(crash_signs, [&](const CrashSign& each) { return scan::contains(text, each.words); });
  if (sign != crash_signs.end() && !sign->cause.empty()) return std::string(sign->cause);
  if (std::optional<std::string> signal = fatal_signal_by_number(text)) return signal;
  return sign != crash_signs.end() ? std::optional<std::string>("") : std::nullopt;
}

std::vector<std::string_view> ReportOutline::crash_marks() {
  std::vector<std::string_view> marks{"Sanitizer: ", "gnal 4", "gnal 6",  "gnal 8",
                                      "gnal 11",     "gnal: ", "Aborted", "panic: "};
  for (const CrashSign& sign : crash_signs) marks.push_back(sign.words);
  return marks;
}

std::vector<std::string_view> ReportOutline::thread_marks() {
  return {"hread ", "TID ", " tid: ", "Exception Backtrace"};
}

void ReportOutline::note_crash(std::string cause) {
  if (crash_has_frames_) position_ = {.crash = position_.crash + 1, .stack = position_.stack + 1};
  crash_has_frames_ = false;
  has_crash_ = true;
  ++headings_;
  last_frame_line_.reset();
  // A report states its cause on several lines, and the signal is what other reports of the crash have too.
  if (position_.cause.empty() || cause.starts_with("SIG")) position_.cause = std::move(cause);
}

void ReportOutline::note_thread_heading(std::string_view text) {
  if (scan::contains(text, "Last Exception Backtrace")) return start_thread("", true);
  std::string_view rest = text;
  // gdb's own number for a thread comes before the system's, and Android gives the process before the thread.
  if (!scan::past(rest, "(LWP ") && !scan::past(rest, " tid: ") && !scan::past(rest, "TID ") &&
      !scan::past(rest, "hread "))
    return;
  if (scan::contains_any(text, {"Crashed Thread", " crashed with ", " name: "}) && !scan::contains(text, " tid: "))
    return;
  std::string_view thread;
  if (scan::literal(rest, "'")) {
    thread = scan::field(rest, '\'');
  } else {
    // The sanitizers number their threads from T0.
    const std::string_view start = rest;
    scan::literal(rest, "T");
    if (!scan::hex(rest) && !scan::decimal(rest)) return;
    thread = start.substr(0, start.size() - rest.size());
  }
  start_thread(std::string(thread), scan::contains_any(text, {"Crashed", "(crashed)", "panicked"}));
}

void ReportOutline::start_thread(std::string thread, bool is_crashed) {
  if (last_frame_line_) ++position_.stack;
  ++headings_;
  last_frame_line_.reset();
  position_.thread = std::move(thread);
  position_.is_crashed = is_crashed;
}

void ReportOutline::follow(const ReportOutline& later) {
  if (later.headings_ == headings_) return;
  const u64 next_stack = position_.stack + 1;
  *this = later;
  position_.stack = next_stack;
  last_frame_line_.reset();
}

void ReportOutline::note_frame(u64 line_number, std::optional<u64> number) {
  // Some writers put a line of source, or of registers, below each frame.
  constexpr u64 longest_gap = 2;
  const bool continues = last_frame_line_ && (number ? *number >= position_.number && *number > 0
                                                     : line_number - *last_frame_line_ <= longest_gap);
  const bool is_inlined_in_first =
      last_frame_line_ && number == 0 && position_.number == 0 && line_number == *last_frame_line_ + 1;
  if (last_frame_line_ && !continues && !is_inlined_in_first) ++position_.stack;
  position_.number = number.value_or(continues ? position_.number + 1 : 0);
  last_frame_line_ = line_number;
  crash_has_frames_ = true;
}

}  // namespace inspect
