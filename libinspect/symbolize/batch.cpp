#include "symbolize/batch.h"

#include <algorithm>

namespace inspect {
namespace {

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

}  // namespace

/// Its frames follow it in memory, so that one or two cache lines hold all of an answer.
struct Batch::PackedAnswer {
  union {
    u64 start;
    /// If `frame_count` is 0.
    const Answer* whole;
  };
  u32 frame_count : 31;
  u32 is_unverified : 1;
  SourceKind source;

  std::span<const PackedFrame> frames() const { return {reinterpret_cast<const PackedFrame*>(this + 1), frame_count}; }
};

Batch::Batch(const Module& module, std::span<const ImageAddress> addresses, Question settings, Finish finish,
             unsigned threads)
    : module_(module),
      addresses_(addresses),
      settings_(settings),
      finish_(std::move(finish)),
      answers_(addresses.size()) {
  module.answer_together(addresses, settings, threads, [this](size_t index, ImageAddress address, Answer& answer) {
    finish_(address, answer);
    keep(index, answer);
  });
}

void Batch::keep(size_t index, Answer& answer) {
  const bool is_plain = answer.start && !answer.reason && answer.doubt == nullptr && answer.folded.empty() &&
                        !settings_.declarations && std::ranges::all_of(answer.frames, PackedFrame::can_hold);
  const auto count = static_cast<u32>(is_plain ? answer.frames.size() : 0);
  auto* packed = new (arena_.allocate(sizeof(PackedAnswer) + count * sizeof(PackedFrame)))
      PackedAnswer{.frame_count = count, .is_unverified = answer.is_unverified, .source = answer.source};
  answers_[index] = packed;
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

/// Fetches a later answer, and the text of a nearer one whose frames have arrived by now. Unless it is inlined, GCC
/// sees a function with no effect and drops the call.
[[gnu::always_inline]] inline void Batch::prefetch_after(size_t index) const {
  constexpr size_t answer_distance = 8;
  constexpr size_t text_distance = 3;
  constexpr size_t cache_line = 64;
  if (index + answer_distance >= answers_.size()) return;
  if (const auto* later = reinterpret_cast<const char*>(answers_[index + answer_distance])) {
    for (size_t line = 0; line < 3; ++line) __builtin_prefetch(later + line * cache_line);
  }
  if (answers_[index + text_distance] == nullptr) return;
  for (const PackedFrame& frame : answers_[index + text_distance]->frames()) {
    __builtin_prefetch(frame.file);
    const size_t size = std::min<size_t>(frame.function_size, 4 * cache_line);
    for (size_t offset = 0; offset < size; offset += cache_line) __builtin_prefetch(frame.function + offset);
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
    answer.source = packed->source;
    answer.is_unverified = packed->is_unverified;
    answer.start = ImageAddress{packed->start};
    for (const PackedFrame& frame : packed->frames()) {
      answer.frames.push_back({.function = {frame.function, frame.function_size},
                               .file = {frame.file, frame.file_size},
                               .line = frame.line,
                               .column = frame.column,
                               .discriminator = frame.discriminator});
    }
  }
}

}  // namespace inspect
