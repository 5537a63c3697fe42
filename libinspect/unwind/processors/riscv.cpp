// RISC-V, in both word sizes.

#include "unwind/processors/all.h"

namespace inspect::unwind {
namespace {

using namespace std::string_view_literals;

namespace riscv {
enum Register : u8 { ra = 1, sp = 2, tp = 4, s0 = 8, a0 = 10, a1, s11 = 27, t6 = 31, pc = 32 };
}

/// `jal` or `jalr` that writes a register, or their short forms. Only 32-bit code has a short `jal`.
template <typename Word>
std::optional<Call> riscv_call_before(Bytes code, u64 return_address) {
  constexpr u32 jal = 0x6f, jalr = 0x67, auipc = 0x17;
  if (code.size() < 2) return std::nullopt;
  const u64 word = code.size() >= 4 ? word_before(code) : 0;
  const bool links = (word & 0xf80) != 0;
  if ((word & 0x7f) == jal && links) {
    const u64 distance = (word >> 31) << 20 | (word & 0xff000) | (word >> 20 & 1) << 11 | (word >> 21 & 0x3ff) << 1;
    return Call{static_cast<Word>(return_address - 4 + sign_extended(distance, 21))};
  }
  if ((word & 0x707f) == jalr && links) {
    const u32 upper = code.size() >= 8 ? word_before(code, 4) : 0;
    if ((upper & 0x7f) != auipc || (upper >> 7 & 31) != (word >> 15 & 31)) return Call{.may_be_indirect = true};
    const u64 distance = sign_extended(upper & 0xfffff000, 32) + sign_extended(word >> 20, 12);
    return Call{static_cast<Word>(return_address - 8 + distance)};
  }
  const u64 half = load<u16>(code.last(2).data(), ByteOrder::little);
  if ((half & 0xf07f) == 0x9002 && (half & 0xf80) != 0) return Call{.may_be_indirect = true};
  if (sizeof(Word) == 8 || (half & 0xe003) != 0x2001) return std::nullopt;
  const u64 distance = (half >> 1 & 0xb40) | (half >> 7 & 0x10) | (half << 2 & 0x400) | (half << 1 & 0x80) |
                       (half >> 2 & 0xe) | (half << 3 & 0x20);
  return Call{static_cast<Word>(return_address - 2 + sign_extended(distance, 12))};
}

/// The loads and stores of 16 bits. Bit 15 is set in a store, and bits 13 and 14 give the width.
template <typename Word>
std::vector<MemoryUse> short_riscv_memory_uses(u32 half, const Registers& registers) {
  const u32 form = half >> 13 & 3;
  const bool is_on_stack = (half & 3) == 2, is_store = half >> 15 != 0;
  if ((half & 1) != 0 || form == 0) return {};
  const bool is_wide = form == 1 || (form == 3 && sizeof(Word) == 8);
  u32 offset = 0;
  if (!is_on_stack) {
    offset = (half >> 7 & 0x38) | (is_wide ? half << 1 & 0xc0 : (half >> 4 & 4) | (half << 1 & 0x40));
  } else if (is_store) {
    offset = is_wide ? (half >> 7 & 0x38) | (half >> 1 & 0x1c0) : (half >> 7 & 0x3c) | (half >> 1 & 0xc0);
  } else {
    offset = (half >> 7 & 0x20) |
             (is_wide ? (half >> 2 & 0x18) | (half << 4 & 0x1c0) : (half >> 2 & 0x1c) | (half << 4 & 0xc0));
  }
  const std::optional<u64> base = registers.find(is_on_stack ? u32{riscv::sp} : 8 + (half >> 7 & 7));
  return {{base ? std::optional<u64>(static_cast<Word>(*base + offset)) : std::nullopt,
           is_store ? Access::write : Access::read}};
}

template <typename Word>
std::vector<MemoryUse> riscv_memory_uses(Bytes code, const Registers& registers) {
  constexpr u32 integer_load = 0x03, float_load = 0x07, integer_store = 0x23, float_store = 0x27, atomic = 0x2f,
                load_reserved = 2;
  if (code.size() >= 2 && (code[0] & 3) != 3)
    return short_riscv_memory_uses<Word>(load<u16>(code.data(), ByteOrder::little), registers);
  const u32 word = first_word(code);
  const u32 opcode = word & 0x7f, width = word >> 12 & 7, base_number = word >> 15 & 31;
  const bool is_load = opcode == integer_load || opcode == float_load;
  if (!is_load && opcode != integer_store && opcode != float_store && opcode != atomic) return {};
  const Access access = is_load || (opcode == atomic && word >> 27 == load_reserved) ? Access::read : Access::write;
  const bool is_vector = (opcode == float_load || opcode == float_store) && (width == 0 || width > 4);
  const std::optional<u64> base = base_number == 0 ? 0 : registers.find(base_number);
  if (!base || is_vector) return {{std::nullopt, access}};
  const u32 offset = opcode == atomic ? 0 : is_load ? word >> 20 : (word >> 25) << 5 | (word >> 7 & 31);
  return {{static_cast<Word>(*base + sign_extended(offset, 12)), access}};
}

/// `ebreak`, in either length.
bool is_at_riscv_breakpoint(Bytes /*before*/, Bytes code) {
  return as_text(code).starts_with("\x73\0\x10\0"sv) || as_text(code).starts_with("\x02\x90");
}

/// The program counter takes the place of the register that is always zero. So it does in a signal's frame.
template <typename Word>
Registers read_riscv_core(Reader in) {
  Registers registers;
  registers.read(in, sizeof(Word), {riscv::pc});
  registers.read_range(in, sizeof(Word), riscv::ra, riscv::t6);
  return registers;
}

template <typename Word>
Registers read_riscv_context(Reader in) {
  in.skip(8);  // its flags and version
  return read_riscv_core<Word>(in);
}

constexpr std::string_view riscv_names[] = {"",   "ra", "sp", "gp", "tp",  "t0",  "t1", "t2", "s0", "s1", "a0",
                                            "a1", "a2", "a3", "a4", "a5",  "a6",  "a7", "s2", "s3", "s4", "s5",
                                            "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6", "pc"};
constexpr std::string_view riscv_system_calls[] = {"\x73\0\0\0"sv};

// `li a7, 139; ecall`. The stack has a siginfo_t, and the ucontext_t up to its machine context.
template <typename Word>
constexpr std::array<SignalFrame, 1> riscv_signal_frames{
    {{"\x93\x08\xb0\x08\x73\0\0\0"sv, "__vdso_rt_sigreturn", 128 + (sizeof(Word) == 8 ? 176 : 160),
      read_riscv_core<Word>}}};

template <typename Word>
constexpr Processor describe_riscv(std::string_view arch) {
  constexpr u64 size = sizeof(Word);
  return {
      .arch = arch,
      .cpu = Cpu::riscv,
      .word_size = size,
      .register_names = riscv_names,
      .dwarf_registers = riscv::t6 + 1,
      .stack_pointer = riscv::sp,
      .program_counter = riscv::pc,
      .frame_pointer = riscv::s0,
      .link_register = riscv::ra,
      .thread_pointer = riscv::tp,
      .returns_by_link_register = true,
      .return_slot_depth = sizeof(Word),
      .frame_record = FrameRecord{Location::value(riscv::s0), Location::saved(riscv::s0, -size),
                                  Location::saved(riscv::s0, -2 * size)},
      .instruction_alignment = 2,
      .is_at_breakpoint = is_at_riscv_breakpoint,
      .memory_uses = riscv_memory_uses<Word>,
      .call_before = riscv_call_before<Word>,
      .system_calls = riscv_system_calls,
      .system_call_result = riscv::a0,
      .system_call_arguments = {riscv::a0, riscv::a1},
      .signal_frames = riscv_signal_frames<Word>,
      .signal_info_in = signal_info_at<0>,
      .go = {.goroutine = riscv::s11, .faked_call_size = size},
      .read_core_registers = read_riscv_core<Word>,
      .read_minidump_context = read_riscv_context<Word>,
  };
}

}  // namespace

constexpr Processor riscv32_processor = describe_riscv<u32>("riscv32");
constexpr Processor riscv64_processor = describe_riscv<u64>("riscv64");

}  // namespace inspect::unwind
