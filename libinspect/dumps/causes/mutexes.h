// Which of glibc's mutexes a thread waits for. A mutex records the thread that holds it, so the waits form a graph.
#pragma once

#include <map>

#include "dumps/causes/scene.h"

namespace inspect {

/// Nothing unless the thread is in the system call with which `pthread_mutex_lock` waits.
std::optional<MutexWait> find_mutex_wait(CrashScene& scene, const DumpThread& thread, const unwind::Walk& walk);

/// The cycles among threads, given the holder that each waits for. Each cycle starts at its lowest ID.
std::vector<std::vector<u64>> find_deadlocks(const std::map<u64, u64>& holders);

}  // namespace inspect
