// A thread's integer registers, under DWARF's numbers whatever the dump's or the unwind table's own are.
#pragma once

#include <array>
#include <initializer_list>
#include <optional>

#include "base/reader.h"

namespace inspect::unwind {

namespace x86 {
enum Register : u8 { eax, ecx, edx, ebx, esp, ebp, esi, edi, eip, eflags };
}
namespace x64 {
enum Register : u8 {
  rax,
  rdx,
  rcx,
  rbx,
  rsi,
  rdi,
  rbp,
  rsp,
  r8,
  r9,
  r10,
  r11,
  r12,
  r13,
  r14,
  r15,
  rip,
  rflags,
  fs_base
};
/// By the number that instructions, and Windows' tables and contexts, give them.
inline constexpr std::array<u8, 16> by_encoding{rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi,
                                                r8,  r9,  r10, r11, r12, r13, r14, r15};
}  // namespace x64
namespace arm64 {
enum Register : u8 { x0 = 0, x19 = 19, fp = 29, lr = 30, sp = 31, pc = 32, cpsr, vg, signature_mask, tpidr };
}
namespace arm {
enum Register : u8 { r0 = 0, r4 = 4, r7 = 7, r10 = 10, r11, r12, sp, lr, pc, cpsr, is_cortex_m, tpidr };
}

inline constexpr u8 no_register = 0xff;

/// Each register is known or not: a frame seldom saves them all.
class Registers {
 public:
  static constexpr unsigned count = 37;

  std::optional<u64> find(u64 number) const {
    return number < count && (known_ >> number & 1) != 0 ? std::optional(values_[number]) : std::nullopt;
  }

  /// Throws if it is not known.
  u64 get(u64 number) const;

  /// No value makes it unknown. Numbers past the integer registers are ignored.
  void set(u64 number, std::optional<u64> value) {
    if (number >= count) return;
    values_[number] = value.value_or(0);
    known_ = value ? known_ | u64{1} << number : known_ & ~(u64{1} << number);
  }

  /// Those from `limit` up hold settings of the thread, which no function changes.
  void forget_below(unsigned limit) { known_ &= ~u64{0} << limit; }

  /// Takes each value that `other` has.
  void update(const Registers& other);

  /// Reads a value of `size` bytes for each of `numbers`, of which `no_register` skips one.
  void read(Reader& in, unsigned size, std::initializer_list<u8> numbers) {
    for (const u8 number : numbers) set(number, in.read_sized(size));
  }

  void read_range(Reader& in, unsigned size, unsigned first, unsigned last) {
    for (unsigned number = first; number <= last; ++number) set(number, in.read_sized(size));
  }

 private:
  std::array<u64, count> values_{};
  u64 known_ = 0;
};

}  // namespace inspect::unwind
