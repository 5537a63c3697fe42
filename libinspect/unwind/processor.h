// All that the library knows of a processor for its stacks and its crashes. Each has one file under processors/, and no
// other code asks which one it is working on.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/arch.h"
#include "inspect/crash.h"
#include "unwind/rule.h"

namespace inspect::unwind {

class Memory;

/// An instruction that may be a call.
struct Call {
  /// Where it goes, if the instruction itself says.
  std::optional<u64> target;
  /// x86's bytes can be read as either kind of call.
  bool may_be_indirect = false;
};

/// Linux puts the interrupted registers on the stack, and has the handler return to a stub that restores them. Few
/// of those stubs have full unwind rules, so the kernel's layouts are known here.
struct SignalFrame {
  /// How the stub starts, and its name for when its code is not at hand.
  std::string_view code;
  std::string_view symbol;
  /// Where the registers are, above the stack pointer.
  u64 offset = 0;
  Registers (*read)(Reader in) = nullptr;
};

/// Memory that an instruction uses.
struct MemoryUse {
  /// Nothing if it takes a register that is not known, or a mode that is not worked out.
  std::optional<u64> address;
  Access access = Access::unknown;
};

/// The last exception that the processor took on a thread, as a Mach-O core has it.
struct ThreadException {
  /// Nothing for a breakpoint.
  std::optional<MemoryUse> fault;
};

/// A code that Mach gives to an exception only on this processor.
struct MachCode {
  u32 exception = 0;
  u32 code = 0;
  std::string_view name;
  bool has_address = true;
};

/// What a frame pointer leads to.
struct FrameRecord {
  /// Undefined if the record may lie anywhere in its frame.
  Location cfa;
  Location return_address;
  Location frame_pointer;
};

/// A register whose DWARF number is not ours.
struct DwarfAlias {
  u16 dwarf = 0;
  u8 number = 0;
};

struct NamedRegister {
  std::string_view name;
  u64 value = 0;
};

struct GoConvention {
  /// The register that points to the current goroutine.
  u8 goroutine = no_register;
  /// The caller's frame pointer is saved in the word below the return address.
  bool saves_frame_pointer = false;
  /// The room that a signal handler makes for the link register, when it fakes a call.
  u8 faked_call_size = 0;
};

/// The tables that only some processors have.
enum class TableKind : u8 { none, x86_frame_data, x64_pdata, arm64_pdata, x64_compact, arm64_compact, arm_index };

/// Throws, for a kind of dump that the processor has no layout for.
Registers read_no_registers(Reader in);

struct Processor {
  /// The architecture, of which variants such as arm64e count too.
  std::string_view arch;
  Cpu cpu = Cpu::unknown;
  unsigned word_size = 0;
  ByteOrder order = ByteOrder::little;
  /// Whether all of its Cpu's family, of any word size or order of data, encode calls as it does.
  bool stands_for_family = true;

  /// By our numbers. A register with an empty name is not shown.
  std::span<const std::string_view> register_names;
  /// Our numbers for the registers that people expect first. The rest follow in order.
  std::span<const u8> display_order;
  /// What Breakpad puts before a register's name.
  std::string_view breakpad_prefix;
  /// DWARF's numbers below this one are ours too.
  u8 dwarf_registers = 0;
  std::span<const DwarfAlias> dwarf_aliases;

  u8 stack_pointer = no_register;
  u8 program_counter = no_register;
  u8 frame_pointer = no_register;
  /// With none, a call pushes its return address.
  u8 link_register = no_register;
  /// Given if it says which instruction set is in use.
  u8 status_register = no_register;
  /// Given if cores record where a thread's variables are. They are above that address, or else below it.
  u8 thread_pointer = no_register;
  bool has_thread_variables_below = false;
  /// Every return goes through the link register, which so never points into a function that has returned.
  bool returns_by_link_register = false;
  /// How far above the caller's stack pointer DWARF puts the CFA.
  u8 cfa_bias = 0;
  /// How far into a function a call from its own image may enter.
  u8 local_entry = 0;
  /// What a PLT pushes for the lazy binder, and glibc's rules for that function leave out.
  u8 plt_push_size = 0;
  /// How far below the caller's stack pointer compilers save the return address, if they keep to one place.
  std::optional<int> return_slot_depth;
  std::optional<FrameRecord> frame_record;

  /// The bits of a pointer into the stack that may hold a tag.
  u64 tag_mask = 0;
  /// The bits of a return address that select an instruction set.
  u64 instruction_set_mask = 0;
  /// The widths that systems give to addresses, widest first, if the bits above may hold a signature.
  std::span<const u8> address_widths;
  /// The register that holds those bits' mask, if the dump records it.
  u8 signature_mask = no_register;

  /// If not 0, a pointer whose bits from this one up differ causes a fault that has no address.
  u8 canonical_bit = 0;

  u8 instruction_alignment = 1;
  /// How far before a return address sanitizers put a frame, if that is fixed.
  u8 sanitizer_step_back = 0;
  /// For a processor with two instruction sets: whether the thread is in the one with short instructions.
  bool (*is_in_short_set)(const Registers& registers) = nullptr;
  /// Whether a thread that stopped between `before` and `code` did so because of a breakpoint instruction.
  bool (*is_at_breakpoint)(Bytes before, Bytes code) = nullptr;
  /// What the instruction at the start of `code` uses, for a processor that Capstone may not know.
  std::vector<MemoryUse> (*memory_uses)(Bytes code, const Registers& registers) = nullptr;
  /// Whether `code`, which starts a function, points the frame pointer at a record of its own.
  bool (*sets_frame_pointer)(Bytes code) = nullptr;
  /// The least that such a function then takes from the stack, which its unwind rules do not say.
  u64 (*least_frame_size)(Bytes code) = nullptr;
  /// `code` ends at the return address.
  std::optional<Call> (*call_before)(Bytes code, u64 return_address) = nullptr;
  /// The rule after `code`, which starts a function, if the instructions that build a frame are known.
  std::optional<FrameRule> (*rule_after_prologue)(Bytes code, const Registers& registers) = nullptr;
  /// The rule at the start of `code`, if that leaves a function and the processor's tables would still describe the
  /// body. `before` ends there.
  std::optional<FrameRule> (*rule_at_exit)(Bytes before, Bytes code, const Registers& registers) = nullptr;
  /// The instructions that make a system call, and the registers of its result and first two arguments.
  std::span<const std::string_view> system_calls;
  u8 system_call_result = no_register;
  std::array<u8, 2> system_call_arguments{no_register, no_register};

  /// How `clone` exits when a thread's function returns, where glibc gives that code neither rules nor a name.
  std::span<const std::string_view> thread_exits;

  std::span<const SignalFrame> signal_frames;
  /// Where `siginfo_t` is in the signal's frame that starts at `frame`, if it has one.
  std::optional<u64> (*signal_info_in)(u64 frame, const Memory& memory) = nullptr;
  /// How far after a signal frame's registers Linux puts the address of the thread's last fault.
  std::optional<int> last_fault_offset;
  /// For a processor that saves registers itself, and gives its handler a special return address: whether `address`
  /// is one, or the one that it starts with; and the registers that were saved.
  std::optional<Transfer> (*special_return)(u64 address, const Registers& registers) = nullptr;
  Registers (*return_from_exception)(const Registers& registers, const Memory& memory) = nullptr;

  TableKind elf_table = TableKind::none;
  TableKind macho_table = TableKind::none;
  TableKind pe_table = TableKind::none;
  GoConvention go;

  /// `in` stands at `pr_reg` of a Linux core's NT_PRSTATUS.
  Registers (*read_core_registers)(Reader in) = read_no_registers;
  /// Adds what is needed from any other note of the thread.
  void (*read_core_note)(u32 type, Reader in, Registers& registers) = [](u32, Reader, Registers&) {};
  Registers (*read_minidump_context)(Reader in) = read_no_registers;
  /// One flavour of a Mach-O core's LC_THREAD. Returns whether it is the one with the integer registers.
  bool (*read_thread_state)(u32 flavor, Reader in, Registers& registers) = [](u32, Reader, Registers&) {
    return false;
  };
  /// Nothing for any other flavour than that of the thread's last exception, or for one that cannot be a crash.
  std::optional<ThreadException> (*read_thread_exception)(u32 flavor, Reader in) = nullptr;
  std::span<const MachCode> mach_codes;

  /// Null for an architecture whose stacks cannot be unwound.
  static const Processor* of(const Arch& arch);
  /// One whose calls are encoded as the architecture's are, or null.
  static const Processor* for_code_of(const Arch& arch);

  /// Those that are known.
  std::vector<NamedRegister> list(const Registers& registers) const;

  /// With or without Breakpad's prefix.
  std::optional<unsigned> register_called(std::string_view name) const;

  /// `no_register` for one that leads to no frame, such as a vector register.
  u8 from_dwarf(u64 number) const;

  [[noreturn]] void fail_unknown_register(unsigned number) const;

  bool has_link_register() const { return link_register != no_register; }

  /// The rule for a function that has only lowered the stack pointer by `depth` since it was called.
  FrameRule rule_at_depth(u64 depth = 0) const;

  bool is_canonical(u64 address) const {
    return canonical_bit == 0 || address >> canonical_bit == 0 || ~address >> canonical_bit == 0;
  }

  /// Arithmetic wraps at the size of a word.
  u64 wrap(u64 value) const { return word_size == 4 ? static_cast<u32>(value) : value; }
  i64 as_signed(u64 value) const { return word_size == 4 ? static_cast<std::int32_t>(value) : static_cast<i64>(value); }
  /// Bit 55 is set in a kernel's addresses, whose high bits are all ones.
  u64 without_tag(u64 pointer) const { return (pointer >> 55 & 1) != 0 ? pointer : pointer & ~tag_mask; }
  u64 instruction_address(u64 pointer) const { return pointer & ~instruction_set_mask; }
};

}  // namespace inspect::unwind
