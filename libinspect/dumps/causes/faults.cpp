// What a fault's address and instruction show. Linux records neither the kind of access nor, for a pointer that is no
// address at all, the pointer; both follow from the instruction and its registers.

#include <utility>

#include "dumps/causes/causes.h"
#include "dumps/causes/instruction.h"
#include "dumps/crash_causes.h"
#include "unwind/return_addresses.h"

namespace inspect {
namespace {

using unwind::MemoryUse;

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
    if (fault.address_or_sender == address()) fault.address = std::exchange(fault.address_or_sender, std::nullopt);
    if (uses_memory && fault.access == Access::unknown && fault.address == address()) fault.access = Access::execute;
    const auto instruction = fault.access != Access::execute ? decode() : std::nullopt;
    if (instruction && fault.address_or_sender) tell_address_from_sender(*instruction, fault);
    if (fault.sender || fault.address_or_sender) return;
    if (instruction && is_unproven_zero(*instruction, fault)) fault.address.reset();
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

  /// A wide access may fault past its first byte, and s390x gives only the page.
  bool covers(const MemoryUse& use, u64 place) const {
    constexpr u64 widest_access = 64;
    const Arch& arch = dump_.arch;
    if (use.address && dump_.kind == DumpKind::core && place == (*use.address & -null_page_size)) return true;
    return use.address &&
           arch.without_tag_and_signature(place) - arch.without_tag_and_signature(*use.address) < widest_access;
  }

  std::optional<Instruction> decode() const {
    if (!disassembles_) return std::nullopt;
    return decode_instruction({scene_.processor(), address(), scene_.bytes_from(address()), registers_});
  }

  /// A core has a segment for each mapping, but for those of files, which gdb leaves out.
  bool is_unmapped(u64 place) const {
    const auto holds = [&](const auto& region) { return region.range.contains(place); };
    return place < null_page_size || (dump_.kind == DumpKind::core && !dump_.is_from_debugger &&
                                      std::ranges::none_of(dump_.memory.regions(), holds));
  }

  bool may_use(const Instruction& instruction, u64 place) const {
    return std::ranges::any_of(instruction.uses,
                               [&](const MemoryUse& use) { return !use.address || covers(use, place); });
  }

  /// It is the fault's address if the instruction uses it. A signal that is sent mostly finds its thread in a system
  /// call. Elsewhere nothing is claimed.
  void tell_address_from_sender(const Instruction& instruction, Fault& fault) const {
    const u64 value = fault.address_or_sender.value_or(0);
    if (std::ranges::any_of(instruction.uses, [&](const MemoryUse& use) { return covers(use, value); })) {
      fault.address = value;
    } else if (!may_use(instruction, value) && scene_.is_at_system_call(address())) {
      fault.sender = static_cast<u32>(value);
      fault.kind = fault.sender != dump_.process_id ? CrashKind::sent : CrashKind::unknown;
      fault.code = "SI_USER";
    } else {
      return;
    }
    fault.address_or_sender.reset();
  }

  /// A record with no code also has 0 for a fault that has no address, and for a sender in another PID namespace.
  bool is_unproven_zero(const Instruction& instruction, const Fault& fault) const {
    return fault.address == 0U && fault.code.empty() && dump_.kind == DumpKind::minidump &&
           dump_.image_format == Format::elf && !may_use(instruction, 0);
  }

  void find_access(const Instruction& instruction, Fault& fault) const {
    const std::vector<MemoryUse>& uses = instruction.uses;
    const auto faulted = std::ranges::find_if(uses, [&](const MemoryUse& use) {
      if (fault.address) return covers(use, *fault.address) || (uses.size() == 1 && !use.address);
      if (!use.address) return false;
      if (!scene_.processor().is_canonical(*use.address)) return true;
      // QEMU and lldb record only the signal's number.
      return fault.code.empty() && dump_.image_format == Format::elf && is_unmapped(*use.address);
    });
    if (faulted == uses.end()) return;
    if (fault.access == Access::unknown) fault.access = faulted->access;
    if (fault.address) return;
    fault.address = faulted->address;
    if (!scene_.processor().is_canonical(fault.address.value_or(0))) fault.kind = CrashKind::wild_pointer;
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

/// The address of the thread's last fault, which may be from long ago.
std::optional<u64> last_fault_in_signal_frame(const CrashScene& scene, const unwind::WalkedFrame& stub) {
  const std::optional<int> distance = scene.processor().last_fault_offset;
  const unwind::SignalFrame* frame = unwind::signal_frame_at(scene.target(), stub.address);
  if (!distance || frame == nullptr) return std::nullopt;
  return scene.dump().memory.find_word(stub.stack_pointer + frame->offset + static_cast<u64>(*distance));
}

/// x86-64 and arm64 fill `siginfo_t` only for a handler that asks for it, and otherwise leave old stack there.
std::optional<Fault> fault_in_signal_frame(const CrashScene& scene, const unwind::WalkedFrame& stub,
                                           const FaultSite& site) {
  constexpr u32 illegal = 4, bus = 7, arithmetic = 8, segmentation = 11;
  constexpr std::int32_t highest_code = 10, by_kernel = 0x80;
  const unwind::Memory& memory = scene.dump().memory;
  const std::optional<u64> last_fault = last_fault_in_signal_frame(scene, stub);
  const auto signal_info_in = scene.processor().signal_info_in;
  if (const auto place = signal_info_in != nullptr ? signal_info_in(stub.stack_pointer, memory) : std::nullopt) {
    const u64 record = *place;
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

/// Many handlers restore the default action and raise their signal again. It is blocked until they return, and so
/// arrives at the instruction that faulted.
std::optional<Fault> fault_raised_again(const CrashScene& scene, const FaultSite& site, const Crash& crash,
                                        u64 address) {
  if (crash.cause != "SIGSEGV" || !crash.sender || scene.is_at_system_call(address)) return std::nullopt;
  Fault fault{.cause = crash.cause};
  site.explain(fault);
  return fault.address ? std::optional(fault) : std::nullopt;
}

}  // namespace

void explain_fault(CrashScene& scene, const DumpThread& thread, const unwind::Walk& walk, bool disassembles,
                   Crash& crash) {
  const FaultSite site_now(scene, thread.registers, walk.frames, disassembles);
  site_now.explain(crash);
  const auto handler = std::ranges::find(walk.frames, true, &unwind::WalkedFrame::is_signal_frame);
  if (!walk.interrupted) crash.first_fault = fault_raised_again(scene, site_now, crash, walk.frames[0].address);
  if (!walk.interrupted || handler == walk.frames.end() || handler + 1 == walk.frames.end() || handler->is_guess)
    return;
  const FaultSite site(scene, *walk.interrupted, {handler + 1, walk.frames.end()}, disassembles);
  crash.first_fault = fault_in_signal_frame(scene, *handler, site);
  if (crash.first_fault) site.explain(*crash.first_fault);
}

}  // namespace inspect
