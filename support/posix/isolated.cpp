#include "support/isolated.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <memory>

#include "support/error.h"
#include "support/worker_protocol.h"

namespace inspect {
namespace {

/// A parent that is killed cannot end its child, and only Linux can be asked to. So the child looks at intervals.
void end_when_orphaned(pid_t parent) {
  static pid_t first_parent = 0;
  first_parent = parent;
  struct sigaction action{};
  action.sa_handler = [](int) {
    if (getppid() != first_parent) _exit(1);
  };
  action.sa_flags = SA_RESTART;
  sigaction(SIGALRM, &action, nullptr);
  sigset_t alarm_only;
  sigemptyset(&alarm_only);
  sigaddset(&alarm_only, SIGALRM);
  sigprocmask(SIG_UNBLOCK, &alarm_only, nullptr);
  constexpr timeval interval{0, 100'000};
  const itimerval timer{interval, interval};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

void allow_more_time(size_t seconds) {
  rusage usage{};
  rlimit limit{};
  getrusage(RUSAGE_SELF, &usage);
  getrlimit(RLIMIT_CPU, &limit);
  const auto used = static_cast<rlim_t>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec);
  limit.rlim_cur = std::min<rlim_t>(used + seconds + 1, limit.rlim_max);
  setrlimit(RLIMIT_CPU, &limit);
}

[[noreturn]] void be_child(FILE* orders, FILE* pipe, const IsolatedWorker::Work& work) {
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  // The time limit works through this signal, which the parent may have been told to ignore.
  std::signal(SIGXCPU, SIG_DFL);
  sigset_t time_limit_only;
  sigemptyset(&time_limit_only);
  sigaddset(&time_limit_only, SIGXCPU);
  sigprocmask(SIG_UNBLOCK, &time_limit_only, nullptr);
  if (const int nowhere = open("/dev/null", O_WRONLY); nowhere >= 0) dup2(nowhere, STDOUT_FILENO);
  serve_jobs(orders, pipe, work, allow_more_time);
}

struct PipeEnds {
  WorkerPipe reading;
  WorkerPipe writing;
};

PipeEnds make_pipe() {
  int ends[2];
  if (pipe(ends) != 0) fail("cannot make a pipe: {}", system_message(errno));
  PipeEnds made{{fdopen(ends[0], "r"), fclose}, {fdopen(ends[1], "w"), fclose}};
  if (made.reading == nullptr || made.writing == nullptr) fail("cannot make a pipe: {}", system_message(errno));
  return made;
}

}  // namespace

/// Leaves no process behind, whichever way the parent leaves.
class IsolatedWorker::Child {
 public:
  explicit Child(const Work& work) {
    const pid_t parent = getpid();
    id_ = fork();
    if (id_ < 0) fail("cannot start a process: {}", system_message(errno));
    if (id_ == 0) {
      orders.writing.reset();
      replies.reading.reset();
      end_when_orphaned(parent);
      be_child(orders.reading.get(), replies.writing.get(), work);
    }
    replies.writing.reset();
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (id_ == 0) return;
    kill(id_, SIGKILL);
    wait();
  }

  int wait() {
    int status = 0;
    while (waitpid(id_, &status, 0) < 0 && errno == EINTR) continue;
    id_ = 0;
    return status;
  }

  /// The parent keeps both ends, so that an order to a child that has died raises no SIGPIPE.
  PipeEnds orders = make_pipe();
  PipeEnds replies = make_pipe();

 private:
  pid_t id_ = 0;
};

std::optional<std::string> IsolatedWorker::assigned_input() { return std::nullopt; }

IsolatedWorker::IsolatedWorker(std::string_view suspect, std::string input, Work work)
    : suspect_(suspect), input_(std::move(input)), work_(std::move(work)) {}
IsolatedWorker::~IsolatedWorker() = default;

void IsolatedWorker::run(size_t job, unsigned cpu_seconds, const MessageSink& receive) {
  // The child is kept only if the job ends well.
  std::unique_ptr<Child> child = child_ != nullptr ? std::move(child_) : std::make_unique<Child>(work_);
  if (order_job(child->orders.writing.get(), child->replies.reading.get(), job, cpu_seconds, receive)) {
    child_ = std::move(child);
    return;
  }
  const int status = child->wait();
  if (!WIFSIGNALED(status)) fail("{} ended the process with status {}", suspect_, WEXITSTATUS(status));
  if (WTERMSIG(status) == SIGXCPU) fail("{} did not finish in {} seconds", suspect_, cpu_seconds);
  fail("{} crashed ({})", suspect_, strsignal(WTERMSIG(status)));
}

}  // namespace inspect
