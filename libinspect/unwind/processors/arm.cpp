// 32-bit Arm, with Thumb, and the exception frames of Cortex-M. It has no frame record that compilers agree on.

#include <utility>

#include "support/error.h"
#include "unwind/arm_prologues.h"
#include "unwind/memory.h"
#include "unwind/processors/all.h"

namespace inspect::unwind {
namespace {

using namespace std::string_view_literals;

/// The Thumb bit of the status register. Cortex-M's is elsewhere, and is always set.
constexpr u64 thumb_state = 1 << 5, cortex_m_thumb_state = 1 << 24;

/// `BL` or `BLX`. Instructions are little-endian even where data is not.
std::optional<Call> thumb_call_before(Bytes code, u64 next) {
  const u32 word = code.size() >= 4 ? word_before(code) : 0;
  if ((word & 0xc000f800) == 0xc000f000) {
    const u32 sign = word >> 10 & 1;
    const u32 high_bits = sign << 2 | (~(word >> 29 ^ sign) & 1) << 1 | (~(word >> 27 ^ sign) & 1);
    const u64 distance = sign_extended(high_bits << 22 | (word & 0x3ff) << 12 | (word >> 16 & 0x7ff) << 1, 25);
    const bool stays_thumb = (word >> 28 & 1) != 0;
    return Call{static_cast<u32>((stays_thumb ? next : next & ~u64{3}) + distance)};
  }
  const bool is_indirect = code.size() >= 2 && (load<u16>(code.last(2).data(), ByteOrder::little) & 0xff87) == 0x4780;
  return is_indirect ? std::optional(Call{.may_be_indirect = true}) : std::nullopt;
}

/// A log may have taken the Thumb bit off, so an address without it is tried both ways.
std::optional<Call> arm_call_before(Bytes code, u64 return_address) {
  if (return_address % 4 == 0 && code.size() >= 4) {
    constexpr u32 mov_lr_pc = 0xe1a0e00f;
    const u32 word = word_before(code);
    const u64 target = return_address + 4 + 4 * sign_extended(word, 24);
    if (word >> 25 == 0x7d) return Call{static_cast<u32>(target + (word >> 23 & 2))};
    if ((word & 0x0f000000) == 0x0b000000) return Call{static_cast<u32>(target)};
    if ((word & 0x0ffffff0) == 0x012fff30 || (code.size() >= 8 && word_before(code, 4) == mov_lr_pc))
      return Call{.may_be_indirect = true};
  }
  return thumb_call_before(code, return_address & ~u64{1});
}

/// The walker forgets the status register at a call, where the return address has the bit.
bool is_in_thumb(const Registers& registers) {
  return (registers.get(arm::pc) & 1) != 0 ||
         (registers.find(arm::cpsr).value_or(0) & (thumb_state | cortex_m_thumb_state)) != 0;
}

std::optional<FrameRule> arm_rule_after_prologue(Bytes code, const Registers& registers) {
  return read_arm_prologue(code, is_in_thumb(registers));
}

std::optional<FrameRule> arm_rule_at_exit(Bytes before, Bytes code, const Registers& registers) {
  return read_arm_exit(before, code, is_in_thumb(registers));
}

/// EXC_RETURN, or the link register's value at reset.
std::optional<Transfer> cortex_m_special_return(u64 address, const Registers& registers) {
  if (registers.find(arm::is_cortex_m) != 1 || address < 0xffffff80) return std::nullopt;
  if (address == 0xffffffff) return Transfer::end;
  return (address & 2) == 0 ? std::optional(Transfer::signal) : std::nullopt;
}

Registers return_from_cortex_m_exception(const Registers& callee, const Memory& memory) {
  constexpr u64 on_process_stack = 1 << 2, has_no_floats = 1 << 4, has_no_callee_registers = 1 << 5;
  constexpr u64 was_realigned = 1 << 9, basic_size = 0x20, floats_size = 0x48;
  const u64 code = callee.get(arm::pc);
  if ((code & on_process_stack) != 0) {
    fail(
        ReasonCode::memory_missing,
        "the exception interrupted a task on the process stack, and the dump does not hold that stack's pointer (psp)");
  }
  Registers registers = callee;
  u64 sp = callee.get(arm::sp);
  const auto pop = [&](unsigned number) { registers.set(number, memory.read_word(std::exchange(sp, sp + 4))); };
  if ((code & has_no_callee_registers) == 0) {
    sp += 8;  // Armv8-M's signature of a secure frame
    for (unsigned number = arm::r4; number <= arm::r11; ++number) pop(number);
  }
  const u64 frame = sp;
  for (const unsigned number : std::initializer_list<u8>{0, 1, 2, 3, arm::r12, arm::lr, arm::pc, arm::cpsr})
    pop(number);
  const u64 status = registers.get(arm::cpsr);
  registers.set(arm::sp, frame + basic_size + ((code & has_no_floats) != 0 ? 0 : floats_size) +
                             ((status & was_realigned) != 0 ? 4 : 0));
  return registers;
}

/// Signals, minidumps and Mach-O have them in the same order.
Registers read_arm_core(Reader in) {
  Registers registers;
  registers.read_range(in, 4, arm::r0, arm::cpsr);
  registers.set(arm::is_cortex_m, (registers.get(arm::cpsr) & cortex_m_thumb_state) != 0 ? 1 : 0);
  return registers;
}

void read_arm_note(u32 type, Reader in, Registers& registers) {
  constexpr u32 tls = 0x401;
  if (type == tls) registers.set(arm::tpidr, in.read_u32());
}

Registers read_arm_context(Reader in) {
  in.skip(4);  // its flags
  return read_arm_core(in);
}

bool read_arm_thread_state(u32 flavor, Reader in, Registers& registers) {
  if (flavor == 1) registers = read_arm_core(in);
  return flavor == 1;
}

constexpr std::string_view arm_names[] = {"r0", "r1",  "r2",  "r3",  "r4", "r5", "r6", "r7",  "r8",
                                          "r9", "r10", "r11", "r12", "sp", "lr", "pc", "cpsr"};
constexpr MachCode arm_mach_codes[] = {{1, 0x101, "EXC_ARM_DA_ALIGN"}};
constexpr std::string_view arm_system_calls[] = {"\0\0\0\xef"sv, "\0\xdf"sv};
constexpr std::string_view arm_thread_exits[] = {"\x01\x70\xa0\xe3\0\0\0\xef"sv, "\x4f\xf0\x01\x07\0\xdf"sv,
                                                 "\x01\x27\0\xdf"sv};

// Each stub puts 119 or 173 in r7 and makes a system call: in Arm code, as the kernel's own page has it, and in short
// and long Thumb code. The registers are 32 bytes into a ucontext_t, before which the newer frame has a siginfo_t.
constexpr SignalFrame arm_signal_frames[] = {
    {"\x77\x70\xa0\xe3\0\0\0\xef"sv, "__default_sa_restorer", 32, read_arm_core},
    {"\x77\x70\xa0\xe3\x77\0\x90\xef"sv, "", 32, read_arm_core},
    {"\x77\x27\0\xdf"sv, "__restore", 32, read_arm_core},
    {"\x4f\xf0\x77\x07\0\xdf"sv, "", 32, read_arm_core},
    {"\xad\x70\xa0\xe3\0\0\0\xef"sv, "__default_rt_sa_restorer", 128 + 32, read_arm_core},
    {"\xad\x70\xa0\xe3\xad\0\x90\xef"sv, "", 128 + 32, read_arm_core},
    {"\xad\x27\0\xdf"sv, "__restore_rt", 128 + 32, read_arm_core},
    {"\x4f\xf0\xad\x07\0\xdf"sv, "", 128 + 32, read_arm_core}};

}  // namespace

constexpr Processor arm_processor{
    .arch = "arm",
    .cpu = Cpu::arm,
    .word_size = 4,
    .register_names = arm_names,
    .dwarf_registers = arm::pc + 1,
    .stack_pointer = arm::sp,
    .program_counter = arm::pc,
    .link_register = arm::lr,
    .status_register = arm::cpsr,
    .thread_pointer = arm::tpidr,
    .return_slot_depth = 4,
    .instruction_set_mask = 1,
    .instruction_alignment = 2,
    .is_in_short_set = is_in_thumb,
    .call_before = arm_call_before,
    .rule_after_prologue = arm_rule_after_prologue,
    .rule_at_exit = arm_rule_at_exit,
    .system_calls = arm_system_calls,
    .system_call_result = arm::r0,
    .system_call_arguments = {arm::r0, arm::r0 + 1},
    .thread_exits = arm_thread_exits,
    .signal_frames = arm_signal_frames,
    .signal_info_in = signal_info_at<0>,
    .last_fault_offset = 17 * 4,
    .special_return = cortex_m_special_return,
    .return_from_exception = return_from_cortex_m_exception,
    .elf_table = TableKind::arm_index,
    .go = {.goroutine = arm::r10, .faked_call_size = 4},
    .read_core_registers = read_arm_core,
    .read_core_note = read_arm_note,
    .read_minidump_context = read_arm_context,
    .read_thread_state = read_arm_thread_state,
    .mach_codes = arm_mach_codes,
};

}  // namespace inspect::unwind
