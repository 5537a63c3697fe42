#include "support/file_age.h"

#include <algorithm>

#include "support/windows/system.h"

namespace inspect {

using namespace windows;

namespace {

/// It does not open the file, which can count as reading it.
std::optional<i64> age_of(const std::string& path, bool counts_reading) {
  constexpr i64 second = 1'000'000'000;
  WIN32_FILE_ATTRIBUTE_DATA dates{};
  if (!GetFileAttributesExW(wide_path(path).c_str(), GetFileExInfoStandard, &dates)) return std::nullopt;
  const i64 written = nanoseconds_from(dates.ftLastWriteTime);
  const i64 used = counts_reading ? std::max(written, nanoseconds_from(dates.ftLastAccessTime)) : written;
  return nanoseconds_now() / second - used / second;
}

}  // namespace

std::optional<i64> seconds_since_written(const std::string& path) { return age_of(path, false); }
std::optional<i64> seconds_since_read_or_written(const std::string& path) { return age_of(path, true); }

void touch_file(const std::string& path) {
  FILETIME now{};
  GetSystemTimeAsFileTime(&now);
  if (const Handle entry = open_entry(path, FILE_WRITE_ATTRIBUTES)) SetFileTime(entry.get(), nullptr, &now, &now);
}

}  // namespace inspect
