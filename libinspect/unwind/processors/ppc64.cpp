// Little-endian 64-bit PowerPC, whose ABI is ELFv2.

#include "unwind/memory.h"
#include "unwind/processors/all.h"

namespace inspect::unwind {
namespace {

using namespace std::string_view_literals;

namespace ppc {
enum Register : u8 { r0 = 0, r1 = 1, r3 = 3, r4, r30 = 30, r31 = 31, pc, lr, ctr, cr };
}

/// `bl`, or a branch that links through the count, link or target register.
std::optional<Call> ppc_call_before(Bytes code, u64 return_address) {
  if (code.size() < 4) return std::nullopt;
  const u32 instruction = word_before(code);
  if ((instruction & 0xfc000003) == 0x48000001) return Call{return_address - 4 + sign_extended(instruction - 1, 26)};
  const u32 form = instruction & 0xfc0007ff;
  const bool is_indirect = form == 0x4c000421 || form == 0x4c000021 || form == 0x4c000461;
  return is_indirect ? std::optional(Call{.may_be_indirect = true}) : std::nullopt;
}

/// A signal's frame has them in the same order.
Registers read_ppc_core(Reader in) {
  using namespace ppc;
  Registers registers;
  registers.read_range(in, 8, r0, pc);
  registers.read(in, 8, {no_register, no_register, ctr, lr, no_register, cr});
  return registers;
}

Registers read_ppc_context(Reader in) {
  using namespace ppc;
  Registers registers;
  registers.read(in, 8, {no_register, pc, no_register});
  registers.read_range(in, 8, r0, r31);
  registers.read(in, 8, {cr, no_register, lr, ctr});
  return registers;
}

/// How much comes before it depends on the kernel's options. It follows a pointer to itself and one to the context,
/// which QEMU does not fill in.
std::optional<u64> ppc_signal_info_in(u64 frame, const Memory& memory) {
  constexpr u64 largest_frame = 8192, farthest_context = 144, qemus_place = 144 + 1752;
  for (u64 place = frame; place - frame < largest_frame; place += 8) {
    if (memory.find_word(place) == place + 16 && memory.find_word(place + 8).value_or(0) - frame <= farthest_context)
      return place + 16;
  }
  return frame + qemus_place;
}

constexpr std::string_view ppc_names[] = {"r0",  "r1",  "r2",  "r3",  "r4",  "r5",  "r6",  "r7",  "r8",
                                          "r9",  "r10", "r11", "r12", "r13", "r14", "r15", "r16", "r17",
                                          "r18", "r19", "r20", "r21", "r22", "r23", "r24", "r25", "r26",
                                          "r27", "r28", "r29", "r30", "r31", "pc",  "lr",  "ctr", "cr"};
/// Older compilers give the link register the number of the System V ABI in `.debug_frame`.
constexpr DwarfAlias ppc_aliases[] = {{65, ppc::lr}, {108, ppc::lr}, {66, ppc::ctr}};
/// `sc` and `scv 0`.
constexpr std::string_view ppc_system_calls[] = {"\x02\0\0\x44"sv, "\x01\0\0\x44"sv};

// `addi r1, r1, 128; li r0, 172; sc`, of which older QEMU leaves out the first. The stack has an empty frame, which
// that QEMU makes longer, and the ucontext_t up to its registers.
constexpr SignalFrame ppc_signal_frames[] = {
    {"\x80\0\x21\x38\xac\0\0\x38\x02\0\0\x44"sv, "__kernel_sigtramp_rt64", 128 + 232, read_ppc_core},
    {"\xac\0\0\x38\x02\0\0\x44"sv, "", 144 + 232, read_ppc_core}};

}  // namespace

constexpr Processor ppc64le_processor{
    .arch = "ppc64le",
    .cpu = Cpu::ppc,
    .word_size = 8,
    .stands_for_family = false,
    .register_names = ppc_names,
    .dwarf_registers = ppc::r31 + 1,
    .dwarf_aliases = ppc_aliases,
    .stack_pointer = ppc::r1,
    .program_counter = ppc::pc,
    // Each frame starts with a pointer to its caller's, in which the callee saves the link register.
    .frame_pointer = ppc::r1,
    .link_register = ppc::lr,
    .returns_by_link_register = true,
    .local_entry = 8,
    .return_slot_depth = -16,
    .frame_record = FrameRecord{Location::saved(ppc::r1), Location::saved(Location::cfa, 16), Location::saved(ppc::r1)},
    .instruction_alignment = 4,
    .call_before = ppc_call_before,
    .system_calls = ppc_system_calls,
    .system_call_result = ppc::r3,
    .system_call_arguments = {ppc::r3, ppc::r4},
    .signal_frames = ppc_signal_frames,
    .signal_info_in = ppc_signal_info_in,
    .go = {.goroutine = ppc::r30, .faked_call_size = 32},
    .read_core_registers = read_ppc_core,
    .read_minidump_context = read_ppc_context,
};

}  // namespace inspect::unwind
