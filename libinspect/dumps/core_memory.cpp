#include "dumps/core_memory.h"

#include "support/text.h"
#include "unwind/processor.h"

namespace inspect {
namespace {

/// The stored bytes of the segment at `address`, from there on. `segments` are in the order of their addresses.
std::pair<const CoreSegment*, CorePart> stored_from(const std::vector<CoreSegment>& segments, u64 address) {
  const auto next = std::ranges::upper_bound(segments, address, {}, [](const auto& item) { return item.range.begin; });
  if (next == segments.begin()) return {};
  const CoreSegment& segment = next[-1];
  const u64 distance = address - segment.range.begin;
  if (distance >= segment.stored.size) return {};
  return {&segment, {segment.stored.offset + distance, segment.stored.size - distance}};
}

Bytes unpack_memory(const PackedCore& core, const std::vector<CoreSegment>& segments, u64 address) {
  // An image's unwind tables are read as one run.
  constexpr u64 largest_constant = 32 << 20;
  const auto [segment, part] = stored_from(segments, address);
  if (segment == nullptr) return {};
  if (!segment->is_writable && segment->stored.size <= largest_constant) {
    const Bytes whole = core.whole(segment->stored);
    return whole.last(std::min<u64>(whole.size(), part.size));
  }
  const Bytes bytes = core.bytes_from(part.offset);
  return bytes.first(std::min<u64>(bytes.size(), part.size));
}

/// A deeper stack is unpacked as it is walked.
void prefetch_stacks(const PackedCore& core, const std::vector<CoreSegment>& segments, const Dump& dump) {
  constexpr u64 usual_depth = 128 << 10;
  const unwind::Processor* processor = unwind::Processor::of(dump.arch);
  if (processor == nullptr) return;
  std::vector<CorePart> stacks;
  for (const DumpThread& thread : dump.threads) {
    const CorePart stack = stored_from(segments, thread.registers.find(processor->stack_pointer).value_or(0)).second;
    stacks.push_back({stack.offset, std::min(stack.size, usual_depth)});
  }
  core.prefetch(std::move(stacks));
}

}  // namespace

u64 CoreBytes::stored_size(CorePart part) const {
  const u64 size = packed_ != nullptr ? packed_->size() : mapped_.size();
  return std::min(part.size, size - std::min(size, part.offset));
}

Bytes CoreBytes::read(CorePart part) const {
  if (stored_size(part) == 0) return {};
  return packed_ != nullptr ? packed_->whole(part) : mapped_.subspan(part.offset, stored_size(part));
}

void CoreBytes::set_memory(std::vector<CoreSegment> segments, const std::vector<CorePart>& notes, ByteOrder order,
                           unsigned word_size, Dump& dump) const {
  u64 lost = 0;
  for (const CorePart part : notes) lost += part.size - stored_size(part);
  std::vector<unwind::Memory::Regions::Entry> regions;
  for (CoreSegment& segment : segments) {
    lost += segment.stored.size - stored_size(segment.stored);
    segment.stored.size = stored_size(segment.stored);
    regions.push_back({segment.range, {packed_ != nullptr ? Bytes() : read(segment.stored), segment.is_executable}});
  }
  if (lost != 0) dump.problems.push_back(fmt::format("it is cut off: {} missing", count_of(lost, "byte")));
  unwind::Memory::Fetch fetch;
  if (packed_ != nullptr) {
    std::ranges::stable_sort(segments, {}, [](const CoreSegment& segment) { return segment.range.begin; });
    prefetch_stacks(*packed_, segments, dump);
    fetch = [core = packed_, sorted = std::move(segments)](u64 address) {
      return unpack_memory(*core, sorted, address);
    };
  }
  dump.memory = unwind::Memory(std::move(regions), order, word_size, std::move(fetch));
}

}  // namespace inspect
