// `.ninja_log`, which has a hash of the command that last made each output, and a date.
#pragma once

#include <string>
#include <unordered_map>

#include "support/bytes.h"

namespace inspect::link {

class NinjaLog {
 public:
  NinjaLog() = default;
  /// As Ninja does, this passes over a damaged line, and ignores a file of an unknown version.
  explicit NinjaLog(std::string_view text);

  bool has(const std::string& output) const { return runs_.contains(output); }

  /// The log must have `output` for these two. The date is in nanoseconds since 1970: the output reflects its inputs
  /// up to then, even if its command left it untouched.
  i64 date_of(const std::string& output) const { return runs_.at(output).date; }
  bool was_made_by(const std::string& output, std::string_view command) const;

 private:
  struct Run {
    u64 hash = 0;
    i64 date = 0;
  };

  u64 (*hash_)(Bytes) = nullptr;
  std::unordered_map<std::string, Run> runs_;
};

}  // namespace inspect::link
