#include "symbolize/batch.h"

#include <algorithm>
#include <bit>

#include "support/parallel.h"

namespace inspect {
namespace {

constexpr size_t cache_line = 64;

struct PackedFrame {
  const char* function;
  const char* file;
  u32 function_size;
  u32 line;
  u32 discriminator;
  u16 file_size;
  u16 column;

  static bool can_hold(const Frame& frame) {
    if (frame.is_approximate) return false;
    return frame.function.size() <= UINT32_MAX && frame.file.size() <= UINT16_MAX && frame.column <= UINT16_MAX;
  }
};

/// A pile's answers should fit in a core's own cache, and so should the open end of every pile.
unsigned pile_bits_for(size_t answers) {
  constexpr unsigned fewest_bits = 11, bits_of_most_piles = 8;
  return std::max(static_cast<unsigned>(std::bit_width(answers >> bits_of_most_piles)), fewest_bits);
}

}  // namespace

/// Its frames follow it in memory, so that one or two cache lines hold all of an answer.
struct Batch::PackedAnswer {
  union {
    u64 start;
    /// If `frame_count` is 0.
    const Answer* whole;
  };
  u32 index;
  u16 frame_count;
  u8 source;
  bool is_unverified;

  static size_t size_with(size_t frame_count) { return sizeof(PackedAnswer) + frame_count * sizeof(PackedFrame); }

  std::span<const PackedFrame> frames() const { return {reinterpret_cast<const PackedFrame*>(this + 1), frame_count}; }
};

Batch::Batch(const Module& module, std::span<const ImageAddress> addresses, Question settings, Finish finish,
             unsigned threads)
    : module_(module),
      addresses_(addresses),
      settings_(settings),
      finish_(std::move(finish)),
      answers_(new const PackedAnswer*[addresses.size()]),
      pile_bits_(pile_bits_for(addresses.size())),
      piles_((addresses.size() >> pile_bits_) + 1) {
  module.answer_together(addresses, settings, threads, [this](size_t index, ImageAddress address, Answer& answer) {
    finish_(address, answer);
    keep(index, answer);
  });
  constexpr size_t piles_worth_a_thread = 16;
  parallel_for(piles_.count(), piles_.count() < piles_worth_a_thread ? 1 : threads,
               [this](size_t pile, unsigned /*worker*/) { list_answers(pile); });
}

void Batch::keep(size_t index, Answer& answer) {
  const bool is_plain = answer.start && !answer.reason && answer.doubt == nullptr && answer.folded.empty() &&
                        !settings_.declarations && answer.frames.size() <= UINT16_MAX &&
                        std::ranges::all_of(answer.frames, PackedFrame::can_hold);
  const auto count = static_cast<u16>(is_plain ? answer.frames.size() : 0);
  auto* packed = new (piles_.allocate(index >> pile_bits_, PackedAnswer::size_with(count)))
      PackedAnswer{.index = static_cast<u32>(index),
                   .frame_count = count,
                   .source = static_cast<u8>(answer.source),
                   .is_unverified = answer.is_unverified};
  if (!is_plain) {
    const std::lock_guard lock(whole_answers_mutex_);
    packed->whole = &whole_answers_.emplace_back(answer);
    return;
  }
  packed->start = answer.start->value;
  auto* place = reinterpret_cast<PackedFrame*>(packed + 1);
  for (const Frame& frame : answer.frames) {
    new (place++) PackedFrame{.function = frame.function.data(),
                              .file = frame.file.data(),
                              .function_size = static_cast<u32>(frame.function.size()),
                              .line = frame.line,
                              .discriminator = frame.discriminator,
                              .file_size = static_cast<u16>(frame.file.size()),
                              .column = static_cast<u16>(frame.column)};
  }
}

void Batch::list_answers(size_t pile) {
  std::fill(answers_.get() + (pile << pile_bits_),
            answers_.get() + std::min((pile + 1) << pile_bits_, addresses_.size()), nullptr);
  piles_.for_each_run(pile, [&](Bytes records) {
    // Each record's place is known only from the one before, so without this their misses would not overlap.
    for (size_t offset = 0; offset < records.size(); offset += cache_line) __builtin_prefetch(&records[offset]);
    while (!records.empty()) {
      const auto* packed = reinterpret_cast<const PackedAnswer*>(records.data());
      answers_[packed->index] = packed;
      records = records.subspan(PackedAnswer::size_with(packed->frame_count));
    }
  });
}

/// Fetches a later answer, and the text of a nearer one whose frames have arrived by now. Unless it is inlined, GCC
/// sees a function with no effect and drops the call.
[[gnu::always_inline]] inline void Batch::prefetch_after(size_t index) const {
  constexpr size_t answer_distance = 8;
  constexpr size_t text_distance = 3;
  if (index + answer_distance >= addresses_.size()) return;
  if (const auto* later = reinterpret_cast<const char*>(answers_[index + answer_distance])) {
    for (size_t line = 0; line < 3; ++line) __builtin_prefetch(later + line * cache_line);
  }
  if (answers_[index + text_distance] == nullptr) return;
  for (const PackedFrame& frame : answers_[index + text_distance]->frames()) {
    __builtin_prefetch(frame.file);
    __builtin_prefetch(frame.function);
    const size_t size = std::min<size_t>(frame.function_size, 4 * cache_line);
    for (size_t offset = cache_line; offset < size; offset += cache_line) __builtin_prefetch(frame.function + offset);
    __builtin_prefetch(frame.function + size);
  }
}

void Batch::find_code(size_t index, Answer& answer) const {
  prefetch_after(index);
  const PackedAnswer* packed = answers_[index];
  if (packed == nullptr) {
    Question question = settings_;
    question.address = addresses_[index];
    module_.find_code(question, answer);
    finish_(question.address, answer);
  } else if (packed->frame_count == 0) {
    answer = *packed->whole;
  } else {
    answer.clear();
    answer.frames.resize(packed->frame_count);
    Frame* next = answer.frames.data();
    answer.source = static_cast<SourceKind>(packed->source);
    answer.is_unverified = packed->is_unverified;
    answer.start = ImageAddress{packed->start};
    for (const PackedFrame& frame : packed->frames()) {
      // In place, since copying a frame that was just put together waits for each of its parts to be stored.
      Frame& unpacked = *next++;
      unpacked.function = {frame.function, frame.function_size};
      unpacked.file = {frame.file, frame.file_size};
      unpacked.line = frame.line;
      unpacked.column = frame.column;
      unpacked.discriminator = frame.discriminator;
    }
  }
}

}  // namespace inspect
