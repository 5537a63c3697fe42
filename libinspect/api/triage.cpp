#include "inspect/triage.h"

#include <map>

#include "dumps/stacks.h"
#include "images/session_state.h"
#include "inspect/log.h"
#include "inspect/stack.h"
#include "object/package.h"
#include "support/name_set.h"
#include "support/packed.h"
#include "support/path.h"
#include "support/text.h"
#include "support/text_input.h"
#include "triage/signature.h"

namespace inspect {
namespace {

/// `frame` has all but the name and the place.
void add_functions(CrashStack& crash, CrashStack::Frame frame, const Result& result, std::string_view reported_name) {
  if (crash.frames.size() >= CrashStack::most_frames) return;
  if (result.frames.empty() || result.match == Match::doubtful) {
    frame.function = reported_name;
    return crash.frames.push_back(std::move(frame));
  }
  for (const ResultFrame& named : result.frames) {
    frame.function = named.function;
    frame.file = named.file;
    frame.line = named.line;
    crash.frames.push_back(frame);
  }
}

CrashStack crash_in_thread(const Stack& stack, const StackThread& thread) {
  CrashStack crash{.stopped = thread.stopped};
  for (const StackFrame& walked : thread.frames) {
    if (crash.frames.size() >= CrashStack::most_frames) break;
    CrashStack::Frame frame{.is_signal = walked.is_signal};
    if (walked.image) {
      const StackImage& image = stack.images[*walked.image];
      frame.image = image.name;
      frame.path = image.loaded.path;
      frame.identity = image.loaded.identity;
      frame.offset = walked.address - image.loaded.start;
    }
    add_functions(crash, std::move(frame), *walked.result, {});
  }
  return crash;
}

std::vector<TriagedCrash> triage_dump(const Session& session, const std::shared_ptr<const MappedFile>& file,
                                      const ProcessOptions& options) {
  Dump dump = open_dump(file);
  // A signal from outside, such as a watchdog's, finds any thread. It may be a deadlock that is the bug.
  const bool is_sent = dump.crash && dump.crash->kind == CrashKind::sent;
  const Stack stack = read_stack(
      std::move(dump), ApiAccess::unwrap(session),
      {.process = options, .lookup = {}, .only_crashed_thread = !is_sent, .disassembles = false, .threads = 1});
  if (stack.why_not_unwound) return {{.reason = stack.why_not_unwound}};
  if (!stack.deadlocks.empty() && (!stack.crash || is_sent)) {
    // Which thread of a cycle comes first is chance, so the least of their signatures stands for it.
    std::vector<TriagedCrash> waits;
    for (const StackThread& thread : stack.threads) {
      if (std::ranges::count(stack.deadlocks[0], thread.id) == 0) continue;
      CrashStack crash = crash_in_thread(stack, thread);
      crash.cause = "deadlock";
      crash.is_deadlock = true;
      waits.push_back(sign_crash(crash));
    }
    return {std::ranges::min(waits, {}, &TriagedCrash::signature)};
  }
  if (!stack.crash)
    return stack.problems.empty() ? std::vector<TriagedCrash>()
                                  : std::vector<TriagedCrash>{{.reason = {ReasonCode::bad_input, stack.problems[0]}}};
  if (stack.threads.empty() || !stack.threads[0].is_crashed)
    return {
        {.reason = {ReasonCode::bad_input, "the dump does not say which thread crashed"}, .cause = stack.crash->cause}};
  const Fault& fault = stack.crash->first_fault ? *stack.crash->first_fault : *stack.crash;
  CrashStack crash = crash_in_thread(stack, stack.threads[0]);
  crash.cause = fault.cause;
  crash.message = stack.crash->exception +
                  (stack.crash->exception.empty() || stack.crash->message.empty() ? "" : ": ") + stack.crash->message;
  crash.is_overflow = fault.kind == CrashKind::stack_overflow;
  crash.is_exception = fault.kind == CrashKind::uncaught_exception;
  return {sign_crash(crash)};
}

/// Keeps one stack of each crash in a log: the first that is marked as crashed, or else the first.
class LogCrashes {
 public:
  void add(const LogFrame& logged) {
    const FramePosition& position = logged.position;
    // Where no heading parts them, each stack is a handler's backtrace of another crash.
    const bool is_unheaded = position.cause.empty() && position.thread.empty() && !position.is_crashed;
    if (chosen_ && (chosen_->crash != position.crash || (is_unheaded && chosen_->stack != position.stack))) finish();
    // Apple lists the last exception that was thrown even if the process then died of a fault.
    const bool is_stale_throw = chosen_ && chosen_->thread.empty() && !position.thread.empty() &&
                                (position.cause == "SIGSEGV" || position.cause == "SIGBUS");
    if (!chosen_ || (position.is_crashed && (!chosen_->is_crashed || is_stale_throw))) {
      chosen_ = position;
      crash_ = {.cause = position.cause};
    }
    if (position.stack != chosen_->stack) return;
    // Apple writes this for an address that is in no image.
    const bool is_in_image = !logged.image.empty() && logged.image != "???";
    CrashStack::Frame frame{.path = std::string(logged.image),
                            .identity = std::string(logged.identity),
                            .offset = is_in_image ? logged.offset : std::nullopt,
                            .is_signal = logged.result.is_signal_return};
    frame.image = base_name(logged.image);
    add_functions(crash_, std::move(frame), logged.result, logged.reported_name);
  }

  std::vector<TriagedCrash>& finish() {
    if (chosen_) signed_.push_back(sign_crash(crash_));
    chosen_.reset();
    return signed_;
  }

 private:
  std::optional<FramePosition> chosen_;
  CrashStack crash_;
  std::vector<TriagedCrash> signed_;
};

/// Takes Breakpad's microdumps out of a log, since their stacks have to be unwound.
class LogMicrodumps {
 public:
  LogMicrodumps(const Session& session, const MappedFile& log, const ProcessOptions& options)
      : session_(session), log_(log), options_(options) {}

  /// Returns the text that is no part of a whole microdump: usually the line itself, or nothing.
  std::string_view sift(std::string_view line) {
    constexpr size_t largest_microdump = 4 << 20;
    const bool starts_one = line.find(microdump_start) != std::string_view::npos;
    if (!starts_one && rows_.empty()) return line;
    // One that is cut off may run into another report, so it is left to be refused with the rest of the log.
    cut_off_ = starts_one || rows_.size() > largest_microdump ? take_rest() : "";
    (starts_one || !rows_.empty() ? rows_ : cut_off_) += line;
    if (!rows_.empty() && line.find(microdump_end) != std::string_view::npos) unwind(take_rest());
    return cut_off_;
  }

  std::string take_rest() { return std::exchange(rows_, {}); }

  /// Android goes on to log its own report of the same crash, so a signature that the text has too is not added again.
  void add_to(std::vector<TriagedCrash>& found) {
    std::map<std::string, size_t> in_text;
    for (const TriagedCrash& crash : found) ++in_text[crash.signature];
    for (TriagedCrash& crash : crashes_) {
      size_t& unpaired = in_text[crash.signature];
      if (unpaired == 0 || crash.reason) {
        found.push_back(std::move(crash));
      } else {
        --unpaired;
      }
    }
  }

 private:
  void unwind(const std::string& rows) {
    try {
      const auto file = MappedFile::from_memory(log_.path(), {rows.begin(), rows.end()}, log_.stamp());
      std::ranges::move(triage_dump(session_, file, options_), std::back_inserter(crashes_));
    } catch (const Error& error) {
      crashes_.push_back({.reason = error.reason()});
    }
  }

  const Session& session_;
  const MappedFile& log_;
  const ProcessOptions& options_;
  std::string rows_;
  std::string cut_off_;
  std::vector<TriagedCrash> crashes_;
};

std::vector<TriagedCrash> triage_log(const Session& session, const MappedFile& file, const ProcessOptions& options) {
  LogCrashes crashes;
  LogSymbolizer symbolizer(session, {.binaries = options.binaries,
                                     .arch = options.arch,
                                     .sysroot = options.sysroot,
                                     .opens_recorded_paths = options.opens_recorded_paths,
                                     .on_frame = [&](const LogFrame& frame) { crashes.add(frame); }});
  symbolizer.set_date(options.written.value_or(file.modified()));
  constexpr size_t piece_size = 64 << 10, longest_line = 64 << 20;
  TextInput input(file.bytes());
  std::string text;
  std::string ignored;
  LogMicrodumps microdumps(session, file, options);
  const auto add_lines = [&](std::string_view lines) {
    for (size_t size = 0; !lines.empty(); lines.remove_prefix(size)) {
      size = std::min(lines.find('\n'), lines.size() - 1) + 1;
      symbolizer.add(lines.substr(0, size), ignored);
      ignored.clear();
    }
  };
  std::vector<char> piece(piece_size);
  for (size_t count = 0; (count = input.read(piece)) > 0;) {
    size_t start = 0;
    size_t searched = text.size();
    text.append(piece.data(), count);
    for (size_t end = 0; (end = text.find('\n', searched)) != std::string::npos; searched = start = end + 1)
      add_lines(microdumps.sift(std::string_view(text).substr(start, end + 1 - start)));
    text.erase(0, start);
    if (text.size() > longest_line) add_lines(std::exchange(text, {}));
  }
  add_lines(microdumps.sift(text));
  add_lines(microdumps.take_rest());
  const LogOutcome outcome = symbolizer.finish(ignored);
  std::vector<TriagedCrash> found = std::move(crashes.finish());
  microdumps.add_to(found);
  // A doubtful file shows in the signature. Any other problem is a crash that was not read.
  for (const Reason& problem : outcome.problems) {
    if (problem.code != ReasonCode::other_build) found.push_back({.reason = problem});
  }
  return found;
}

/// A failed download or a full disk leaves text or zeros under such a name. The kernel's pattern is often `core.PID`.
bool is_named_as_dump(std::string_view name) {
  if (name.starts_with("core.")) return parse_decimal(name.substr(5)).has_value();
  return name == "core" || is_among(to_lower(extension_of(name)), {".dmp", ".mdmp", ".core"});
}

}  // namespace

std::vector<TriagedCrash> triage(const Session& session, const std::string& path, const ProcessOptions& options) {
  const auto file = with_context(path, [&] { return MappedFile::open(path, PathOrigin::recorded); });
  if (holds_dump(*file)) return triage_dump(session, file, options);
  return with_context(path, [&] {
    if (file->bytes().empty()) fail("the file is empty");
    Packing packing = packing_of(file->bytes());
    if (is_compressed(packing)) packing = packing_of(as_bytes(start_of_contents(file->bytes())));
    if (is_package(packing)) fail(ReasonCode::unsupported, "this is a {} file; unpack it first", name_of(packing));
    // A program is often kept beside its dumps.
    if (may_hold_binaries(file->bytes())) return std::vector<TriagedCrash>();
    std::vector<TriagedCrash> crashes = triage_log(session, *file, options);
    if (crashes.empty() && is_named_as_dump(base_name(path)))
      fail(ReasonCode::unsupported, "it is named as a dump, and is neither a core nor a minidump of a process");
    return crashes;
  });
}

}  // namespace inspect
