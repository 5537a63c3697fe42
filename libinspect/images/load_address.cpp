#include "images/load_address.h"

#include <algorithm>
#include <utility>

#include "images/return_sites.h"
#include "unwind/processor.h"

namespace inspect {
namespace {

constexpr u64 slide_alignment = 0x1000;

/// How often a binary that has nothing to do with a trace may be taken for its image.
constexpr double tolerated_chance = 1e-4;

/// Each costs a look at every page of the code, so a log of junk must not ask for many.
constexpr u64 most_slides_tried = 50'000'000;

}  // namespace

AddressRange extent_of(const Binary& binary) {
  AddressRange extent{binary.image_base(), binary.image_base()};
  for (const Section& section : binary.sections()) {
    if (section.is_loaded)
      extent = {std::min(extent.begin, section.address), std::max(extent.end, section.range().end)};
  }
  return extent;
}

SlideFinder::SlideFinder(const Binary& code, std::span<const BareAddress> addresses)
    : code_(code), extent_(extent_of(code)) {
  for (const Section& section : code.sections()) {
    if (section.is_code && section.is_loaded)
      code_ranges_.push_back({section.address, section.address + code.contents(section).size()});
  }
  for (const BareAddress& bare : addresses) {
    if (!bare.call_ends_after) continue;
    returns_.push_back(
        {code.arch().without_instruction_set_bit(bare.address + *bare.call_ends_after), bare.inner_address});
  }
  std::ranges::sort(returns_, {}, &Return::address);
  returns_.erase(std::ranges::unique(returns_, {}, &Return::address).begin(), returns_.end());
}

std::span<const SlideFinder::Return> SlideFinder::returns_in(AddressRange range) const {
  const auto first = std::ranges::lower_bound(returns_, range.begin, {}, &Return::address);
  return {first, std::ranges::lower_bound(first, returns_.end(), range.end, {}, &Return::address)};
}

/// Nothing if the slide does not fit.
std::optional<unsigned> SlideFinder::count_calls(u64 slide) const {
  const AddressRange loaded{extent_.begin + slide, extent_.end + slide};
  unsigned calls = 0;
  bool has_interrupted = false;
  for (const Return& frame : returns_in(loaded)) {
    const ImageAddress place{frame.address - slide};
    const Section* section = code_.section_at({place.value - 1});
    if (section != nullptr && section->is_code && may_follow_call(code_, place)) {
      ++calls;
      continue;
    }
    // The instruction that a signal interrupted comes after the C library's stub, and a trace has one.
    const bool may_be_interrupted =
        section != nullptr && section->is_code && frame.inner_address && !loaded.contains(*frame.inner_address);
    if (!may_be_interrupted || std::exchange(has_interrupted, true)) return std::nullopt;
  }
  return calls;
}

/// From the share of this code's addresses that follow a call, and the number of slides that there are to try.
unsigned SlideFinder::fewest_convincing_calls() const {
  constexpr u64 most_samples = 4096;
  const unwind::Processor* processor = unwind::Processor::for_code_of(code_.arch());
  const u64 alignment = processor != nullptr ? processor->instruction_alignment : 1;
  u64 size = 0;
  for (const AddressRange range : code_ranges_) size += range.end - range.begin;
  // An odd stride does not keep step with the alignment of functions.
  const u64 stride = alignment * (size / alignment / most_samples | 1);
  double samples = 1;
  double calls = 1;
  for (const AddressRange range : code_ranges_) {
    for (u64 address = range.begin + alignment; address < range.end; address += stride) {
      samples += 1;
      calls += follows_call(code_, {address}) ? 1 : 0;
    }
  }
  const double slides = static_cast<double>(size / slide_alignment + 1);  // NOLINT(bugprone-integer-division)
  constexpr unsigned fewest = 3;
  constexpr unsigned unreachable = 1000;
  // Each call that fits leaves a share of the wrong slides. A logarithm would make every run load libm.
  unsigned needed = 0;
  for (double left = slides; left > tolerated_chance && needed < unreachable; ++needed) left *= calls / (samples + 1);
  return std::max(needed, fewest);
}

/// The one slide that fits among those that put `anchor` after a call.
std::optional<u64> SlideFinder::slide_through(u64 anchor, unsigned fewest_calls) const {
  std::optional<u64> found;
  for (const AddressRange range : code_ranges_) {
    for (u64 place = range.begin + (anchor - range.begin) % slide_alignment; place <= range.end && place >= range.begin;
         place += slide_alignment) {
      if (!follows_call(code_, {place}) || count_calls(anchor - place).value_or(0) < fewest_calls) continue;
      if (found) return std::nullopt;
      found = anchor - place;
    }
  }
  return found;
}

std::vector<u64> SlideFinder::find_slides() const {
  std::vector<u64> slides;
  const u64 size = extent_.end - extent_.begin;
  const unsigned fewest_calls = returns_.size() < 3 ? 3 : fewest_convincing_calls();
  u64 placed_up_to = 0;
  u64 tried = 0;
  for (const Return& anchor : returns_) {
    // The lowest of an image's frames has all the others within the image's size above it.
    if (anchor.address < placed_up_to || returns_in({anchor.address, anchor.address + size}).size() < fewest_calls)
      continue;
    for (const AddressRange range : code_ranges_) tried += (range.end - range.begin) / slide_alignment + 1;
    if (tried > most_slides_tried) break;
    if (const std::optional<u64> slide = slide_through(anchor.address, fewest_calls)) {
      slides.push_back(*slide);
      placed_up_to = extent_.end + *slide;
    }
  }
  return slides;
}

}  // namespace inspect
