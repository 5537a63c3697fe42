// IBM Z. A leaf may keep its caller's registers in floating-point ones, so those are read too.

#include "unwind/processors/all.h"

namespace inspect::unwind {
namespace {

namespace s390 {
enum Register : u8 { r0 = 0, r2 = 2, r3, r13 = 13, r14, r15, first_float, pswa = 32, pswm };
}

/// `brasl`, `bras` or `basr`, with r14 for the link.
std::optional<Call> s390_call_before(Bytes code, u64 return_address) {
  const auto starts = [&](size_t size, u16 mask, u16 opcode) {
    return code.size() >= size && (load<u16>(code.last(size).data(), ByteOrder::big) & mask) == opcode;
  };
  if (starts(6, 0xffff, 0xc0e5))
    return Call{return_address - 6 + 2 * sign_extended(word_before(code, 0, ByteOrder::big), 32)};
  if (starts(4, 0xffff, 0xa7e5))
    return Call{return_address - 4 + 2 * sign_extended(word_before(code, 0, ByteOrder::big), 16)};
  return starts(2, 0xfff0, 0x0de0) ? std::optional(Call{.may_be_indirect = true}) : std::nullopt;
}

Registers read_s390_core(Reader in) {
  Registers registers;
  registers.read(in, 8, {s390::pswm, s390::pswa});
  registers.read_range(in, 8, s390::r0, s390::r15);
  return registers;
}

/// DWARF numbers the even ones of each eight before the odd ones.
void read_s390_floats(Reader in, Registers& registers) {
  in.skip(8);  // the control register
  for (unsigned index = 0; index < 16; ++index)
    registers.set(s390::first_float + (index & 8) + (index & 1) * 4 + (index & 7) / 2, in.read_u64());
}

void read_s390_note(u32 type, Reader in, Registers& registers) {
  constexpr u32 floating_point = 2;
  if (type == floating_point) read_s390_floats(in, registers);
}

Registers read_s390_signal(Reader in) {
  Registers registers = read_s390_core(in);
  in.skip(18 * 8 + 16 * 4);  // those, and the access registers
  read_s390_floats(in, registers);
  return registers;
}

constexpr std::string_view s390_names[] = {
    "r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15",  "",
    "",   "",   "",   "",   "",   "",   "",   "",   "",   "",   "",    "",    "",    "",    "",    "pswa", "pswm"};
constexpr DwarfAlias s390_aliases[] = {{65, s390::pswa}};
/// `svc 0`, and `clone` and `futex` by their numbers.
constexpr std::string_view s390_system_calls[] = {{"\x0a\0", 2}, "\x0a\x78", "\x0a\xee"};
constexpr std::string_view s390_thread_exits[] = {"\x0a\x01"};

// `svc 119` and `svc 173`. After the callee's save area, the older frame has a mask and a pointer. The newer has room
// for the stub, a siginfo_t and the start of a ucontext_t.
constexpr SignalFrame s390_signal_frames[] = {
    {"\x0a\x77", "__kernel_sigreturn", 160 + 16, read_s390_signal},
    {"\x0a\xad", "__kernel_rt_sigreturn", 160 + 8 + 128 + 40, read_s390_signal}};

}  // namespace

constexpr Processor s390x_processor{
    .arch = "s390x",
    .cpu = Cpu::s390,
    .word_size = 8,
    .order = ByteOrder::big,
    .stands_for_family = false,
    .register_names = s390_names,
    .dwarf_registers = 32,
    .dwarf_aliases = s390_aliases,
    .stack_pointer = s390::r15,
    .program_counter = s390::pswa,
    .link_register = s390::r14,
    .cfa_bias = 160,
    .return_slot_depth = -112,
    .instruction_alignment = 2,
    .call_before = s390_call_before,
    .system_calls = s390_system_calls,
    .system_call_result = s390::r2,
    .system_call_arguments = {s390::r2, s390::r3},
    .thread_exits = s390_thread_exits,
    .signal_frames = s390_signal_frames,
    .signal_info_in = signal_info_at<168>,
    .go = {.goroutine = s390::r13, .faked_call_size = 8},
    .read_core_registers = read_s390_core,
    .read_core_note = read_s390_note,
};

}  // namespace inspect::unwind
