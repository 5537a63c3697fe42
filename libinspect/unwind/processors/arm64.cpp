#include <algorithm>

#include "unwind/processors/all.h"

namespace inspect::unwind {
namespace {

using namespace std::string_view_literals;

/// `BL`, or `BLR` with or without pointer authentication.
std::optional<Call> arm64_call_before(Bytes code, u64 return_address) {
  if (code.size() < 4) return std::nullopt;
  const u32 instruction = word_before(code);
  if (instruction >> 26 == 0x25) return Call{return_address - 4 + 4 * sign_extended(instruction, 26)};
  return (instruction & 0xfefff000) == 0xd63f0000 ? std::optional(Call{.may_be_indirect = true}) : std::nullopt;
}

bool is_at_arm64_breakpoint(Bytes /*before*/, Bytes code) { return (first_word(code) & 0xffe0001f) == 0xd4200000; }

/// The first instruction of a prologue that has these bits, or 0. A large frame saves many registers first.
u32 find_in_arm64_prologue(Bytes code, u32 mask, u32 bits) {
  for (code = code.first(std::min<size_t>(code.size(), 64)); code.size() >= 4; code = code.subspan(4)) {
    if ((first_word(code) & mask) == bits) return first_word(code);
  }
  return 0;
}

/// `add x29, sp, #N`.
bool arm64_sets_frame_pointer(Bytes code) { return find_in_arm64_prologue(code, 0xffc003ff, 0x910003fd) != 0; }

/// From `sub sp, sp, #N, lsl #12`.
u64 arm64_least_frame_size(Bytes code) {
  return u64{find_in_arm64_prologue(code, 0xffc003ff, 0xd14003ff) >> 10 & 0xfff} << 12;
}

/// A signal's frame has them in the same order.
Registers read_arm64_core(Reader in) {
  Registers registers;
  registers.read_range(in, 8, arm64::x0, arm64::cpsr);
  return registers;
}

void read_arm64_note(u32 type, Reader in, Registers& registers) {
  constexpr u32 tls = 0x401, sve = 0x405, pointer_authentication = 0x406, streaming_sve = 0x40b, holds_vectors = 1;
  if (type == tls) registers.set(arm64::tpidr, in.at(0).read_u64());
  if (type == pointer_authentication) registers.set(arm64::signature_mask, in.at(8).read_u64());
  // A thread in streaming mode uses the other length, and only then does that note hold vectors.
  if (type == sve || (type == streaming_sve && (in.at(12).read_u16() & holds_vectors) != 0))
    registers.set(arm64::vg, in.at(8).read_u16() / 8);
}

/// Breakpad's older context has longer flags, and the status register after the others.
Registers read_arm64_context(Reader in) {
  constexpr u32 older_context = 0x80000000;
  const bool is_older = (in.read_u32() & older_context) != 0;
  Registers registers;
  registers.read(in, 4, {arm64::cpsr});
  registers.read_range(in, 8, arm64::x0, arm64::pc);
  if (is_older) registers.read(in, 4, {arm64::cpsr});
  return registers;
}

bool read_arm64_thread_state(u32 flavor, Reader in, Registers& registers) {
  constexpr u32 either_state = 1, state_64 = 6;
  if (flavor == either_state) {
    flavor = in.read_u32();
    in.skip(4);  // its size
  }
  if (flavor != state_64) return false;
  registers.read_range(in, 8, arm64::x0, arm64::pc);
  registers.read(in, 4, {arm64::cpsr});
  return true;
}

/// The fault's address, and the syndrome register.
std::optional<ThreadException> read_arm64_exception(u32 flavor, Reader in) {
  constexpr u32 exception_state = 7, instruction_abort = 0x20, data_abort = 0x24, breakpoint = 0x3c, is_write = 1 << 6;
  if (flavor != exception_state) return std::nullopt;
  const u64 address = in.read_u64();
  const u32 syndrome = in.read_u32();
  switch (syndrome >> 26) {
    case breakpoint: return ThreadException();
    case instruction_abort: return ThreadException{MemoryUse{address, Access::execute}};
    case data_abort:
      return ThreadException{MemoryUse{address, (syndrome & is_write) != 0 ? Access::write : Access::read}};
    default: return std::nullopt;
  }
}

constexpr MachCode arm64_mach_codes[] = {
    {1, 0x101, "EXC_ARM_DA_ALIGN"}, {1, 0x103, "EXC_ARM_SP_ALIGN"}, {1, 0x105, "EXC_ARM_PAC_FAIL"}};
constexpr std::string_view arm64_names[] = {"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",   "x7",  "x8",
                                            "x9",  "x10", "x11", "x12", "x13", "x14", "x15",  "x16", "x17",
                                            "x18", "x19", "x20", "x21", "x22", "x23", "x24",  "x25", "x26",
                                            "x27", "x28", "x29", "x30", "sp",  "pc",  "cpsr", "vg"};
constexpr DwarfAlias arm64_aliases[] = {{46, arm64::vg}};
/// Linux uses 48, Apple and Windows 47, and phones 39 or 36.
constexpr u8 arm64_address_widths[] = {48, 47, 39, 36};
constexpr std::string_view arm64_system_calls[] = {"\x01\0\0\xd4"sv};

// `mov x8, #139; svc #0`. The stack has a siginfo_t, the ucontext_t up to its machine context, and the fault's address.
constexpr SignalFrame arm64_signal_frames[] = {
    {"\x68\x11\x80\xd2\x01\0\0\xd4"sv, "__kernel_rt_sigreturn", 128 + 176 + 8, read_arm64_core},
    {"\x68\x11\x80\xd2\x01\0\0\xd4"sv, "__restore_rt", 128 + 176 + 8, read_arm64_core}};

}  // namespace

constexpr Processor arm64_processor{
    .arch = "arm64",
    .cpu = Cpu::arm64,
    .word_size = 8,
    .register_names = arm64_names,
    .dwarf_registers = arm64::pc + 1,
    .dwarf_aliases = arm64_aliases,
    .stack_pointer = arm64::sp,
    .program_counter = arm64::pc,
    .frame_pointer = arm64::fp,
    .link_register = arm64::lr,
    .thread_pointer = arm64::tpidr,
    .returns_by_link_register = true,
    .plt_push_size = 16,
    .frame_record = FrameRecord{{}, Location::saved(arm64::fp, 8), Location::saved(arm64::fp)},
    // The processor ignores the top byte, which MTE, HWASan and Swift's async frames use.
    .tag_mask = u64{0xff} << 56,
    .address_widths = arm64_address_widths,
    .signature_mask = arm64::signature_mask,
    .instruction_alignment = 4,
    .sanitizer_step_back = 4,
    .is_at_breakpoint = is_at_arm64_breakpoint,
    .sets_frame_pointer = arm64_sets_frame_pointer,
    .least_frame_size = arm64_least_frame_size,
    .call_before = arm64_call_before,
    .system_calls = arm64_system_calls,
    .system_call_result = arm64::x0,
    .system_call_arguments = {arm64::x0, arm64::x0 + 1},
    .signal_frames = arm64_signal_frames,
    .signal_info_in = signal_info_at<0>,
    .last_fault_offset = -8,
    .macho_table = TableKind::arm64_compact,
    .pe_table = TableKind::arm64_pdata,
    .go = {.goroutine = 28, .saves_frame_pointer = true, .faked_call_size = 16},
    .read_core_registers = read_arm64_core,
    .read_core_note = read_arm64_note,
    .read_minidump_context = read_arm64_context,
    .read_thread_state = read_arm64_thread_state,
    .read_thread_exception = read_arm64_exception,
    .mach_codes = arm64_mach_codes,
};

}  // namespace inspect::unwind
