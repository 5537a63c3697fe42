#include "support/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <map>
#include <optional>

#include "support/error.h"
#include "support/path.h"
#include "support/posix/process_groups.h"
#include "support/signals.h"
#include "support/stream.h"

#ifdef __APPLE__
#include <crt_externs.h>
#endif

namespace inspect {
namespace {

std::vector<char*> as_pointers(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

/// On macOS only a main program may refer to `environ`, and a library has to ask for it: see environ(7).
char** inherited_environment() {
#ifdef __APPLE__
  return *_NSGetEnviron();
#else
  return environ;
#endif
}

std::vector<std::string> environment_with(const std::vector<std::string>& settings) {
  std::map<std::string_view, std::string_view> by_name;
  const auto set = [&](std::string_view setting) { by_name[setting.substr(0, setting.find('='))] = setting; };
  for (char** inherited = inherited_environment(); *inherited != nullptr; ++inherited) set(*inherited);
  for (const std::string& setting : settings) set(setting);
  std::vector<std::string> environment;
  environment.reserve(by_name.size());
  for (const auto& [name, setting] : by_name) environment.emplace_back(setting);
  return environment;
}

/// A program that another thread starts must not inherit the pipe, or its reader would wait for that program too.
bool make_private_pipe(std::array<int, 2>& ends) {
#ifdef __APPLE__
  if (pipe(ends.data()) != 0) return false;
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  return true;
#else
  return pipe2(ends.data(), O_CLOEXEC) == 0;
#endif
}

// spawn_program() returns an error number, or 0. The program's output and errors go to `output`.
#if __GLIBC__ == 2 && __GLIBC_MINOR__ < 29

/// This glibc's posix_spawn() cannot change folder. The child reports a failure through a pipe that exec closes.
int spawn_program(pid_t& child, char** words, char** environment, const std::string& folder, int output,
                  bool has_own_group) {
  std::array<int, 2> report{};
  if (!make_private_pipe(report)) return errno;
  child = fork();
  if (child == 0) {
    // dup2() leaves FD_CLOEXEC on a descriptor that already has the number.
    const auto move_to = [](int from, int to) { return dup2(from, to) == to && fcntl(to, F_SETFD, 0) == 0; };
    if (move_to(output, STDOUT_FILENO) && move_to(output, STDERR_FILENO) &&
        move_to(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) &&
        (folder.empty() || chdir(folder.c_str()) == 0) && (!has_own_group || setpgid(0, 0) == 0))
      execvpe(words[0], words, environment);
    const int cause = errno;
    _exit(write(report[1], &cause, sizeof cause) > 0 ? 127 : 126);
  }
  int refusal = child < 0 ? errno : 0;
  close(report[1]);
  if (child > 0 && TEMP_FAILURE_RETRY(read(report[0], &refusal, sizeof refusal)) > 0)
    TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  close(report[0]);
  return refusal;
}

#else

/// macOS has no pipe2(), and can close every descriptor that the actions do not name.
#ifdef __APPLE__
constexpr short spawn_flags = POSIX_SPAWN_CLOEXEC_DEFAULT;
#else
constexpr short spawn_flags = 0;
#endif

int spawn_program(pid_t& child, char** words, char** environment, const std::string& folder, int output,
                  bool has_own_group) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (!folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, has_own_group ? spawn_flags | POSIX_SPAWN_SETPGROUP : spawn_flags);
  const int refusal = posix_spawnp(&child, words[0], &actions, &attributes, words, environment);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  return refusal;
}

#endif

}  // namespace

u64 process_id() { return static_cast<u64>(getpid()); }

ProgramResult run_program(const std::vector<std::string>& words, const std::vector<std::string>& settings,
                          const std::string& folder) {
  std::array<int, 2> ends{};
  if (!make_private_pipe(ends)) fail("cannot run {}: {}", words[0], system_message(errno));
  // A driver starts the linker as a child of its own, so only a process group lets a signal stop them both.
  const bool has_own_group = holds_signals_back();
  pid_t child = 0;
  const int refusal = spawn_program(child, as_pointers(words).data(), as_pointers(environment_with(settings)).data(),
                                    folder, ends[1], has_own_group);
  close(ends[1]);
  std::optional<GroupStopper> stopper;
  if (has_own_group && refusal == 0) stopper.emplace(child);

  ProgramResult result;
  std::array<char, 16384> block{};
  while (const size_t count = read_some(ends[0], block)) result.output.append(block.data(), count);
  close(ends[0]);
  stopper.reset();
  if (refusal != 0) fail("cannot run {}: {}", words[0], system_message(refusal));
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) fail("cannot wait for {}: {}", words[0], system_message(errno));
  }
  end_if_signalled();
  result.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  return result;
}

TemporaryFolder::TemporaryFolder()
    : path_(std::filesystem::absolute(std::filesystem::temp_directory_path()) / "xinspect-XXXXXX") {
  // The pattern holds signals back until the folder's own name is known.
  const std::string pattern = path_;
  remove_on_signal(pattern);
  const bool is_made = mkdtemp(path_.data()) != nullptr;
  const int cause = errno;
  if (is_made) remove_on_signal(path_);
  forget_on_signal(pattern);
  if (!is_made) fail("cannot make the folder {}: {}", path_, system_message(cause));
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
  forget_on_signal(path_);
}

std::string TemporaryFolder::write(std::string_view name, std::string_view contents) const {
  end_if_signalled();
  std::string path = join_path(path_, name);
  std::FILE* file = std::fopen(path.c_str(), "wb");
  const bool is_written = file != nullptr && std::fwrite(contents.data(), 1, contents.size(), file) == contents.size();
  if (file == nullptr || std::fclose(file) != 0 || !is_written) fail("{}: {}", path, system_message(errno));
  return path;
}

}  // namespace inspect
