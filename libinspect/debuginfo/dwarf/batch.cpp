#include "debuginfo/dwarf/batch.h"

#include <optional>

#include "support/parallel.h"

namespace inspect::dwarf {
namespace {

/// One unit's share of the batch.
struct Job {
  const UnitIndex::Slot* unit = nullptr;
  /// Runs of the batch's members, which are indices of its addresses, in order of address.
  std::vector<std::span<const u32>> runs;
  /// For each run, from the start of the unit's range to the run's last address.
  std::vector<AddressRange> ranges;
};

/// Gives each member to the job of the unit that claims it. Returns those that none claims.
std::vector<u32> assign(const UnitIndex::Claims& claims, std::span<const ImageAddress> addresses,
                        std::span<const u32> members, std::vector<Job>& jobs) {
  constexpr size_t no_job = ~size_t{0};
  std::vector<size_t> job_of_unit(claims.units.size(), no_job);
  std::vector<u32> unclaimed;
  while (!members.empty()) {
    const u64 first = addresses[members[0]].value;
    const auto* claim = claims.ranges.find(first);
    const u64 end = claim == nullptr ? 0 : claims.ranges.end_of_precedence(claim, first);
    size_t count = 1;
    while (count < members.size() && addresses[members[count]].value < end) ++count;
    const std::span<const u32> run = members.first(count);
    members = members.subspan(count);
    if (claim == nullptr) unclaimed.push_back(run[0]);
    // A claim from address 0 needs the proof that a lookup of its own asks for.
    if (claim == nullptr || claim->range.begin == 0) continue;
    size_t& job = job_of_unit[claim->value];
    if (job == no_job) {
      job = jobs.size();
      jobs.push_back({.unit = &claims.units[claim->value]});
    }
    jobs[job].runs.push_back(run);
    jobs[job].ranges.push_back({claim->range.begin, addresses[run.back()].value + 1});
  }
  return unclaimed;
}

/// So that the threads finish together.
void put_largest_first(std::vector<Job>& jobs) {
  std::ranges::sort(jobs, std::greater(), [](const Job& job) { return job.unit->limit - job.unit->offset; });
}

void release_pages(const Unit& unit) {
  const auto release = [&](SectionId id, u64 offset, u64 size) {
    // The pages of a small section are soon wanted again, for another unit.
    constexpr u64 smallest_section = 8 << 20;
    const DebugSection& section = unit.file().section(id);
    if (section.size() >= smallest_section) section.release(offset, size);
  };
  release(SectionId::info, unit.header().offset, unit.header().end - unit.header().offset);
  if (const LineHeader* lines = unit.line_header())
    release(SectionId::line, lines->program().offset(), lines->program().remaining());
}

/// For members that no listed unit claims. Telling those in padding from the rest takes the symbols.
void drop_those_in_no_unit(const UnitIndex& units, std::span<const ImageAddress> addresses, std::vector<u32>& members) {
  std::erase_if(members, [&](u32 member) { return units.is_in_no_unit(addresses[member].value); });
}

/// The jobs point into `members`.
std::vector<Job> jobs_for_unclaimed(const UnitIndex& units, std::span<const ImageAddress> addresses,
                                    std::vector<u32>& members) {
  drop_those_in_no_unit(units, addresses, members);
  std::vector<Job> jobs;
  if (!members.empty()) assign(units.complete(), addresses, members, jobs);
  return jobs;
}

WantedCode wanted_by(const Job& job, std::span<const ImageAddress> addresses) {
  WantedCode wanted{.ranges = job.ranges};
  for (const std::span<const u32> run : job.runs) {
    for (const u32 member : run) wanted.addresses.push_back(addresses[member].value);
  }
  wanted.addresses.push_back(~u64{0});
  return wanted;
}

void answer_job(const UnitLookup& unit, const Job& job, const WantedCode& wanted, Question question,
                const AnswerSink& sink) {
  Answer answer;
  const u64* next = wanted.addresses.data();
  for (const std::span<const u32> run : job.runs) {
    for (const u32 member : run) {
      answer.clear();
      question.address = {*next++};
      unit.find(question, /*is_doubted=*/false, answer);
      if (!answer.frames.empty()) sink(member, question.address, answer);
    }
  }
}

}  // namespace

void unpack_sections(const InfoFile& file, unsigned threads, const std::function<void()>& other_work) {
  std::vector<std::function<void()>> tasks;
  for (const SectionId id : {SectionId::info, SectionId::str, SectionId::line, SectionId::rnglists, SectionId::ranges,
                             SectionId::abbrev, SectionId::str_offsets, SectionId::addr}) {
    const DebugSection* section = file.find(id);
    if (section == nullptr || section->is_unpacked()) continue;
    tasks.emplace_back([=] { section->bytes(); });
    // .debug_info takes longer than all the others together.
    if (id == SectionId::info && threads > 1) tasks.emplace_back([=] { section->prepare_memory(); });
  }
  if (other_work) tasks.push_back(other_work);
  parallel_for(tasks.size(), threads, [&](size_t index, unsigned /*worker*/) { ignoring_damage(tasks[index]); });
}

void open_units(const InfoFile& file, unsigned threads) {
  const std::vector<u64>& offsets = file.directory().offsets;
  parallel_for(offsets.size(), threads,
               [&](size_t index, unsigned /*worker*/) { ignoring_damage([&] { file.unit_at(offsets[index]); }); });
}

void for_each_unit(const LinkedFiles& files, const UnitIndex& units, unsigned threads, const UnitSink& sink) {
  const UnitIndex::Claims* claims = &units.listed();
  if (claims->ranges.entries().empty() && !ignoring_damage([&] { claims = &units.complete(); })) return;
  std::vector<Job> jobs(claims->units.size());
  for (u64 address = 0; address != ~u64{0};) {
    const auto* claim = claims->ranges.find(address);
    const u64 end =
        claim != nullptr ? claims->ranges.end_of_precedence(claim, address) : claims->ranges.next_boundary(address);
    if (claim != nullptr && claim->range.begin != 0) {
      jobs[claim->value].unit = &claims->units[claim->value];
      jobs[claim->value].ranges.push_back({address, end});
    }
    address = end;
  }
  std::erase_if(jobs, [](const Job& job) { return job.unit == nullptr; });
  put_largest_first(jobs);

  std::vector<Arena> scratch(std::min<size_t>(threads, jobs.size()));
  parallel_for(jobs.size(), threads, [&](size_t index, unsigned worker) {
    scratch[worker].rewind();
    std::optional<UnitLookup> unit;
    if (!ignoring_damage([&] { unit.emplace(files, jobs[index].unit->offset, scratch[worker]); })) return;
    sink(jobs[index].ranges, *unit);
    ignoring_damage([&] { release_pages(unit->unit()); });
  });
}

void answer_batch(const LinkedFiles& files, const UnitIndex& units, std::span<const ImageAddress> addresses,
                  const BatchSettings& settings, const AnswerSink& sink) {
  std::vector<Job> jobs;
  std::vector<u32> members;
  parallel_for(addresses.size() < large_batch ? 1 : 2, settings.threads, [&](size_t task, unsigned /*worker*/) {
    if (task == 0) members = indices_by_address(addresses);
    if (task == 1) units.listed();
  });
  constexpr size_t small_batch = 64;
  std::optional<UnitIndex::Claims> nearby;
  if (settings.forget_tables && members.size() <= small_batch) {
    std::vector<u64> sorted(members.size());
    std::ranges::transform(members, sorted.begin(), [&](u32 member) { return addresses[member].value; });
    nearby = units.listed_around(sorted);
  }
  std::vector<u32> unclaimed = assign(nearby ? *nearby : units.listed(), addresses, members, jobs);
  if (jobs.empty()) drop_those_in_no_unit(units, addresses, unclaimed);
  if (jobs.empty() && unclaimed.empty()) return;
  unpack_sections(files.main(), settings.threads);

  std::vector<Arena> scratch(settings.forget_tables ? settings.threads : 0);
  // Giving back a unit's pages takes its neighbours' too, so it waits until there is much to gain.
  constexpr u64 most_kept_bytes = 5 << 20;
  std::atomic<u64> bytes_read = 0;
  const auto run_job = [&](const Job& job, unsigned worker) {
    ignoring_damage([&] {
      const WantedCode wanted = wanted_by(job, addresses);
      if (!settings.forget_tables) return answer_job(units.lookup(*job.unit), job, wanted, settings.question, sink);
      scratch[worker].rewind();
      const UnitLookup unit(files, job.unit->offset, scratch[worker], &wanted);
      answer_job(unit, job, wanted, settings.question, sink);
      const UnitHeader& header = unit.unit().header();
      bytes_read += header.end - header.offset;
      if (addresses.size() >= large_batch && bytes_read > most_kept_bytes) release_pages(unit.unit());
    });
  };
  // Starting a thread takes longer than a lookup in tables that are there.
  const auto threads_for = [&](const std::vector<Job>& round) {
    const auto undecoded = std::ranges::count_if(round, [](const Job& job) { return !job.unit->lookup.is_made(); });
    return undecoded > 1 || addresses.size() > 256 ? settings.threads : 1;
  };

  // One task works out the second round while the others run the first.
  std::vector<Job> later_jobs;
  put_largest_first(jobs);
  parallel_for(jobs.size() + 1, threads_for(jobs), [&](size_t index, unsigned worker) {
    if (index > 0) return run_job(jobs[index - 1], worker);
    ignoring_damage([&] { later_jobs = jobs_for_unclaimed(units, addresses, unclaimed); });
  });
  put_largest_first(later_jobs);
  parallel_for(later_jobs.size(), threads_for(later_jobs),
               [&](size_t index, unsigned worker) { run_job(later_jobs[index], worker); });
}

}  // namespace inspect::dwarf
