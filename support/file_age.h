// The ages by which a cache decides what to check again, and what to let go.
#pragma once

#include <optional>
#include <string>

#include "support/bytes.h"

namespace inspect {

/// In seconds. Nothing if the file or folder is not there. A date in the future gives a negative age.
std::optional<i64> seconds_since_written(const std::string& path);
std::optional<i64> seconds_since_read_or_written(const std::string& path);

/// Gives a file or folder the present time as its date, if that is allowed.
void touch_file(const std::string& path);

}  // namespace inspect
