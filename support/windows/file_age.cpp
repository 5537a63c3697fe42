#include "support/file_age.h"

#include <algorithm>

#include "support/windows/system.h"

namespace inspect {

using namespace windows;

namespace {

std::optional<i64> age_of(const EntryStatus& status, i64 date) {
  constexpr i64 second = 1'000'000'000;
  if (!status.is_file && !status.is_folder) return std::nullopt;
  return nanoseconds_now() / second - date / second;
}

}  // namespace

std::optional<i64> seconds_since_written(const std::string& path) {
  const EntryStatus status = status_at(path);
  return age_of(status, status.written);
}

std::optional<i64> seconds_since_read_or_written(const std::string& path) {
  const EntryStatus status = status_at(path);
  return age_of(status, std::max(status.accessed, status.written));
}

void touch_file(const std::string& path) {
  FILETIME now{};
  GetSystemTimeAsFileTime(&now);
  if (const Handle entry = open_entry(path, FILE_WRITE_ATTRIBUTES)) SetFileTime(entry.get(), nullptr, &now, &now);
}

}  // namespace inspect
