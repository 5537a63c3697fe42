#include "support/new_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <bit>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <thread>

#include "support/error.h"
#include "support/files.h"
#include "support/stream.h"

namespace inspect {
namespace {

/// Before the user's umask. A web server must be able to read what is published.
constexpr mode_t new_file_mode = 0666;

/// Twice the longest tick of a kernel's clock.
constexpr std::chrono::milliseconds clock_tick{20};

[[noreturn]] void fail_to_write(const std::string& path, int cause) {
  fail(ReasonCode::unreadable_file, "cannot write in {}: {}", path, system_message(cause));
}

void require_folder(const std::string& folder) {
  if (const std::error_code error = make_folders(folder)) fail_to_write(folder, error.value());
}

bool flush_to_disk(int descriptor) {
#ifdef F_FULLFSYNC
  // On macOS fsync() lets the drive write a file's name before its contents. Not every file system has this request.
  if (fcntl(descriptor, F_FULLFSYNC) != -1) return true;
#endif
  return fsync(descriptor) == 0;
}

std::string parent_of(const std::string& path) { return std::filesystem::path(path).parent_path(); }

std::string hidden_path_in(const std::string& folder) {
  static std::atomic<unsigned> count;
  // Machines that share a folder can have the same process IDs, so the time is part of the name.
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  return fmt::format("{}/{}{}-{:x}-{}", folder, NewFile::hidden_prefix, getpid(), now, count++);
}

}  // namespace

NewFile::NewFile(const std::string& folder) : folder_(folder) {
  require_folder(folder);
#ifdef O_TMPFILE
  // Such a file can be given a name only through /proc. NFS cannot make one.
  if (access("/proc/self/fd", X_OK) == 0)
    descriptor_ = open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, new_file_mode);
  readable_path_ = fmt::format("/proc/self/fd/{}", descriptor_);
#endif
  if (descriptor_ >= 0) return;
  readable_path_ = hidden_path_in(folder);
  descriptor_ = open(readable_path_.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, new_file_mode);
  if (descriptor_ < 0) fail_to_write(folder, errno);
  has_hidden_name_ = true;
}

NewFile::~NewFile() {
  if (has_hidden_name_) unlink(readable_path_.c_str());
  close(descriptor_);
}

void NewFile::append(Bytes bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor_, bytes.data(), std::min(bytes.size(), longest_write));
    if (count < 0 && errno != EINTR) fail_to_write(folder_, errno);
    if (count > 0) bytes = bytes.subspan(static_cast<size_t>(count));
  }
}

void NewFile::prepare_to_publish(const std::string& path, Flush flush) {
  if (flush == Flush::yes && !flush_to_disk(descriptor_)) fail_to_write(folder_, errno);
  require_folder(parent_of(path));
}

bool NewFile::link_to(const std::string& path) {
  if (linkat(AT_FDCWD, readable_path_.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0) return true;
  if (errno == EEXIST) return false;
  // FAT and some network shares have no links. There the check for a file of that name is a step of its own.
  if (!has_hidden_name_ || (errno != EPERM && errno != ENOTSUP)) fail_to_write(parent_of(path), errno);
  if (access(path.c_str(), F_OK) == 0) return false;
  if (rename(readable_path_.c_str(), path.c_str()) != 0) fail_to_write(parent_of(path), errno);
  return true;
}

bool NewFile::publish(const std::string& path) {
  prepare_to_publish(path, Flush::yes);
  return link_to(path);
}

void NewFile::publish_over(const std::string& path, Flush flush) {
  prepare_to_publish(path, flush);
  if (!has_hidden_name_) {
    const std::string hidden = hidden_path_in(folder_);
    if (!link_to(hidden)) fail_to_write(folder_, EEXIST);
    readable_path_ = hidden;
    has_hidden_name_ = true;
  }
  if (rename(readable_path_.c_str(), path.c_str()) != 0) fail_to_write(parent_of(path), errno);
}

bool publish_link(const std::string& path, const std::string& target) {
  require_folder(parent_of(path));
  if (symlink(target.c_str(), path.c_str()) == 0) return true;
  if (errno != EEXIST) fail_to_write(parent_of(path), errno);
  return false;
}

FolderLock::FolderLock(const std::string& folder) {
  require_folder(folder);
  descriptor_ = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  while (descriptor_ >= 0 && flock(descriptor_, LOCK_EX) != 0 && errno == EINTR) continue;
}

FolderLock::~FolderLock() {
  if (descriptor_ < 0) return;
  // A child that the host forked meanwhile shares the lock, so closing alone would leave it held.
  flock(descriptor_, LOCK_UN);
  close(descriptor_);
}

u64 change_mark(const std::string& path) {
  using namespace std::chrono;
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return 0;
#ifdef __APPLE__
  const timespec& changed = status.st_ctimespec;
#else
  const timespec& changed = status.st_ctim;
#endif
  // Unlike the date of the contents, the time of the last change cannot be set. It moves in ticks of the kernel's
  // clock, and on some file systems in steps of two seconds.
  const duration<double> step = changed.tv_nsec != 0 ? clock_tick : milliseconds(2000);
  const duration<double> then(static_cast<double>(changed.tv_sec) + static_cast<double>(changed.tv_nsec) / 1e9);
  if (system_clock::now().time_since_epoch() < then + step) return 0;
  u64 mark = 0;
  for (const u64 field : {static_cast<u64>(status.st_ino), static_cast<u64>(status.st_size),
                          static_cast<u64>(changed.tv_sec), static_cast<u64>(changed.tv_nsec)}) {
    mark = (std::rotl(mark, 29) ^ field) * 0x9e3779b97f4a7c15;
  }
  return mark | 1;
}

u64 settled_change_mark(const std::string& path) {
  if (const u64 mark = change_mark(path)) return mark;
  std::this_thread::sleep_for(clock_tick);
  return change_mark(path);
}

}  // namespace inspect
