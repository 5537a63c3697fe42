#include "inspect/log.h"

#include <set>
#include <utility>

#include "traces/log_rewriter.h"
#include "traces/log_summary.h"
#include "traces/scan.h"
#include "traces/text/memory_map.h"
#include "traces/tombstone_proto.h"

namespace inspect {
namespace {

ImageMap read_maps(std::string_view text) {
  ImageMap images;
  for (std::string_view rest = text; !rest.empty();) read_memory_map_row(LogLine(scan::line(rest)).text(), images);
  if (!text.empty() && images.is_empty()) fail("the memory map has no row for a file's code, as /proc/PID/maps has");
  return images;
}

/// Control characters other than those of terminals and tables. A log that was truncated in place starts with NULs.
bool is_binary_byte(char byte) { return (byte > '\0' && byte < '\a') || (byte > '\x0f' && byte < '\x1b'); }

}  // namespace

struct LogSymbolizer::State {
  State(std::shared_ptr<SessionState> owner, const LogOptions& settings)
      : options(settings), maps(read_maps(settings.maps)), session(std::move(owner)) {
    ProcessState first(
        session, ProcessOptions{settings.binaries, settings.arch, settings.sysroot, settings.opens_recorded_paths});
    places = first.places();
    warnings = first.take_warnings();
    if (options.load_address && places.named.empty()) fail("a load address needs the binary that was loaded there");
  }

  LogRewriter& current() {
    if (rewriter) return *rewriter;
    process.emplace(session, places);
    rewriter.emplace(*process, options);
    rewriter->set_process_images(maps);
    outcome = {};
    sampled = binary_bytes = 0;
    return *rewriter;
  }

  void add_tombstone(std::string& out) {
    Problems damage;
    const std::string text = tombstone_as_text(as_bytes(std::exchange(tombstone, {})), damage);
    for (std::string_view rest = text; !rest.empty();) rewriter->add(scan::line(rest), out);
    if (!damage.empty()) outcome.problems.push_back({ReasonCode::bad_input, damage[0]});
  }

  /// Adds the process's frames and doubts to the log's outcome, and to the summary of all the logs.
  void close_process() {
    for (const ImageRecord& record : process->records()) {
      outcome.frames += record.frames;
      outcome.unnamed += record.unnamed;
      const auto is_same = [&](const Reason& known) { return known.text == record.doubt.text; };
      if (record.doubt && std::ranges::none_of(outcome.problems, is_same)) outcome.problems.push_back(record.doubt);
    }
    summary.add(*process);
    std::ranges::move(process->take_warnings(), std::back_inserter(warnings));
  }

  const LogOptions options;
  const ImageMap maps;
  const std::shared_ptr<SessionState> session;
  ReportPlaces places;
  LogSummary summary;
  std::vector<std::string> warnings;
  std::set<std::string> given_warnings;

  // Of the log that is being read.
  std::optional<ProcessState> process;
  std::optional<LogRewriter> rewriter;
  LogOutcome outcome;
  /// The bytes so far, if it is a tombstone in protobuf, which can be read only whole.
  std::string tombstone;
  /// Of its start.
  size_t sampled = 0;
  size_t binary_bytes = 0;
};

LogSymbolizer::LogSymbolizer(const LogOptions& options)
    : LogSymbolizer(Session({.search = options.search, .reads_pipes = true}), options) {}
LogSymbolizer::LogSymbolizer(const Session& session, const LogOptions& options)
    : state_(std::make_unique<State>(ApiAccess::unwrap(session), options)) {}
LogSymbolizer::LogSymbolizer(LogSymbolizer&&) noexcept = default;
LogSymbolizer& LogSymbolizer::operator=(LogSymbolizer&&) noexcept = default;
LogSymbolizer::~LogSymbolizer() = default;

void LogSymbolizer::set_date(std::int64_t written) {
  state_->current();
  state_->process->places().written = written;
}

void LogSymbolizer::add(std::string_view line, std::string& out) {
  constexpr size_t sample_size = 4096;
  State& state = *state_;
  LogRewriter& rewriter = state.current();
  if (!state.tombstone.empty() || (state.sampled == 0 && starts_tombstone_proto(as_bytes(line)))) {
    if (state.tombstone.size() > longest_report)
      fail(ReasonCode::over_limit, "the tombstone is over {} MiB", longest_report >> 20);
    state.tombstone += line;
    return;
  }
  if (state.sampled < sample_size) {
    if (const Reason reason = state.sampled == 0 ? why_no_log(line) : Reason()) throw Error(reason);
    const std::string_view sample = line.substr(0, sample_size);
    state.sampled += sample.size();
    state.binary_bytes += std::ranges::count_if(sample, is_binary_byte);
  }
  rewriter.add(line, out);
  state.process->release_idle_images();
  // A log that never ends may describe images without end. No record is in use between two lines.
  constexpr size_t most_records = 16'384;
  if (state.process->records().size() > most_records) {
    state.close_process();
    *state.process = ProcessState(state.session, state.process->places());
  }
}

std::optional<std::chrono::milliseconds> LogSymbolizer::hold_timeout() const {
  return state_->rewriter ? state_->rewriter->hold_timeout() : std::nullopt;
}

void LogSymbolizer::release(std::string& out) {
  state_->current().release(out);
  look_again();
}

void LogSymbolizer::look_again() {
  if (state_->process) state_->process->look_again();
}

LogOutcome LogSymbolizer::finish(std::string& out) {
  State& state = *state_;
  if (!state.tombstone.empty()) state.add_tombstone(out);
  state.current().release(out);
  std::ranges::move(state.rewriter->problems(), std::back_inserter(state.outcome.problems));
  state.close_process();
  state.rewriter.reset();
  state.process.reset();
  // Random bytes have one of these in 15, and a serial console's noise has far fewer.
  constexpr size_t text_ratio = 40;
  if (state.outcome.frames == 0 && state.binary_bytes > std::max<size_t>(state.sampled / text_ratio, 4)) {
    state.outcome.problems.push_back(
        {ReasonCode::unsupported, "this is binary data of an unknown kind, and not a log"});
  }
  return std::move(state.outcome);
}

std::vector<Reason> LogSymbolizer::shortfalls() const {
  LogSummary summary = state_->summary;
  if (state_->process) summary.add(*state_->process);
  return summary.shortfalls(state_->session->search());
}

std::vector<std::string> LogSymbolizer::take_warnings() {
  std::vector<std::string> warnings = std::exchange(state_->warnings, {});
  if (state_->process) std::ranges::move(state_->process->take_warnings(), std::back_inserter(warnings));
  std::erase_if(warnings, [&](const std::string& warning) { return !state_->given_warnings.insert(warning).second; });
  return warnings;
}

SymbolizedLog symbolize_log(const Session& session, std::string_view text, const LogOptions& options) {
  LogSymbolizer symbolizer(session, options);
  SymbolizedLog log;
  while (!text.empty()) symbolizer.add(scan::line(text), log.text);
  log.outcome = symbolizer.finish(log.text);
  log.shortfalls = symbolizer.shortfalls();
  log.warnings = symbolizer.take_warnings();
  return log;
}

}  // namespace inspect
