// `.ninja_deps`, to which Ninja moves each compiler's list of the headers that it read.
#pragma once

#include <map>
#include <vector>

#include "support/bytes.h"

namespace inspect::link {

/// It borrows the file's bytes.
class NinjaDeps {
 public:
  NinjaDeps() = default;
  /// As Ninja does, this keeps what comes before any damage, and ignores a file of an unknown version.
  explicit NinjaDeps(Bytes bytes);

  std::vector<std::string_view> inputs_of(std::string_view output) const;

 private:
  /// By number.
  std::vector<std::string_view> paths_;
  /// By output, the numbers of its inputs.
  std::map<std::string_view, Bytes> inputs_;
};

}  // namespace inspect::link
