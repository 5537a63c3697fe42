// What the library leaves alone in its host. Each test that may die runs in a process of its own.
#include <doctest/doctest.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <thread>

#include "demangle/demangle.h"
#include "support/error.h"
#include "support/file_watch.h"
#include "support/mapping_guard.h"
#include "support/process.h"

using namespace inspect;

namespace {

/// The status of a child that runs `work`, or minus the signal that ends it.
int fate_of(const std::function<int()>& work) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(work());
  }
  int status = 0;
  waitpid(child, &status, 0);
  return WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
}

void set_bus_handler(void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  sigaction(SIGBUS, &action, nullptr);
}

bool is_bus_handler(void (*handler)(int)) {
  struct sigaction action{};
  sigaction(SIGBUS, nullptr, &action);
  return action.sa_handler == handler;
}

void exit_with_seven(int /*signal*/) { _exit(7); }

/// Raises SIGBUS through a mapping that is not the library's.
int read_past_own_file() {
  void* start = mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE, fileno(std::tmpfile()), 0);
  return *static_cast<volatile char*>(start);
}

struct WatchedFile {
  explicit WatchedFile(size_t size) : path(folder.write("file", std::string(size, 'x'))) { watch.add(*file); }

  TemporaryFolder folder;
  std::string path;
  std::shared_ptr<const MappedFile> file = MappedFile::open(path, PathOrigin::user);
  FileWatch watch;
};

constexpr size_t too_large_to_copy = 33 << 20;

}  // namespace

TEST_CASE("a large file that shrinks gives zeros, and stays overwritten though its size and date come back") {
  const WatchedFile large(too_large_to_copy);
  const auto date = std::filesystem::last_write_time(large.path);
  CHECK(large.watch.check().change == FileChange::none);
  std::filesystem::resize_file(large.path, 100);
  CHECK(large.file->bytes().back() == 0);
  CHECK(large.file->bytes().front() == 'x');
  std::filesystem::resize_file(large.path, too_large_to_copy);
  std::filesystem::last_write_time(large.path, date);
  CHECK(large.watch.check().change == FileChange::overwritten);
}

TEST_CASE("a change is seen by the very next check") {
  for (int round = 0; round < 50; ++round) {
    const WatchedFile small(100);
    REQUIRE(small.watch.check().change == FileChange::none);
    std::filesystem::resize_file(small.path, 1);
    REQUIRE(small.watch.check().change == FileChange::overwritten);
  }
}

TEST_CASE("a part is looked at when it is used") {
  const TemporaryFolder folder;
  const auto part = MappedFile::open(folder.write("part", "bytes"), PathOrigin::user);
  FileWatch watch;
  watch.add_part(*part);
  std::atomic<u64> last_look = 0;
  watch.check_part(*part, last_look);
  CHECK(watch.check().change == FileChange::none);
  folder.write("part", "other bytes");
  CHECK_THROWS_AS(watch.check_part(*part, last_look), Error);
  CHECK(watch.check().change == FileChange::overwritten);
}

TEST_CASE("the host's own bus errors go where they would have gone") {
  const TemporaryFolder folder;
  const std::string path = folder.write("file", "bytes");
  for (const auto cause : {+[] { return raise(SIGBUS); }, read_past_own_file}) {
    for (const auto handler : {exit_with_seven, SIG_DFL}) {
      const int fate = fate_of([&] {
        const rlimit no_core{};
        setrlimit(RLIMIT_CORE, &no_core);
        set_bus_handler(handler);
        const auto file = MappedFile::open(path, PathOrigin::user);
        return cause();
      });
      CHECK(fate == (handler == SIG_DFL ? -SIGBUS : 7));
    }
  }
}

TEST_CASE("the host's handler is in place again once no file needs ours, and one that it adds meanwhile stays") {
  CHECK(fate_of([] {
          set_bus_handler(exit_with_seven);
          WatchedFile(too_large_to_copy).watch.check();
          return is_bus_handler(exit_with_seven) ? 0 : 1;
        }) == 0);
  CHECK(fate_of([] {
          {
            const WatchedFile large(too_large_to_copy);
            set_bus_handler(exit_with_seven);
          }
          const WatchedFile again(too_large_to_copy);
          return is_bus_handler(exit_with_seven) ? 0 : 1;
        }) == 0);
}

#ifdef __linux__
TEST_CASE("a host that has a handler keeps it in place for all but the largest images") {
  CHECK(fate_of([] {
          set_bus_handler(exit_with_seven);
          const WatchedFile large(5 << 20);
          return is_bus_handler(exit_with_seven) ? 0 : 1;
        }) == 0);
}

TEST_CASE("a host that later takes the signal for itself, or blocks it, lives and keeps its choice") {
  const auto block = [] {
    sigset_t bus;
    sigemptyset(&bus);
    sigaddset(&bus, SIGBUS);
    pthread_sigmask(SIG_BLOCK, &bus, nullptr);
  };
  for (const auto take_signal : {+[] { set_bus_handler(exit_with_seven); }, +block}) {
    CHECK(fate_of([&] {
            const WatchedFile before(too_large_to_copy);
            take_signal();
            before.watch.check();
            const WatchedFile after(too_large_to_copy);
            for (const WatchedFile* large : {&before, &after}) {
              std::filesystem::resize_file(large->path, 0);
              if (large->file->bytes().back() != 'x' || large->watch.check().change != FileChange::overwritten)
                return 1;
            }
            return current_protection() == Protection::none ? 0 : 2;
          }) == 0);
  }
}

TEST_CASE("a small file needs no handler, and keeps its bytes") {
  CHECK(fate_of([] {
          set_bus_handler(exit_with_seven);
          const WatchedFile small(1 << 20);
          std::filesystem::resize_file(small.path, 0);
          small.file->release(small.file->bytes());
          return is_bus_handler(exit_with_seven) && small.file->bytes().back() == 'x' ? 0 : 1;
        }) == 0);
}
#endif

// A sanitizer's own allocator may be locked in such a child.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
TEST_CASE("a child that is forked while another thread maps files can map its own") {
  const TemporaryFolder folder;
  const std::string path = folder.write("file", "bytes");
  std::atomic<bool> is_done = false;
  std::thread mapper([&] {
    while (!is_done) MappedFile::open(path, PathOrigin::user);
  });
  for (int round = 0; round < 20; ++round)
    CHECK(fate_of([&] { return static_cast<int>(MappedFile::open(path, PathOrigin::user)->bytes().size()); }) == 5);
  is_done = true;
  mapper.join();
}
#endif

TEST_CASE("demangling starts no process, and a temporary folder takes no signal") {
  CHECK(fate_of([] {
          const std::string long_name = "_Z4000" + std::string(4000, 'a') + "v";
          for (const char* name : {"$s4main3fooyyF", "_D3std5stdio7writelnFZv", long_name.c_str()}) demangle(name);
          std::signal(SIGHUP, SIG_DFL);
          const TemporaryFolder folder;
          const bool has_default = std::signal(SIGHUP, SIG_DFL) == SIG_DFL;
          return waitpid(-1, nullptr, WNOHANG) < 0 && has_default ? 0 : 1;
        }) == 0);
}
