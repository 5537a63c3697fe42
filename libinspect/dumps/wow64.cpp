// A 64-bit tool, such as Task Manager, dumps a 32-bit process as the emulator WOW64 that runs it. A thread that is in a
// system call then has the emulator's registers, and its own are in a record that its TEB points to.

#include "dumps/readers.h"
#include "support/text.h"
#include "unwind/processor.h"

namespace inspect {
namespace {

constexpr u64 guest_context_size = 716;

/// Nothing if the dump lacks them.
std::optional<unwind::Registers> guest_registers(const Dump& dump, const DumpThread& thread,
                                                 const WindowsThread& record, const unwind::Processor& guest) {
  constexpr u64 code_segment = 0x38, guest_segment = 0x23, second_tls_slot = 0x1488;
  const Reader context(record.context, ByteOrder::little, "a thread's registers");
  if (record.context.size() == guest_context_size) return guest.read_minidump_context(context);
  if (thread.damage.empty() && context.at(code_segment).read_u16() == guest_segment) {
    unwind::Registers registers;
    // eax is the low half of rax, and so on.
    for (const auto& [name, value] : unwind::Processor::of(dump.arch)->list(thread.registers)) {
      if (const auto number = guest.register_called("e" + std::string(name.substr(1))))
        registers.set(*number, guest.wrap(value));
    }
    return registers;
  }
  const std::optional<u64> saved = dump.memory.find_word(record.environment_block + second_tls_slot);
  const Bytes bytes = saved ? dump.memory.bytes_from(*saved + 4) : Bytes();
  if (bytes.size() < guest_context_size) return std::nullopt;
  return guest.read_minidump_context({bytes, ByteOrder::little, "a thread's registers"});
}

}  // namespace

void turn_to_wow64_guest(const std::map<u64, WindowsThread>& threads, Dump& dump) {
  const auto is_emulator = [](const DumpImage& image) { return to_lower(image.name()) == "wow64cpu.dll"; };
  if (dump.arch != Arch("x86_64") || std::ranges::none_of(dump.images, is_emulator)) return;
  const Arch arch("i386");
  std::vector<DumpThread> turned = dump.threads;
  for (DumpThread& thread : turned) {
    const auto record = threads.find(thread.id);
    const auto registers = record != threads.end()
                               ? guest_registers(dump, thread, record->second, *unwind::Processor::of(arch))
                               : std::nullopt;
    thread.registers = registers.value_or(unwind::Registers());
    thread.damage = registers ? "" : "the dump lacks the 32-bit registers that WOW64 saved for it";
  }
  dump.threads = std::move(turned);
  dump.arch = arch;
  dump.memory = unwind::Memory(dump.memory.regions(), ByteOrder::little, 4);
}

}  // namespace inspect
