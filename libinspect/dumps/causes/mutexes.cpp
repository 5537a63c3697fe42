#include "dumps/causes/mutexes.h"

namespace inspect {
namespace {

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

/// How far from a thread pointer glibc keeps the thread's ID, by the descriptions that it has for debuggers.
std::optional<u64> own_id_distance(const CrashScene& scene, const DumpImage& library) {
  constexpr u64 offset_field = 8;
  const std::optional<u64> field = scene.variable_called(library, "_thread_db_pthread_tid");
  const std::optional<u64> offset = field ? scene.find(*field + offset_field, 4) : std::nullopt;
  if (!offset || scene.processor().has_thread_variables_below) return offset;
  const std::optional<u64> variable = scene.variable_called(library, "_thread_db_sizeof_pthread");
  const std::optional<u64> size = variable ? scene.find(*variable, 4) : std::nullopt;
  return size ? std::optional(*offset - *size) : std::nullopt;
}

/// A mutex has the ID by which its holder knows itself. A debugger outside the process's PID namespace records another.
const DumpThread* thread_with_own_id(const CrashScene& scene, const DumpImage& library, u64 id) {
  const Dump& dump = scene.dump();
  const std::optional<u64> distance = dump.is_from_debugger ? own_id_distance(scene, library) : std::nullopt;
  const auto found = std::ranges::find(dump.threads, id, [&](const DumpThread& thread) {
    const std::optional<u64> pointer = thread.registers.find(scene.processor().thread_pointer);
    return pointer && distance ? dump.memory.find(*pointer + *distance, 4).value_or(thread.id) : thread.id;
  });
  return found != dump.threads.end() ? &*found : nullptr;
}

}  // namespace

std::optional<MutexWait> find_mutex_wait(CrashScene& scene, const DumpThread& thread, const unwind::Walk& walk) {
  constexpr size_t deepest_locker = 5;
  constexpr u64 owner_field = 8, highest_thread_id = 1 << 22;
  const Dump& dump = scene.dump();
  const auto [first, second] = scene.processor().system_call_arguments;
  if (dump.image_format != Format::elf || walk.frames.empty()) return std::nullopt;
  const std::optional<u64> mutex = thread.registers.find(first);
  const std::optional<u64> operation = thread.registers.find(second);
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
  const DumpThread* holder = thread_with_own_id(scene, *library, owner);
  wait.holder = holder != nullptr ? holder->id : owner;
  wait.is_holder_in_dump = holder != nullptr;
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
