#include "inspect/log.h"

#include <set>
#include <utility>

#include "object/open.h"
#include "traces/log_rewriter.h"
#include "traces/log_summary.h"
#include "traces/scan.h"
#include "traces/text/memory_map.h"

namespace inspect {
namespace {

std::vector<BinaryPtr> open_given(const LogOptions& options, Problems& problems) {
  std::vector<std::string> paths = options.binaries;
  if (!options.search.debug_file.empty()) paths.push_back(options.search.debug_file);
  std::vector<BinaryPtr> binaries;
  for (const std::string& path : paths) {
    const Contents contents = open_all(path, {.arch = Arch(options.arch)});
    problems.insert(problems.end(), contents.problems.begin(), contents.problems.end());
    binaries.insert(binaries.end(), contents.binaries.begin(), contents.binaries.end());
  }
  if (options.load_address && binaries.empty()) fail("a load address needs the binary that was loaded there");
  return binaries;
}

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
  explicit State(const LogOptions& settings)
      : options(settings),
        search(settings.search),
        maps(read_maps(settings.maps)),
        namer({.given = open_given(settings, warnings),
               .arch = settings.arch,
               .search = search,
               .inlines = settings.inlines,
               .demangle = settings.demangle,
               .load_address = settings.load_address,
               .source_lines = settings.source_lines}) {}

  LogRewriter& current() {
    if (rewriter) return *rewriter;
    rewriter.emplace(namer, options.json ? ips::Layout::json : ips::Layout::text);
    rewriter->set_process_images(maps);
    sampled = binary_bytes = 0;
    return *rewriter;
  }

  LogOptions options;
  SearchContext search;
  Problems warnings;
  std::set<std::string> given_warnings;
  ImageMap maps;
  ImageNamer namer;

  std::optional<LogRewriter> rewriter;
  /// Of the start of the log.
  size_t sampled = 0;
  size_t binary_bytes = 0;
  /// Each image's frames, and its unnamed ones, before this log.
  std::vector<std::pair<u64, u64>> earlier_counts;
};

LogSymbolizer::LogSymbolizer(const LogOptions& options) : state_(std::make_unique<State>(options)) {}
LogSymbolizer::LogSymbolizer(LogSymbolizer&&) noexcept = default;
LogSymbolizer& LogSymbolizer::operator=(LogSymbolizer&&) noexcept = default;
LogSymbolizer::~LogSymbolizer() = default;

void LogSymbolizer::add(std::string_view line, std::string& out) {
  constexpr size_t sample_size = 4096;
  LogRewriter& rewriter = state_->current();
  if (state_->sampled < sample_size) {
    if (const Reason reason = state_->sampled == 0 ? why_no_log(line) : Reason()) throw Error(reason);
    const std::string_view sample = line.substr(0, sample_size);
    state_->sampled += sample.size();
    state_->binary_bytes += std::ranges::count_if(sample, is_binary_byte);
  }
  rewriter.add(line, out);
}

std::optional<std::chrono::milliseconds> LogSymbolizer::hold_timeout() const {
  return state_->rewriter ? state_->rewriter->hold_timeout() : std::nullopt;
}

void LogSymbolizer::release(std::string& out) { state_->current().release(out); }

LogOutcome LogSymbolizer::finish(std::string& out) {
  release(out);
  LogOutcome outcome{.problems = state_->rewriter->problems()};
  state_->rewriter.reset();

  const auto& tallies = state_->namer.tallies();
  state_->earlier_counts.resize(tallies.size());
  for (size_t index = 0; index < tallies.size(); ++index) {
    const ImageNamer::Tally& tally = tallies[index];
    const auto [frames, unnamed] = std::exchange(state_->earlier_counts[index], {tally.frames, tally.unnamed});
    outcome.frames += tally.frames - frames;
    outcome.unnamed += tally.unnamed - unnamed;
    if (!tally.is_doubtful || tally.module == nullptr || (tally.frames == frames && frames > 0)) continue;
    outcome.problems.push_back(make_reason(ReasonCode::other_build,
                                           "{} seems to be from another build: the log's frames do not fit its code",
                                           tally.module->binary().name()));
  }
  // Random bytes have one of these in 15, and a serial console's noise has far fewer.
  constexpr size_t text_ratio = 40;
  if (outcome.frames == 0 && state_->binary_bytes > std::max<size_t>(state_->sampled / text_ratio, 4)) {
    outcome.problems.push_back({ReasonCode::unsupported, "this is binary data of an unknown kind, and not a log"});
  }
  return outcome;
}

std::vector<Reason> LogSymbolizer::shortfalls() const { return shortfalls_of(state_->namer, state_->search); }

std::vector<std::string> LogSymbolizer::take_warnings() {
  std::vector<std::string> warnings = std::exchange(state_->warnings, {});
  for (const ImageNamer::Tally& tally : state_->namer.tallies())
    std::ranges::move(warnings_about(tally), std::back_inserter(warnings));
  for (const Reason& problem : state_->namer.name_problems()) warnings.push_back(problem.text);
  std::erase_if(warnings, [&](const std::string& warning) { return !state_->given_warnings.insert(warning).second; });
  return warnings;
}

}  // namespace inspect
