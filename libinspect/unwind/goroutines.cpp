#include "unwind/goroutines.h"

namespace inspect::unwind {
namespace {

/// The words of a `g` that have kept their places in every release, since the linker and assembly know them.
namespace g_field {
enum : u8 { stack_low, stack_high, thread = 6, saved_sp, saved_pc, saved_g, after_context = 11 };
}

}  // namespace

LeftGoroutine find_left_goroutine(const Callee& callee) {
  using State = LeftGoroutine::State;
  const auto field = [&](u64 record, u64 index) {
    return callee.memory.find_word(record + index * callee.processor.word_size).value_or(0);
  };
  const auto has_on_stack = [&](u64 goroutine, u64 address) {
    return field(goroutine, g_field::stack_low) <= address && address < field(goroutine, g_field::stack_high);
  };
  const u64 current = callee.registers.find(callee.processor.go.goroutine).value_or(0);
  const u64 thread = field(current, g_field::thread);
  const u64 scheduler = field(thread, 0);
  const auto sp = callee.registers.find(callee.processor.stack_pointer);
  if (!sp || thread == 0 || field(scheduler, g_field::thread) != thread) return {};
  if (current != scheduler && has_on_stack(current, *sp)) return {State::not_left};

  // `m.curg` moves between releases and systems. It is the first goroutine that the `m` points to, that points back,
  // and that has saved registers. The one for signal handlers never has.
  constexpr u64 searched_words = 64;
  for (u64 index = 1; index < searched_words; ++index) {
    const u64 other = field(thread, index);
    if (other == scheduler || field(other, g_field::thread) != thread) continue;
    if (has_on_stack(other, *sp)) return {State::not_left};
    if (!has_on_stack(other, field(other, g_field::saved_sp))) continue;
    // Older releases have a word for a result before the link register, and it is zero here.
    const u64 first = field(other, g_field::after_context);
    return {State::left,
            {{other, field(other, g_field::saved_sp), field(other, g_field::saved_pc),
              first != 0 ? first : field(other, g_field::after_context + 1)}}};
  }
  return {State::left};
}

}  // namespace inspect::unwind
