// Logs, dumps and triage for C.
#include <map>

#include "api/c_values.h"
#include "inspect/log.h"
#include "inspect/stack.h"
#include "inspect/triage.h"
#include "support/text_input.h"

namespace inspect::c {
namespace {

ProcessOptions process_options(const inspect_report_options& given) {
  return {read_list(given.binaries), read_text(given.arch), read_text(given.sysroot), !given.no_recorded_paths};
}

const inspect_crash* convert_crash(Report& report, const Crash& crash) {
  return report.value(inspect_crash{report.text(crash.cause), report.text(crash.code), report.text(name_of(crash.kind)),
                                    report.number(crash.address), report.text(name_of(crash.access)),
                                    report.text(crash.instruction), report.number(crash.sender),
                                    report.text(crash.exception), report.text(crash.message)});
}

const inspect_thread* convert_thread(Report& report, const Stack& stack, const StackThread& thread) {
  // A recursion has half a million frames and few texts.
  std::map<std::string_view, const char*> texts;
  const auto shared = [&](std::string_view text) {
    const auto [entry, is_new] = texts.try_emplace(text);
    return is_new ? entry->second = report.text(text) : entry->second;
  };
  std::vector<inspect_stack_frame> frames;
  for (const StackFrame& walked : thread.frames) {
    const Result& result = *walked.result;
    const StackImage* image = walked.image ? &stack.images[*walked.image] : nullptr;
    const size_t count = std::max<size_t>(result.frames.size(), 1);
    for (size_t index = 0; index < count; ++index) {
      const ResultFrame named = result.frames.empty() ? ResultFrame() : result.frames[index];
      frames.push_back({shared(named.function), shared(named.file), named.line, named.column, walked.address,
                        shared(image != nullptr ? std::string_view(image->loaded.path) : ""),
                        image != nullptr ? walked.address - image->loaded.start : 0,
                        shared(result.frames.empty() ? "" : name_of(result.match)), shared(name_of(walked.found_by)),
                        index + 1 < count, walked.is_guess, walked.is_signal, walked.is_tail_call,
                        walked.is_signal ? nullptr : report.reason(result.reason)});
    }
  }
  const auto convert_register = [&](const RegisterValue& each) {
    return report.value(inspect_register{report.text(each.name), each.value});
  };
  return report.value(inspect_thread{
      thread.id, report.text(thread.name), thread.is_crashed,
      report.list(frames, [&](const inspect_stack_frame& frame) { return report.value(frame); }),
      report.reason(thread.stopped), report.reason(thread.gap), report.list(thread.registers, convert_register),
      report.number(thread.waits_for ? thread.waits_for->holder : std::nullopt)});
}

const inspect_loaded_image* convert_image(Report& report, const StackImage& image) {
  return report.value(inspect_loaded_image{report.text(image.loaded.path), report.text(image.loaded.identity),
                                           image.loaded.start, image.loaded.size, report.text(name_of(image.status)),
                                           report.text(image.image ? image.image->binary().path() : ""),
                                           report.reason(image.reason)});
}

}  // namespace
}  // namespace inspect::c

const inspect_log* inspect_symbolize_log(const inspect_session* session, const char* bytes, size_t size,
                                         const inspect_report_options* options, inspect_error** error) {
  using namespace inspect;
  return c::or_error(error, [&] {
    constexpr size_t largest_log = size_t{1} << 30;
    const inspect_report_options given = c::read_options(options);
    const std::string text = TextInput(as_bytes(std::string_view(bytes, size))).read_all(largest_log);
    LogOptions settings{.binaries = c::read_list(given.binaries),
                        .arch = c::read_text(given.arch),
                        .maps = c::read_text(given.maps),
                        .json = given.json,
                        .inlines = !given.no_inlines,
                        .demangle = !given.no_demangle,
                        .sysroot = c::read_text(given.sysroot),
                        .opens_recorded_paths = !given.no_recorded_paths};
    if (given.load_address != nullptr) settings.load_address = *given.load_address;
    if (given.source_lines != nullptr) settings.source_lines = static_cast<unsigned>(*given.source_lines);
    const SymbolizedLog log = symbolize_log(session->session, text, settings);
    c::Report report;
    return report.finish(inspect_log{report.text(log.text), log.text.size(), log.outcome.frames, log.outcome.unnamed,
                                     report.reasons(log.outcome.problems), report.reasons(log.shortfalls),
                                     report.texts(log.warnings)});
  });
}

const inspect_stack* inspect_read_stack(const inspect_session* session, const char* path,
                                        const inspect_report_options* options, inspect_error** error) {
  using namespace inspect;
  return c::or_error(error, [&] {
    const inspect_report_options given = c::read_options(options);
    StackOptions settings{
        .process = c::process_options(given),
        .lookup = {.names = given.no_demangle ? NameStyle::linkage : NameStyle::full, .inlines = !given.no_inlines},
        .scan = given.scan};
    if (given.thread != nullptr) settings.thread = *given.thread;
    const Stack stack = session->session.stack(path, settings);
    if (stack.why_not_unwound) throw Error(stack.why_not_unwound);
    c::Report report;
    return report.finish(inspect_stack{
        report.text(stack.process), report.number(stack.process_id), report.text(stack.arch),
        report.text(name_of(stack.system)), report.text(stack.command_line),
        stack.crash ? c::convert_crash(report, *stack.crash) : nullptr,
        report.list(stack.threads, [&](const StackThread& thread) { return c::convert_thread(report, stack, thread); }),
        report.list(stack.images, [&](const StackImage& image) { return c::convert_image(report, image); }),
        stack.is_complete(), report.texts(stack.problems), report.texts(stack.warnings)});
  });
}

const inspect_bugs* inspect_triage(const inspect_session* session, const char* path,
                                   const inspect_report_options* options, inspect_error** error) {
  using namespace inspect;
  return c::or_error(error, [&] {
    c::Report report;
    const auto convert_frame = [&](const TriageFrame& frame) {
      return report.value(inspect_frame{report.text(frame.function), report.text(frame.file), frame.line, 0});
    };
    const auto convert = [&](const TriagedCrash& crash) {
      return report.value(inspect_bug{report.text(crash.signature), report.reason(crash.reason),
                                      report.text(crash.function), report.text(crash.cause), report.text(crash.message),
                                      crash.uses_offsets, crash.is_cut_short, crash.is_in_merged_code,
                                      report.list(crash.stack, convert_frame)});
    };
    return report.finish(inspect_bugs{
        report.list(triage(session->session, path, c::process_options(c::read_options(options))), convert)});
  });
}
