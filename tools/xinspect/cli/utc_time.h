#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace xinspect {

struct UtcTime {
  /// As in 2026-01-31.
  std::string date;
  /// As in 23:59:00.
  std::string time;
};

/// Nothing for 0, which files record when the time is unknown, and for a time before 1970 or after 9999.
std::optional<UtcTime> utc_time(std::uint64_t seconds_since_1970);

}  // namespace xinspect
