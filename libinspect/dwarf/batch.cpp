#include "dwarf/batch.h"

#include "base/parallel.h"

namespace inspect::dwarf {
namespace {

struct Job {
  const UnitIndex::Slot* unit = nullptr;
  /// In order, which is also the order of the unit's tables.
  std::vector<u64> addresses;
};

/// Moves the addresses that some unit claims into jobs.
void assign(const UnitIndex::Claims& claims, std::vector<u64>& addresses, std::vector<Job>& jobs) {
  std::map<u32, size_t> job_of_unit;
  const RangeIndex<u32>::Entry* claim = nullptr;
  size_t job = 0;
  std::erase_if(addresses, [&](u64 address) {
    if (claim == nullptr || !claim->range.contains(address)) {
      claim = claims.ranges.find(address);
      if (claim == nullptr) return false;
      job = job_of_unit.try_emplace(claim->value, jobs.size()).first->second;
      if (job == jobs.size()) jobs.push_back({.unit = &claims.units[claim->value]});
    }
    jobs[job].addresses.push_back(address);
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
  std::vector<const DebugSection*> packed;
  for (const SectionId id : {SectionId::info, SectionId::str, SectionId::line, SectionId::rnglists, SectionId::ranges,
                             SectionId::abbrev, SectionId::str_offsets, SectionId::addr}) {
    const DebugSection* section = file.find(id);
    if (section != nullptr && section->compression() != Compression::none && !section->is_unpacked()) {
      packed.push_back(section);
    }
  }
  parallel_for(packed.size(), threads, [&](size_t index, unsigned /*worker*/) {
    const bool is_info = packed[index] == file.find(SectionId::info);
    ignoring_damage([&] { packed[index]->first(is_info ? info_needed : packed[index]->size()); });
  });
}

}  // namespace

void prepare_batch(const InfoFile& file, const UnitIndex& units, std::span<const ImageAddress> addresses,
                   unsigned threads) {
  std::vector<u64> unclaimed;
  unclaimed.reserve(addresses.size());
  for (const ImageAddress address : addresses) unclaimed.push_back(address.value);
  radix_sort(unclaimed, [](u64 address) { return address; });

  std::vector<Job> jobs;
  assign(units.listed(), unclaimed, jobs);
  u64 info_needed = unclaimed.empty() ? 0 : ~u64{0};
  for (const Job& job : jobs) info_needed = std::max(info_needed, job.unit->limit);
  unpack_sections(file, info_needed, threads);
  if (addresses.size() == 1) return;
  if (!unclaimed.empty()) assign(units.complete(), unclaimed, jobs);

  // The largest first, so that the threads finish together.
  std::ranges::sort(jobs, std::greater(), [](const Job& job) { return job.unit->limit - job.unit->offset; });
  parallel_for(jobs.size(), threads, [&](size_t index, unsigned /*worker*/) {
    ignoring_damage([&] {
      const UnitLookup& unit = units.lookup(*jobs[index].unit);
      Answer answer;
      for (const u64 address : jobs[index].addresses) {
        answer.clear();
        unit.find({{address}}, /*is_doubted=*/false, answer);
      }
    });
  });
}

}  // namespace inspect::dwarf
