#pragma once

#include <cstddef>
#include <functional>
#include <mutex>

namespace inspect {

/// How many processors this process may use.
unsigned available_threads();

/// Calls `task(index, worker)` for each index below `count`, handing indices out in order to at most `threads`
/// workers, of which the caller is worker 0. The first exception stops the hand-out and is thrown again here.
void parallel_for(size_t count, unsigned threads, const std::function<void(size_t index, unsigned worker)>& task);

inline constexpr size_t large_stack_size = size_t{32} << 20;

/// Calls `work` on a thread that has that much stack, and waits for it. Throws what it throws, or an Error if no thread
/// can be started.
void run_on_large_stack(const std::function<void()>& work);

/// For a mutex that threads want often and hold for under a microsecond. Waiting for it takes less time than sleeping.
inline std::unique_lock<std::mutex> lock_briefly_held(std::mutex& mutex) {
  constexpr unsigned most_tries = 400;
  for (unsigned tries = 0; tries < most_tries; ++tries) {
    if (mutex.try_lock()) return {mutex, std::adopt_lock};
  }
  return std::unique_lock(mutex);
}

}  // namespace inspect
