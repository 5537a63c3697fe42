// x86 and x86-64, which share the encoding of calls.

#include <algorithm>

#include "unwind/processors/all.h"

namespace inspect::unwind {
namespace {

using namespace std::string_view_literals;

/// How long `FF /2` is with these ModRM and SIB bytes.
size_t x86_indirect_call_length(u8 modrm, u8 sib) {
  const unsigned mode = modrm >> 6;
  if (mode == 3) return 2;
  const bool has_sib = (modrm & 7) == 4;
  const bool has_no_base = mode == 0 && ((has_sib ? sib : modrm) & 7) == 5;
  return 2 + (has_sib ? 1 : 0) + (mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
}

/// `E8 rel32`, or `FF /2` with any length of operand.
template <typename Word>
std::optional<Call> x86_call_before(Bytes code, u64 return_address) {
  const auto back = [&](size_t distance) -> u8 {
    return distance - 1 < code.size() ? code[code.size() - distance] : 0;
  };
  Call call;
  call.may_be_indirect = std::ranges::any_of(std::array<size_t, 5>{2, 3, 4, 6, 7}, [&](size_t length) {
    const u8 modrm = back(length - 1);
    return back(length) == 0xff && (modrm & 0x38) == 0x10 &&
           x86_indirect_call_length(modrm, back(length - 2)) == length;
  });
  if (back(5) == 0xe8) call.target = static_cast<Word>(return_address + sign_extended(word_before(code), 32));
  return call.target || call.may_be_indirect ? std::optional(call) : std::nullopt;
}

/// Only the pushes that a function starts with, which is all that stack probes and other bare assembly do.
template <unsigned WordSize>
std::optional<FrameRule> x86_rule_after_pushes(Bytes code, const Registers& /*registers*/) {
  std::vector<u8> pushed;
  for (size_t at = 0; at < code.size() && pushed.size() < x64::by_encoding.size(); ++at) {
    const bool is_extended = WordSize == 8 && code[at] == 0x41 && at + 1 < code.size();
    if (is_extended) ++at;
    if ((code[at] & 0xf8) != 0x50) break;
    const u8 encoding = (code[at] & 7) + (is_extended ? 8 : 0);
    pushed.push_back(WordSize == 8 ? x64::by_encoding[encoding] : encoding);
  }
  FrameRule rule;
  rule.cfa = Location::value(WordSize == 8 ? u8{x64::rsp} : u8{x86::esp});
  for (size_t index = pushed.size(); index-- > 0;) rule.pop(pushed[index], WordSize);
  rule.pop_return_address(WordSize);
  return rule;
}

/// A PDB's frame data goes on describing a frame that the epilogue has taken down, and would skip the caller. That is
/// so at a `ret`, and at the jump of a tail call after `pop ebp`.
std::optional<FrameRule> x86_rule_at_exit(Bytes before, Bytes code, const Registers& /*registers*/) {
  const u8 next = code.empty() ? 0 : code[0];
  const bool is_exit = next == 0xc3 || next == 0xc2 || (next == 0xe9 && as_text(before).ends_with('\x5d'));
  return is_exit ? std::optional(x86_processor.rule_at_depth()) : std::nullopt;
}

/// `int3`, `int1` or `int 3`, after which the thread has already moved on.
bool is_after_x86_breakpoint(Bytes before, Bytes /*code*/) {
  return std::ranges::any_of(std::array{"\xcc"sv, "\xf1"sv, "\xcd\x03"sv},
                             [&](std::string_view trap) { return as_text(before).ends_with(trap); });
}

/// `mov ebp, esp` in either encoding. Compilers may put a few other instructions before it.
bool x86_sets_frame_pointer(Bytes code) {
  const std::string_view start = as_text(code).substr(0, 32);
  return start.find("\x89\xe5") != std::string_view::npos || start.find("\x8b\xec") != std::string_view::npos;
}

/// From a `sub` of four bytes from the stack pointer. With stack probes, that is the first of several.
u64 x86_least_frame_size(Bytes code) {
  const size_t place = as_text(code).substr(0, 32).find("\x81\xec");
  return place != std::string_view::npos ? first_word(code.subspan(place + 2)) : 0;
}

Registers read_x86_core(Reader in) {
  using namespace x86;
  Registers registers;
  registers.read(in, 4, {ebx, ecx, edx, esi, edi, ebp, eax});
  in.skip(20);  // segment registers, and the system call's number
  registers.read(in, 4, {eip, no_register, eflags, esp});
  return registers;
}

Registers read_x86_context(Reader in) {
  using namespace x86;
  Registers registers;
  in.seek(0x9c);
  registers.read(in, 4, {edi, esi, ebx, edx, ecx, eax, ebp, eip, no_register, eflags, esp});
  return registers;
}

Registers read_x86_signal(Reader in) {
  using namespace x86;
  Registers registers;
  in.skip(16);  // segment registers
  registers.read(in, 4, {edi, esi, ebp, esp, ebx, edx, ecx, eax, no_register, no_register, eip});
  return registers;
}

Registers read_x64_core(Reader in) {
  using namespace x64;
  Registers registers;
  registers.read(in, 8, {r15, r14, r13, r12, rbp, rbx, r11, r10, r9, r8, rax, rcx, rdx, rsi, rdi});
  registers.read(in, 8, {no_register, rip, no_register, rflags, rsp});
  if (in.remaining() >= 16) registers.read(in, 8, {no_register, fs_base});
  return registers;
}

Registers read_x64_context(Reader in) {
  Registers registers;
  registers.set(x64::rflags, in.at(0x44).read_u32());
  in.seek(0x78);
  for (const unsigned number : x64::by_encoding) registers.set(number, in.read_u64());
  registers.set(x64::rip, in.read_u64());
  return registers;
}

Registers read_x64_signal(Reader in) {
  using namespace x64;
  Registers registers;
  registers.read_range(in, 8, r8, r15);
  registers.read(in, 8, {rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp, rip});
  return registers;
}

/// Apple's x86_THREAD_STATE and x86_EXCEPTION_STATE hold a flavour of either word size, after its number and size.
bool is_x86_flavor(u32 wanted, u32 flavor, Reader& in) {
  constexpr u32 either_state = 7, either_exception = 9;
  if (flavor != either_state && flavor != either_exception) return flavor == wanted;
  flavor = in.read_u32();
  in.skip(4);
  return flavor == wanted;
}

bool read_x86_thread_state(u32 flavor, Reader in, Registers& registers) {
  using namespace x86;
  if (!is_x86_flavor(1, flavor, in)) return false;
  registers.read(in, 4, {eax, ebx, ecx, edx, edi, esi, ebp, esp, no_register, eflags, eip});
  return true;
}

bool read_x64_thread_state(u32 flavor, Reader in, Registers& registers) {
  using namespace x64;
  if (!is_x86_flavor(4, flavor, in)) return false;
  registers.read(in, 8, {rax, rbx, rcx, rdx, rdi, rsi, rbp, rsp});
  registers.read_range(in, 8, r8, rflags);
  return true;
}

/// The trap's number, its error code and the address of the last page fault.
std::optional<ThreadException> read_x64_exception(u32 flavor, Reader in) {
  constexpr u32 exception_state = 6, page_fault = 14, is_write = 1 << 1, is_fetch = 1 << 4;
  if (!is_x86_flavor(exception_state, flavor, in) || in.read_u16() != page_fault) return std::nullopt;
  in.skip(2);  // the core's number
  const u32 error = in.read_u32();
  const Access access = (error & is_fetch) != 0   ? Access::execute
                        : (error & is_write) != 0 ? Access::write
                                                  : Access::read;
  return ThreadException{MemoryUse{in.read_u64(), access}};
}

constexpr std::string_view x86_names[] = {"eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi", "eip", "eflags"};
constexpr std::string_view x64_names[] = {"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp", "r8",
                                          "r9",  "r10", "r11", "r12", "r13", "r14", "r15", "rip", "rflags"};
constexpr u8 x64_display_order[] = {x64::rax, x64::rbx, x64::rcx, x64::rdx};
constexpr MachCode x86_mach_codes[] = {{1, 13, "EXC_I386_GPFLT", false}, {3, 1, "EXC_I386_DIV"}};
/// The vDSO's `sysenter` and `syscall` return as if from this `int 0x80`.
constexpr std::string_view x86_system_calls[] = {"\xcd\x80"};
constexpr std::string_view x64_system_calls[] = {"\x0f\x05"};

// The older frame has the signal's number before the context. The newer has three arguments, a siginfo_t and the start
// of a ucontext_t.
constexpr SignalFrame x86_signal_frames[] = {
    {"\x58\xb8\x77\0\0\0\xcd\x80"sv, "__kernel_sigreturn", 4, read_x86_signal},
    {"\xb8\xad\0\0\0\xcd\x80"sv, "__kernel_rt_sigreturn", 12 + 128 + 20, read_x86_signal}};

// `mov $15, %rax; syscall` in either width. The stack has a ucontext_t.
constexpr SignalFrame x64_signal_frames[] = {{"\x48\xc7\xc0\x0f\0\0\0\x0f\x05"sv, "__restore_rt", 40, read_x64_signal},
                                             {"\xb8\x0f\0\0\0\x0f\x05"sv, "__restore_rt", 40, read_x64_signal}};

constexpr FrameRecord x86_frame_record(u8 frame_pointer, u64 word_size) {
  return {Location::value(frame_pointer, 2 * word_size), Location::saved(frame_pointer, word_size),
          Location::saved(frame_pointer)};
}

}  // namespace

constexpr Processor x86_processor{
    .arch = "i386",
    .cpu = Cpu::x86,
    .word_size = 4,
    .register_names = x86_names,
    .breakpad_prefix = "$",
    .dwarf_registers = x86::eip + 1,
    .stack_pointer = x86::esp,
    .program_counter = x86::eip,
    .frame_pointer = x86::ebp,
    .return_slot_depth = 4,
    .frame_record = x86_frame_record(x86::ebp, 4),
    .sanitizer_step_back = 1,
    .is_at_breakpoint = is_after_x86_breakpoint,
    .sets_frame_pointer = x86_sets_frame_pointer,
    .least_frame_size = x86_least_frame_size,
    .call_before = x86_call_before<u32>,
    .rule_after_prologue = x86_rule_after_pushes<4>,
    .rule_at_exit = x86_rule_at_exit,
    .system_calls = x86_system_calls,
    .system_call_arguments = {x86::ebx, x86::ecx},
    .signal_frames = x86_signal_frames,
    .signal_info_in = signal_info_at<12>,
    .last_fault_offset = 21 * 4,
    .pe_table = TableKind::x86_frame_data,
    .read_core_registers = read_x86_core,
    .read_minidump_context = read_x86_context,
    .read_thread_state = read_x86_thread_state,
    .mach_codes = x86_mach_codes,
};

constexpr Processor x64_processor{
    .arch = "x86_64",
    .cpu = Cpu::x86_64,
    .word_size = 8,
    .register_names = x64_names,
    .display_order = x64_display_order,
    .breakpad_prefix = "$",
    .dwarf_registers = x64::rip + 1,
    .stack_pointer = x64::rsp,
    .program_counter = x64::rip,
    .frame_pointer = x64::rbp,
    .thread_pointer = x64::fs_base,
    .has_thread_variables_below = true,
    .return_slot_depth = 8,
    .frame_record = x86_frame_record(x64::rbp, 8),
    // Linear address masking frees these bits, and Swift marks an async frame with bit 60.
    .tag_mask = u64{0x3f} << 57,
    .canonical_bit = 47,
    .sanitizer_step_back = 1,
    .is_at_breakpoint = is_after_x86_breakpoint,
    .sets_frame_pointer = x86_sets_frame_pointer,
    .least_frame_size = x86_least_frame_size,
    .call_before = x86_call_before<u64>,
    .rule_after_prologue = x86_rule_after_pushes<8>,
    .system_calls = x64_system_calls,
    .system_call_result = x64::rax,
    .system_call_arguments = {x64::rdi, x64::rsi},
    .signal_frames = x64_signal_frames,
    .signal_info_in = signal_info_at<304>,
    .last_fault_offset = 22 * 8,
    .macho_table = TableKind::x64_compact,
    .pe_table = TableKind::x64_pdata,
    .go = {.goroutine = x64::r14, .saves_frame_pointer = true},
    .read_core_registers = read_x64_core,
    .read_minidump_context = read_x64_context,
    .read_thread_state = read_x64_thread_state,
    .read_thread_exception = read_x64_exception,
    .mach_codes = x86_mach_codes,
};

}  // namespace inspect::unwind
