#include "cli/utc_time.h"

#include <fmt/format.h>

#include <chrono>

namespace xinspect {

std::optional<UtcTime> utc_time(std::uint64_t seconds_since_1970) {
  using namespace std::chrono;
  constexpr std::uint64_t year_10000 = 253402300800;
  if (seconds_since_1970 == 0 || seconds_since_1970 >= year_10000) return std::nullopt;
  const sys_seconds moment{seconds(seconds_since_1970)};
  const sys_days midnight = floor<days>(moment);
  const year_month_day date(midnight);
  const hh_mm_ss time(moment - midnight);
  return UtcTime{
      fmt::format("{}-{:02}-{:02}", int{date.year()}, unsigned{date.month()}, unsigned{date.day()}),
      fmt::format("{:02}:{:02}:{:02}", time.hours().count(), time.minutes().count(), time.seconds().count())};
}

}  // namespace xinspect
