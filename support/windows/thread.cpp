#include "support/thread.h"

#include <process.h>

#include <algorithm>
#include <bit>
#include <cerrno>

#include "support/parallel.h"
#include "support/windows/system.h"

namespace inspect {

struct SystemThread::State {
  std::function<void()> work;
  windows::Handle thread;

  static unsigned WINAPI run(void* self) {
    static_cast<State*>(self)->work();
    return 0;
  }
};

SystemThread::SystemThread(std::function<void()> work, size_t stack_size) : state_(std::make_unique<State>()) {
  // A host's threads usually have only 1 MiB.
  const auto size = static_cast<unsigned>(std::max(stack_size, size_t{8} << 20));
  state_->work = std::move(work);
  const uintptr_t thread =
      _beginthreadex(nullptr, size, State::run, state_.get(), STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr);
  state_->thread.reset(std::bit_cast<HANDLE>(thread));
  if (thread == 0) error_ = EAGAIN;
}

SystemThread::~SystemThread() {
  if (error_ == 0) WaitForSingleObject(state_->thread.get(), INFINITE);
}

unsigned available_threads() {
  DWORD_PTR allowed = 0, all = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
  // A process that spans several groups of processors has no mask.
  return allowed != 0 ? std::popcount(allowed) : std::max<DWORD>(1, GetActiveProcessorCount(ALL_PROCESSOR_GROUPS));
}

}  // namespace inspect
