#include "dumps/causes/mutexes.h"

namespace inspect {
namespace {

/// The registers of a system call's first two arguments.
std::pair<std::string_view, std::string_view> system_call_arguments(Cpu cpu) {
  switch (cpu) {
    case Cpu::x86: return {"ebx", "ecx"};
    case Cpu::x86_64: return {"rdi", "rsi"};
    case Cpu::arm: return {"r0", "r1"};
    case Cpu::arm64: return {"x0", "x1"};
    case Cpu::riscv: return {"a0", "a1"};
    case Cpu::ppc: return {"r3", "r4"};
    case Cpu::s390: return {"r2", "r3"};
    default: return {};
  }
}

/// glibc's names for these differ in their leading underscores, and in the `__GI_` of a call from within it.
bool locks_mutex(std::string_view name) {
  if (name.starts_with("__GI_")) name.remove_prefix(5);
  name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
  return is_among(name, {starting("pthread_mutex_lock"), starting("pthread_mutex_cond_lock"),
                         starting("pthread_mutex_timedlock"), starting("pthread_mutex_clocklock")});
}

/// FUTEX_WAIT, FUTEX_LOCK_PI, FUTEX_WAIT_BITSET or FUTEX_LOCK_PI2, with or without the flags for private memory and
/// for the clock.
bool is_futex_wait(u64 operation) {
  constexpr u32 flags = 128 | 256;
  const u32 command = static_cast<u32>(operation) & ~flags;
  return command == 0 || command == 6 || command == 9 || command == 13;
}

}  // namespace

std::optional<MutexWait> find_mutex_wait(CrashScene& scene, const DumpThread& thread, const unwind::Walk& walk) {
  constexpr size_t deepest_locker = 5;
  constexpr u64 owner_field = 8, highest_thread_id = 1 << 22;
  const Dump& dump = scene.dump();
  const auto [first, second] = system_call_arguments(dump.arch.cpu());
  if (dump.image_format != Format::elf || first.empty() || walk.frames.empty()) return std::nullopt;
  const std::optional<u64> mutex = register_called(dump, thread.registers, first);
  const std::optional<u64> operation = register_called(dump, thread.registers, second);
  if (!mutex || !operation || !is_futex_wait(*operation) || !scene.is_at_system_call(walk.frames[0].address))
    return std::nullopt;
  const std::optional<size_t> locker = scene.find_frame(walk, locks_mutex, deepest_locker);
  if (!locker) return std::nullopt;
  // Android's and musl's mutexes have other fields.
  const DumpImage* library = dump.image_at(walk.frames[*locker].address);
  if (library == nullptr || is_among(library->name(), {"libc.so", starting("ld-musl"), starting("libc.musl")}))
    return std::nullopt;
  MutexWait wait{.mutex = *mutex, .name = scene.variable_at(*mutex)};
  const u64 owner = dump.memory.find(*mutex + owner_field, 4).value_or(0);
  if (dump.memory.find(*mutex, 4).value_or(0) == 0 || owner == 0 || owner > highest_thread_id) return wait;
  wait.holder = owner;
  wait.is_holder_in_dump = std::ranges::find(dump.threads, owner, &DumpThread::id) != dump.threads.end();
  return wait;
}

std::vector<std::vector<u64>> find_deadlocks(const std::map<u64, u64>& holders) {
  std::vector<std::vector<u64>> cycles;
  // For each thread that has been reached, the one from which the search started.
  std::map<u64, u64> reached_from;
  for (const auto& [start, first_holder] : holders) {
    u64 thread = start;
    while (holders.contains(thread) && reached_from.emplace(thread, start).second) thread = holders.at(thread);
    const auto reached = reached_from.find(thread);
    if (reached == reached_from.end() || reached->second != start) continue;
    std::vector<u64>& cycle = cycles.emplace_back();
    for (u64 member = thread; cycle.empty() || member != thread; member = holders.at(member)) cycle.push_back(member);
    std::ranges::rotate(cycle, std::ranges::min_element(cycle));
  }
  return cycles;
}

}  // namespace inspect
