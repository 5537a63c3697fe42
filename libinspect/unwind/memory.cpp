#include "unwind/memory.h"

#include "base/reader.h"
#include "support/error.h"

namespace inspect::unwind {

Memory::Memory(std::vector<Regions::Entry> regions, ByteOrder order, unsigned word_size, Fetch fetch)
    : regions_(std::move(regions)), fetch_(std::move(fetch)), order_(order), word_size_(word_size) {}

template <typename IsWanted>
const Memory::Regions::Entry* Memory::find_region(u64 address, const IsWanted& is_wanted) const {
  // A minidump lists a stack in up to three streams. Far more overlaps than that are damage, and would be slow.
  constexpr unsigned most_overlaps = 16;
  const Regions::Entry* entry = regions_.find(address);
  for (unsigned tried = 0; entry != nullptr && tried < most_overlaps; ++tried) {
    if (is_wanted(*entry)) return entry;
    entry = regions_.find_next(entry, address);
  }
  return nullptr;
}

Bytes Memory::bytes_from(u64 address) const {
  const auto* entry = find_region(
      address, [&](const Regions::Entry& region) { return address - region.range.begin < region.value.bytes.size(); });
  if (entry == nullptr) return fetch_ ? fetch_(address) : Bytes();
  return entry->value.bytes.subspan(address - entry->range.begin);
}

bool Memory::is_executable(u64 address) const {
  return find_region(address, [](const Regions::Entry& region) { return region.value.is_executable; }) != nullptr;
}

std::optional<u64> Memory::find(u64 address, unsigned size) const {
  const Bytes bytes = bytes_from(address);
  if (bytes.size() < size) return std::nullopt;
  return Reader(bytes, order_, "memory").read_sized(size);
}

u64 Memory::read(u64 address, unsigned size) const {
  const auto value = find(address, size);
  if (!value) fail(ReasonCode::memory_missing, "the dump does not hold the memory at {:#x}", address);
  return *value;
}

}  // namespace inspect::unwind
