#include "dwarf/batch.h"

#include "base/parallel.h"

namespace inspect::dwarf {
namespace {

/// One unit's share of the batch.
struct Job {
  const UnitIndex::Slot* unit = nullptr;
  /// Indices in the batch, in the order of their addresses.
  std::vector<u32> members;
};

std::vector<u32> in_address_order(std::span<const ImageAddress> addresses) {
  std::vector<u32> order(addresses.size());
  for (u32 index = 0; index < order.size(); ++index) order[index] = index;
  radix_sort(order, [&](u32 index) { return addresses[index].value; });
  return order;
}

/// Moves the members that some unit claims from `waiting` into jobs.
void assign(const UnitIndex::Claims& claims, std::span<const ImageAddress> addresses, std::vector<u32>& waiting,
            std::vector<Job>& jobs) {
  constexpr size_t no_job = ~size_t{0};
  std::vector<size_t> job_of_unit(claims.units.size(), no_job);
  std::erase_if(waiting, [&](u32 member) {
    const auto* claim = claims.ranges.find(addresses[member].value);
    if (claim == nullptr) return false;
    if (claim->range.begin == 0) return true;  // needs the proof that a lookup of its own asks for
    size_t& job = job_of_unit[claim->value];
    if (job == no_job) {
      job = jobs.size();
      jobs.push_back({.unit = &claims.units[claim->value]});
    }
    jobs[job].members.push_back(member);
    return true;
  });
}

/// Damage is passed over here: each lookup that it affects meets it again, and reports it.
template <typename Action>
void ignoring_damage(const Action& action) {
  Problems ignored;
  attempt(ignored, action);
}

void unpack_sections(const InfoFile& file, u64 info_needed, unsigned threads) {
  std::vector<std::pair<const DebugSection*, u64>> needed;
  for (const SectionId id : {SectionId::info, SectionId::str, SectionId::line, SectionId::rnglists, SectionId::ranges,
                             SectionId::abbrev, SectionId::str_offsets, SectionId::addr}) {
    const DebugSection* section = file.find(id);
    const u64 size = id == SectionId::info ? info_needed : ~u64{0};
    if (section != nullptr && !section->has_ready(size)) needed.emplace_back(section, size);
  }
  parallel_for(needed.size(), threads, [&](size_t index, unsigned /*worker*/) {
    ignoring_damage([&] { needed[index].first->first(needed[index].second); });
  });
}

void answer_job(const UnitLookup& unit, const Job& job, std::span<const ImageAddress> addresses, Question question,
                const AnswerSink& sink) {
  Answer answer;
  for (const u32 member : job.members) {
    answer.clear();
    question.address = addresses[member];
    unit.find(question, /*is_doubted=*/false, answer);
    if (!answer.frames.empty()) sink(member, answer);
  }
}

}  // namespace

void answer_batch(const LinkedFiles& files, const UnitIndex& units, std::span<const ImageAddress> addresses,
                  const BatchSettings& settings, const AnswerSink& sink) {
  std::vector<Job> jobs;
  std::vector<u32> waiting = in_address_order(addresses);
  assign(units.listed(), addresses, waiting, jobs);
  std::erase_if(waiting, [&](u32 member) { return units.is_in_no_unit(addresses[member].value); });
  if (jobs.empty() && waiting.empty()) return;
  u64 info_needed = waiting.empty() ? 0 : ~u64{0};
  for (const Job& job : jobs) info_needed = std::max(info_needed, job.unit->limit);
  unpack_sections(files.main(), info_needed, settings.threads);
  if (!waiting.empty()) assign(units.complete(), addresses, waiting, jobs);
  waiting = {};

  // The largest first, so that the threads finish together.
  std::ranges::sort(jobs, std::greater(), [](const Job& job) { return job.unit->limit - job.unit->offset; });
  // Starting a thread takes longer than a lookup in tables that are there.
  const auto undecoded = std::ranges::count_if(jobs, [](const Job& job) { return !job.unit->lookup.is_made(); });
  const bool is_worth_threads = undecoded > 1 || addresses.size() > 256;
  std::vector<Arena> scratch(settings.forget_tables ? std::min<size_t>(settings.threads, jobs.size()) : 0);
  parallel_for(jobs.size(), is_worth_threads ? settings.threads : 1, [&](size_t index, unsigned worker) {
    const Job& job = jobs[index];
    ignoring_damage([&] {
      if (!settings.forget_tables) return answer_job(units.lookup(*job.unit), job, addresses, settings.question, sink);
      scratch[worker].rewind();
      const UnitLookup unit(files, job.unit->offset, scratch[worker]);
      answer_job(unit, job, addresses, settings.question, sink);
      const UnitHeader& header = unit.unit().header();
      files.main().section(SectionId::info).release(header.offset, header.end - header.offset);
    });
  });
}

}  // namespace inspect::dwarf
