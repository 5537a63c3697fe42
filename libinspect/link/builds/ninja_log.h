// `.ninja_log`, which has a hash of the command that last made each output.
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

  bool has(const std::string& output) const { return hashes_.contains(output); }

  /// The log must have `output`.
  bool was_made_by(const std::string& output, std::string_view command) const;

 private:
  u64 (*hash_)(Bytes) = nullptr;
  std::unordered_map<std::string, u64> hashes_;
};

}  // namespace inspect::link
