// Every kind of unwind info is decoded to one kind of value, which says where the caller's registers are. A rule can be
// applied to a frame (step.h), or written out for another unwinder (stack_records.h).
#pragma once

#include <bit>
#include <variant>

#include "base/address.h"
#include "unwind/registers.h"

namespace inspect::unwind {

/// How to find one value from the callee's registers.
struct Location {
  enum class Kind : u8 {
    undefined,
    /// `base` plus `offset`, or the word that is stored there.
    value,
    saved,
    /// What the DWARF `expression` gives, or the word that is stored there.
    dwarf_value,
    dwarf_saved,
    /// What Breakpad's postfix `expression` gives.
    postfix,
  };
  /// As a base: the canonical frame address, which is the caller's stack pointer at the call.
  static constexpr u8 cfa = 0xfe;

  Kind kind = Kind::undefined;
  u8 base = no_register;
  u64 offset = 0;
  Bytes expression;

  static constexpr Location value(u8 base, u64 offset = 0) { return {Kind::value, base, offset}; }
  static constexpr Location saved(u8 base, u64 offset = 0) { return {Kind::saved, base, offset}; }

  /// The word at `distance` above a `value`.
  constexpr Location word_at(u64 distance = 0) const { return saved(base, offset + distance); }

  bool operator==(const Location& other) const {
    return kind == other.kind && base == other.base && offset == other.offset &&
           expression.data() == other.expression.data() && expression.size() == other.expression.size();
  }
};

/// How control came from the caller to the callee.
enum class Transfer : u8 {
  call,
  /// The caller made no call: a fault or a preemption stopped it at its `pc`.
  interruption,
  /// As `interruption`, and the callee is the stub that signal handlers return to.
  signal,
  /// There is no caller.
  end,
  /// The callee moves to another stack, so its rule holds only before and after that.
  stack_switch,
  /// As `stack_switch`, and Go's runtime has saved the callee's stack pointer in the goroutine.
  go_system_stack,
  /// The callee has left a goroutine, which holds the caller's registers, to grow its stack.
  go_more_stack,
};

constexpr bool interrupts(Transfer transfer) {
  return transfer == Transfer::interruption || transfer == Transfer::signal;
}

constexpr bool switches_stack(Transfer transfer) {
  return transfer == Transfer::stack_switch || transfer == Transfer::go_system_stack ||
         transfer == Transfer::go_more_stack;
}

class FrameRule {
 public:
  Transfer transfer = Transfer::call;
  /// If it is undefined, so is the caller's stack pointer.
  Location cfa;
  Location return_address;
  /// The rule leaves out saved registers, so one with no location is unknown. Otherwise it is unchanged.
  bool is_partial = false;
  /// The address that DW_OP_addr gives to the image's header.
  u64 image_base = 0;

  /// A bit for each register that has a location.
  u64 located() const { return located_; }
  bool has(unsigned number) const { return number < Registers::count && (located_ >> number & 1) != 0; }
  Location of(unsigned number) const {
    return has(number) ? registers_[number] : Location::value(static_cast<u8>(number));
  }

  /// Numbers past the integer registers are ignored.
  void set(unsigned number, const Location& location) {
    if (number >= Registers::count) return;
    registers_[number] = location;
    located_ |= u64{1} << number;
  }
  void keep(unsigned number) { set(number, Location::value(static_cast<u8>(number))); }
  void clear(unsigned number) {
    if (number < Registers::count) located_ &= ~(u64{1} << number);
  }

  /// Loads a register from the top of the stack, for a rule that is built by undoing a prologue with `cfa` as the
  /// stack pointer.
  void pop(unsigned number, unsigned size) {
    set(number, cfa.word_at());
    cfa.offset += size;
  }

  /// Ends such a rule as x86's `ret` does.
  void pop_return_address(unsigned size) {
    return_address = cfa.word_at();
    cfa.offset += size;
  }

 private:
  u64 located_ = 0;
  std::array<Location, Registers::count> registers_;
};

/// Calls `visit(number)` for each bit of a set of registers.
template <typename Visit>
void for_each_register(u64 set, const Visit& visit) {
  for (; set != 0; set &= set - 1) visit(static_cast<unsigned>(std::countr_zero(set)));
}

/// How 32-bit Windows describes a frame, in a PDB or in a Breakpad file's STACK WIN record. It depends on the frame
/// before it, so it cannot be put as locations.
struct X86FrameData {
  /// As offsets in the image.
  AddressRange code;
  u32 prologue_size = 0;
  u32 parameter_size = 0;
  u32 saved_register_size = 0;
  u32 local_size = 0;
  u32 most_stack = 0;
  /// Postfix assignments. The older FPO records have none, and only say whether the function uses ebp for data.
  std::string_view program;
  bool overwrites_ebp = false;
};

using Rule = std::variant<FrameRule, X86FrameData>;

}  // namespace inspect::unwind
