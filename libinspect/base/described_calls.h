// Optimising compilers describe each call that a function makes, so that a debugger can show the functions that left
// the stack by a tail call.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/address.h"

namespace inspect {

struct DescribedCall {
  /// The address after the instruction; or with `is_exact`, its own, which Clang gives for a tail call.
  u64 address = 0;
  bool is_exact = false;
  bool is_tail_call = false;
  /// Empty for a call through a pointer.
  std::string_view target_name;
  /// Set if the debug info has the code of the function that is called.
  std::optional<u64> target;
};

struct FunctionCalls {
  u64 start = 0;
  bool has_every_tail_call = false;
  std::vector<DescribedCall> calls;
};

/// A line source may be one of these too. It may be used from several threads, and throws Error on damage.
class CallSource {
 public:
  /// Those of the function around the address, with the ones in its inlined calls.
  virtual std::optional<FunctionCalls> calls_of(ImageAddress address) const = 0;

 protected:
  ~CallSource() = default;
};

}  // namespace inspect
