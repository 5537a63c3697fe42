#include "support/file_age.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <chrono>

namespace inspect {
namespace {

i64 seconds_since(time_t then) { return std::chrono::system_clock::to_time_t(std::chrono::system_clock::now()) - then; }

}  // namespace

std::optional<i64> seconds_since_written(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return seconds_since(status.st_mtime);
}

std::optional<i64> seconds_since_read_or_written(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return seconds_since(std::max(status.st_atime, status.st_mtime));
}

void touch_file(const std::string& path) { utimensat(AT_FDCWD, path.c_str(), nullptr, 0); }

}  // namespace inspect
