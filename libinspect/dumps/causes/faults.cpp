// What a fault's address and instruction show. Linux records neither the kind of access nor, for a pointer that is no
// address at all, the pointer; both follow from the instruction and its registers.

#include "dumps/causes/causes.h"
#include "dumps/causes/instruction.h"
#include "dumps/crash_causes.h"
#include "unwind/processor.h"

namespace inspect {
namespace {

constexpr u64 null_page_size = 4096;

bool is_memory_fault(const Fault& fault) {
  return is_among(fault.cause, {"SIGSEGV", "SIGBUS", "EXC_BAD_ACCESS", "EXCEPTION_ACCESS_VIOLATION",
                                "EXCEPTION_IN_PAGE_ERROR", "EXCEPTION_GUARD_PAGE"});
}

bool is_instruction_fault(const Fault& fault) {
  return is_among(fault.cause,
                  {"SIGILL", "SIGFPE", "EXC_BAD_INSTRUCTION", "EXC_ARITHMETIC", "EXCEPTION_ILLEGAL_INSTRUCTION",
                   "EXCEPTION_PRIV_INSTRUCTION", "EXCEPTION_DATATYPE_MISALIGNMENT", "EXCEPTION_STACK_OVERFLOW",
                   starting("EXCEPTION_INT_")});
}

/// Whether the bits above the widest address that x86-64 has by default all equal its top bit.
bool is_canonical(u64 address) { return address >> 47 == 0 || address >> 47 == 0x1ffff; }

/// A fault at one frame of a stack, with that frame's registers.
class FaultSite {
 public:
  FaultSite(const CrashScene& scene, const unwind::Registers& registers, std::span<const unwind::WalkedFrame> frames,
            bool disassembles)
      : scene_(scene), dump_(scene.dump()), registers_(registers), frames_(frames), disassembles_(disassembles) {}

  void explain(Fault& fault) const {
    // With an asynchronous tag check, the instruction that faulted is long gone.
    if (fault.sender || fault.code == "SEGV_MTEAERR") return;
    const bool uses_memory = is_memory_fault(fault);
    if (!uses_memory && !is_instruction_fault(fault)) return;
    if (uses_memory && fault.access == Access::unknown && fault.address == address()) fault.access = Access::execute;
    const auto instruction = fault.access != Access::execute ? decode() : std::nullopt;
    if (may_be_sender(instruction, fault)) {
      // Without Capstone nothing shows which of the two it is.
      if (instruction) take_address_for_sender(fault);
      return;
    }
    if (instruction) {
      if (uses_memory) find_access(*instruction, fault);
      // With neither a code nor an address, the signal may as well have been sent.
      if (fault.address || !fault.code.empty() || dump_.image_format == Format::pe)
        fault.instruction = instruction->text;
    }
    if (uses_memory && fault.address && fault.kind == CrashKind::unknown)
      fault.kind = kind_at(*fault.address, fault.access);
  }

  /// Whether the instruction would use the address, or is at it.
  bool touches(u64 place) const {
    const std::optional<Instruction> instruction = place != address() ? decode() : std::nullopt;
    return place == address() ||
           (instruction && std::ranges::any_of(instruction->uses, [&](const auto& use) { return covers(use, place); }));
  }

 private:
  u64 address() const { return frames_[0].address; }

  /// A wide access may fault past its first byte.
  bool covers(const MemoryUse& use, u64 place) const {
    constexpr u64 widest_access = 64;
    const Arch& arch = dump_.arch;
    return use.address &&
           arch.without_tag_and_signature(place) - arch.without_tag_and_signature(*use.address) < widest_access;
  }

  std::optional<Instruction> decode() const {
    constexpr u64 thumb_bit = 1 << 5, m_profile_thumb_bit = 1 << 24;
    if (!disassembles_) return std::nullopt;
    const auto find_register = [&](std::string_view name) { return register_called(dump_, registers_, name); };
    const bool is_thumb =
        dump_.arch.cpu() == Cpu::arm && ((find_register("cpsr").value_or(0) & (thumb_bit | m_profile_thumb_bit)) != 0 ||
                                         (find_register("pc").value_or(0) & 1) != 0);
    return decode_instruction({dump_.arch, address(), scene_.bytes_from(address()), is_thumb, find_register});
  }

  /// A core has a segment for each mapping, but for those of files, which gdb leaves out.
  bool is_unmapped(u64 place) const {
    const auto holds = [&](const auto& region) { return region.range.contains(place); };
    return place < null_page_size || (dump_.kind == DumpKind::core && !dump_.is_from_debugger &&
                                      std::ranges::none_of(dump_.memory.regions(), holds));
  }

  /// Where a minidump has no code for its signal, the address may be a sender's ID. It is the fault's if the
  /// instruction may use it.
  bool may_be_sender(const std::optional<Instruction>& instruction, const Fault& fault) const {
    if (!fault.address || !sender_in_address(*fault.address) || !fault.code.empty() || fault.address == address() ||
        dump_.kind != DumpKind::minidump || dump_.image_format != Format::elf) {
      return false;
    }
    const auto may_cover = [&](const MemoryUse& use) { return !use.address || covers(use, fault.address.value_or(0)); };
    return instruction ? std::ranges::none_of(instruction->uses, may_cover) : scene_.is_at_system_call(address());
  }

  /// A signal that is sent mostly finds its thread in a system call. Elsewhere nothing is claimed.
  void take_address_for_sender(Fault& fault) const {
    if (!scene_.is_at_system_call(address())) return;
    fault.sender = sender_in_address(fault.address.value_or(0));
    fault.kind = fault.sender != dump_.process_id ? CrashKind::sent : CrashKind::unknown;
    fault.code = "SI_USER";
    fault.address.reset();
  }

  void find_access(const Instruction& instruction, Fault& fault) const {
    const std::vector<MemoryUse>& uses = instruction.uses;
    const auto faulted = std::ranges::find_if(uses, [&](const MemoryUse& use) {
      if (fault.address) return covers(use, *fault.address) || (uses.size() == 1 && !use.address);
      if (!use.address) return false;
      if (dump_.arch.cpu() == Cpu::x86_64 && !is_canonical(*use.address)) return true;
      // QEMU and lldb record only the signal's number.
      return fault.code.empty() && dump_.image_format == Format::elf && is_unmapped(*use.address);
    });
    if (faulted == uses.end()) return;
    if (fault.access == Access::unknown) fault.access = faulted->access;
    if (fault.address) return;
    fault.address = faulted->address;
    if (dump_.arch.cpu() == Cpu::x86_64 && !is_canonical(fault.address.value_or(0)))
      fault.kind = CrashKind::wild_pointer;
  }

  CrashKind kind_at(u64 place, Access access) const {
    if (place < null_page_size) return CrashKind::null_pointer;
    if (dump_.unloaded_image_at(place) != nullptr) return CrashKind::unloaded_image;
    return access != Access::execute && is_in_own_frame(place) ? CrashKind::stack_overflow : CrashKind::unknown;
  }

  /// Whether the address is in the frame that the function was building, or just below it, where it probes. That its
  /// caller was found shows that the stack pointer was sound.
  bool is_in_own_frame(u64 place) const {
    constexpr u64 farthest_probe = 16 << 10;
    const auto caller = std::ranges::find_if(frames_.subspan(1), [&](const unwind::WalkedFrame& frame) {
      return !frame.is_tail_call && frame.stack_pointer != 0;
    });
    const u64 stack = frames_[0].stack_pointer;
    if (caller == frames_.end() || caller->is_guess || stack < farthest_probe) return false;
    return place >= stack - farthest_probe && place < caller->stack_pointer;
  }

  const CrashScene& scene_;
  const Dump& dump_;
  const unwind::Registers& registers_;
  std::span<const unwind::WalkedFrame> frames_;
  bool disassembles_;
};

/// Where Linux puts `siginfo_t` in a signal's frame.
std::optional<u64> signal_info_offset(Cpu cpu) {
  switch (cpu) {
    case Cpu::x86: return 12;
    case Cpu::x86_64: return 304;
    case Cpu::arm:
    case Cpu::arm64:
    case Cpu::riscv: return 0;
    case Cpu::s390: return 168;
    default: return std::nullopt;
  }
}

/// Where it puts the address of the thread's last fault, which may be from long ago.
std::optional<u64> last_fault_offset(Cpu cpu) {
  constexpr u64 x64_cr2 = 40 + 22 * u64{8}, arm64_fault_address = 128 + 176;
  if (cpu == Cpu::x86_64) return x64_cr2;
  return cpu == Cpu::arm64 ? std::optional(arm64_fault_address) : std::nullopt;
}

/// x86-64 and arm64 fill `siginfo_t` only for a handler that asks for it, and otherwise leave old stack there.
std::optional<Fault> fault_in_signal_frame(const CrashScene& scene, u64 frame, const FaultSite& site) {
  constexpr u32 illegal = 4, bus = 7, arithmetic = 8, segmentation = 11;
  constexpr std::int32_t highest_code = 10, by_kernel = 0x80;
  const Dump& dump = scene.dump();
  const unwind::Memory& memory = dump.memory;
  const std::optional<u64> last_fault_place = last_fault_offset(dump.arch.cpu());
  const std::optional<u64> last_fault = last_fault_place ? memory.find_word(frame + *last_fault_place) : std::nullopt;
  if (const std::optional<u64> offset = signal_info_offset(dump.arch.cpu())) {
    const u64 record = frame + *offset;
    const SignalInfo info{static_cast<u32>(memory.find(record, 4).value_or(0)),
                          static_cast<std::int32_t>(memory.find(record + 8, 4).value_or(0)),
                          memory.find_word(record + (scene.word_size() == 8 ? 16 : 12))};
    const bool uses_memory = info.number == segmentation || info.number == bus;
    const bool has_address = info.code > 0 && info.code <= highest_code;
    // QEMU leaves the address of the last fault at 0.
    const bool agrees = !uses_memory || !has_address || last_fault.value_or(0) == 0 || last_fault == info.address;
    if ((uses_memory || info.number == illegal || info.number == arithmetic) && memory.find(record + 4, 4) == 0 &&
        (has_address || info.code == by_kernel) && agrees) {
      return describe_signal(info);
    }
  }
  // The interrupted instruction could not have run, so this is its fault. Where nothing is mapped, that is SIGSEGV.
  const auto holds = [&](const auto& region) { return region.range.contains(last_fault.value_or(0)); };
  if (!last_fault || !site.touches(*last_fault) || std::ranges::any_of(memory.regions(), holds)) return std::nullopt;
  return describe_signal({.number = segmentation, .address = last_fault});
}

}  // namespace

void explain_fault(CrashScene& scene, const DumpThread& thread, const unwind::Walk& walk, bool disassembles,
                   Crash& crash) {
  FaultSite(scene, thread.registers, walk.frames, disassembles).explain(crash);
  const auto handler = std::ranges::find(walk.frames, true, &unwind::WalkedFrame::is_signal_frame);
  if (!walk.interrupted || handler == walk.frames.end() || handler + 1 == walk.frames.end() || handler->is_guess)
    return;
  const FaultSite site(scene, *walk.interrupted, {handler + 1, walk.frames.end()}, disassembles);
  crash.first_fault = fault_in_signal_frame(scene, handler->stack_pointer, site);
  if (crash.first_fault) site.explain(*crash.first_fault);
}

}  // namespace inspect
