#include "symbolize/code_sweep.h"

#include <algorithm>
#include <atomic>

#include "support/input_limits.h"
#include "support/parallel.h"

namespace inspect {
namespace {

/// Sorted, with those that touch joined.
std::vector<AddressRange> merged(std::vector<AddressRange> ranges) {
  std::ranges::sort(ranges);
  std::vector<AddressRange> result;
  for (const AddressRange range : ranges) {
    if (range.begin >= range.end) continue;
    if (result.empty() || range.begin > result.back().end) result.push_back(range);
    result.back().end = std::max(result.back().end, range.end);
  }
  return result;
}

/// The image's sections, or those that hold code. `sstrip` leaves only segments.
std::vector<AddressRange> ranges_of(const Binary& binary, bool only_code) {
  std::vector<AddressRange> ranges;
  for (const Section& section : binary.sections()) {
    if (section.is_loaded && (section.is_code || !only_code)) ranges.push_back(section.range());
  }
  for (const Segment& segment : binary.segments()) {
    if (binary.sections().empty() && segment.permissions.ends_with('x'))
      ranges.push_back({segment.address, segment.address + segment.size});
  }
  return merged(std::move(ranges));
}

/// What is left of `whole` without `taken`. Both are merged.
std::vector<AddressRange> without(std::span<const AddressRange> whole, std::span<const AddressRange> taken) {
  std::vector<AddressRange> rest;
  for (AddressRange range : whole) {
    auto next = std::ranges::upper_bound(taken, range.begin, {}, &AddressRange::end);
    for (; next != taken.end() && next->begin < range.end; ++next) {
      if (range.begin < next->begin) rest.push_back({range.begin, next->begin});
      range.begin = next->end;
    }
    if (range.begin < range.end) rest.push_back(range);
  }
  return rest;
}

class CodeSweep {
 public:
  CodeSweep(const Module& module, const Question& settings, unsigned threads, const RunSinkMaker& make_sink)
      : module_(module),
        settings_(settings),
        threads_(threads),
        make_sink_(make_sink),
        not_code_(without({{AddressRange{0, ~u64{0}}}}, ranges_of(module.binary(), true))) {}

  std::string run() {
    // Parts take the least memory, so they go first, and the module answers for what they leave.
    module_.for_each_part(threads_, [&](std::span<const AddressRange> ranges, const LineSource& part) {
      const std::vector<AddressRange> code = without(ranges, not_code_);
      sweep(code, &part);
      const std::lock_guard lock(mutex_);
      swept_.insert(swept_.end(), code.begin(), code.end());
    });
    const std::vector<AddressRange> rest = without(ranges_of(module_.binary(), false), merged(std::move(swept_)));
    const std::vector<std::vector<AddressRange>> shares = share_out(rest);
    parallel_for(shares.size(), threads_, [&](size_t share, unsigned /*worker*/) { sweep(shares[share], nullptr); });
    return damage_;
  }

 private:
  /// The shares do not depend on the number of threads, so neither does what is made of them.
  static std::vector<std::vector<AddressRange>> share_out(std::span<const AddressRange> ranges) {
    constexpr u64 smallest_share = 64 << 10, most_shares = 512;
    u64 total = 0;
    for (const AddressRange range : ranges) total += range.end - range.begin;
    const u64 share_size = std::max(smallest_share, total / most_shares);
    std::vector<std::vector<AddressRange>> shares;
    u64 room = 0;
    for (AddressRange range : ranges) {
      while (range.begin < range.end) {
        if (room == 0) shares.emplace_back();
        if (room == 0) room = share_size;
        const u64 size = std::min(room, range.end - range.begin);
        shares.back().push_back({range.begin, range.begin + size});
        range.begin += size;
        room -= size;
      }
    }
    return shares;
  }

  void sweep(std::span<const AddressRange> ranges, const LineSource* part) {
    const std::unique_ptr<RunSink> sink = make_sink_(part);
    Question question = settings_;
    Answer answer;
    u64 steps = 0;
    for (const AddressRange range : ranges) {
      for (u64 address = range.begin; address < range.end;) {
        question.address = {address};
        const Module::Run run = module_.find_run(question, part, answer);
        u64 end = std::min(run.end, range.end);
        // A lookup can tell that an address is in data without an index.
        if (answer.reason.code != ReasonCode::not_code) sink->add_run({address, end}, answer);
        if (answer.reason.code == ReasonCode::bad_input) note_damage(answer.reason.text);
        if (end < run.limit_of_part && !answer.reason && !answer.row_without_function) {
          const auto add_line = [&](AddressRange later, const Frame& place) {
            sink->add_line(later, place);
            end = later.end;
          };
          ignoring_damage([&] {
            part->for_each_later_line({address}, std::min(run.limit_of_part, range.end), std::ref(add_line));
          });
        }
        address = end;
        if (++steps % steps_in_a_count == 0) count_steps();
      }
    }
    sink->finish();
  }

  /// A header can claim code of any size, and some sources must be asked about each byte of it.
  void count_steps() {
    if (steps_.fetch_add(steps_in_a_count) >= limits::indexed_runs)
      fail(ReasonCode::over_limit, "indexing it takes over {} lookups", limits::indexed_runs);
  }

  void note_damage(const std::string& text) {
    const std::lock_guard lock(mutex_);
    if (damage_.empty()) damage_ = text;
  }

  static constexpr u64 steps_in_a_count = 1 << 16;

  const Module& module_;
  Question settings_;
  unsigned threads_;
  const RunSinkMaker& make_sink_;
  std::vector<AddressRange> not_code_;
  std::atomic<u64> steps_ = 0;
  std::mutex mutex_;
  std::vector<AddressRange> swept_;
  std::string damage_;
};

}  // namespace

std::string sweep_code(const Module& module, const Question& settings, unsigned threads,
                       const RunSinkMaker& make_sink) {
  return CodeSweep(module, settings, threads, make_sink).run();
}

}  // namespace inspect
