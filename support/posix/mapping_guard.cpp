#include "support/mapping_guard.h"

#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <utility>

#include "support/signals.h"

namespace inspect {

struct MappingGuard::Slot {
  std::atomic<bool> is_taken = false;
  /// Set last and cleared first, so that the handler never matches half of one mapping and half of another.
  std::atomic<const u8*> begin = nullptr;
  std::atomic<const u8*> end = nullptr;
  std::atomic<const char*> path = nullptr;
  std::atomic<bool> has_lost_pages = false;
};

namespace {

/// Blocks are reused and never freed, so the handler can walk them with no lock.
struct SlotBlock {
  std::array<MappingGuard::Slot, 256> slots;
  std::atomic<size_t> taken = 0;
  std::atomic<SlotBlock*> next = nullptr;
};

struct BusErrorGuard {
  SlotBlock first_block;
  std::atomic<u64> losses = 0;
  /// The process that is changing what follows, or 0.
  std::atomic<pid_t> changer = 0;
  size_t users = 0;
  /// It may lie under a later handler of the host's, which can call it.
  bool is_installed = false;
  struct sigaction hosts_action{};
  size_t page_size = 0;
};

constinit BusErrorGuard bus_error_guard;

MappingGuard::Slot* slot_holding(const void* address) {
  for (SlotBlock* block = &bus_error_guard.first_block; block != nullptr; block = block->next) {
    for (MappingGuard::Slot& slot : block->slots) {
      const u8* begin = slot.begin;
      if (begin != nullptr && address >= begin && address < slot.end.load() && slot.begin == begin) return &slot;
    }
  }
  return nullptr;
}

MappingGuard::Slot* take_slot() {
  for (SlotBlock* block = &bus_error_guard.first_block;; block = block->next) {
    for (size_t index = 0; index < block->slots.size() && block->taken < block->slots.size(); ++index) {
      MappingGuard::Slot& slot = block->slots[index];
      if (slot.is_taken || slot.is_taken.exchange(true)) continue;
      ++block->taken;
      return &slot;
    }
    if (block->next != nullptr) continue;
    auto* added = new SlotBlock;
    if (SlotBlock* none = nullptr; !block->next.compare_exchange_strong(none, added)) delete added;
  }
}

void free_slot(MappingGuard::Slot* slot) {
  SlotBlock* block = &bus_error_guard.first_block;
  while (slot < block->slots.data() || slot > &block->slots.back()) block = block->next;
  slot->begin = nullptr;
  --block->taken;
  slot->is_taken = false;
}

/// Puts zeros from the page of `address` to the end of its mapping, since a file shrinks from the end.
bool replace_lost_pages(const void* address) {
  MappingGuard::Slot* slot = slot_holding(address);
  if (slot == nullptr) return false;
  slot->has_lost_pages = true;
  ++bus_error_guard.losses;
  const u8* lost = static_cast<const u8*>(address);
  lost -= reinterpret_cast<std::uintptr_t>(lost) % bus_error_guard.page_size;
  const auto size = static_cast<size_t>(slot->end - lost);
  return mmap(const_cast<u8*>(lost), size, PROT_READ, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
}

bool is_function(const struct sigaction& action) {
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

void on_guarded_bus_error(int number, siginfo_t* information, void* context) {
  const bool is_fault = information->si_code == BUS_ADRERR || information->si_code == BUS_OBJERR;
  const int saved = errno;
  const bool is_mended = is_fault && replace_lost_pages(information->si_addr);
  errno = saved;
  if (is_mended) return;

  const struct sigaction host = bus_error_guard.hosts_action;
  if (host.sa_handler == SIG_IGN && !is_fault) return;
  if (!is_function(host) || (host.sa_flags & SA_RESETHAND) != 0) std::signal(number, SIG_DFL);
  if (!is_function(host)) {
    std::raise(number);
  } else if ((host.sa_flags & SA_SIGINFO) != 0) {
    host.sa_sigaction(number, information, context);
  } else {
    host.sa_handler(number);
  }
}

/// A lock that a forked child takes over, since the thread that held it is not in the child.
class HandlerLock {
 public:
  HandlerLock() {
    const pid_t self = getpid();
    while (bus_error_guard.changer.exchange(self) == self) sched_yield();
  }
  HandlerLock(const HandlerLock&) = delete;
  ~HandlerLock() { bus_error_guard.changer = 0; }
};

void add_handler_user() {
  const HandlerLock lock;
  if (bus_error_guard.users++ != 0) return;
  struct sigaction action{};
  sigaction(SIGBUS, nullptr, &action);
  // Going on top of a handler that may call ours would make a loop.
  if (action.sa_sigaction == on_guarded_bus_error || (bus_error_guard.is_installed && is_function(action))) return;
  bus_error_guard.page_size = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  bus_error_guard.hosts_action = action;
  // The host's handler keeps its mask. Go's runtime requires the other stack of every handler.
  action.sa_flags = (action.sa_flags & (SA_NODEFER | SA_RESTART)) | SA_SIGINFO | SA_ONSTACK;
  action.sa_sigaction = on_guarded_bus_error;
  sigaction(SIGBUS, &action, nullptr);
  bus_error_guard.is_installed = true;
}

void remove_handler_user() {
  const HandlerLock lock;
  if (--bus_error_guard.users != 0) return;
  struct sigaction action{};
  sigaction(SIGBUS, nullptr, &action);
  if (action.sa_sigaction != on_guarded_bus_error) return;
  bus_error_guard.is_installed = false;
  sigaction(SIGBUS, &bus_error_guard.hosts_action, nullptr);
}

}  // namespace

MappingGuard::MappingGuard(Bytes mapping, const char* path)
    : slot_(take_slot()), needs_handler_(!program_owns_signals()) {
  slot_->has_lost_pages = false;
  slot_->path = path;
  slot_->end = mapping.data() + mapping.size();
  slot_->begin = mapping.data();
  if (needs_handler_) add_handler_user();
}

MappingGuard::~MappingGuard() {
  stand_down();
  free_slot(slot_);
}

void MappingGuard::stand_down() {
  if (std::exchange(needs_handler_, false)) remove_handler_user();
}

bool MappingGuard::has_lost_pages() const { return slot_->has_lost_pages; }

Protection current_protection() {
  if (program_owns_signals()) return Protection::own_handler;
  struct sigaction action{};
  sigaction(SIGBUS, nullptr, &action);
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  if (action.sa_sigaction != on_guarded_bus_error || sigismember(&blocked, SIGBUS) != 0) return Protection::none;
  return is_function(bus_error_guard.hosts_action) ? Protection::chained_handler : Protection::own_handler;
}

u64 count_of_page_losses() { return bus_error_guard.losses; }

const char* mapped_path_at(const void* address) {
  const MappingGuard::Slot* slot = slot_holding(address);
  return slot != nullptr ? slot->path.load() : nullptr;
}

}  // namespace inspect
