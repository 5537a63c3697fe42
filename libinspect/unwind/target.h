// What the walker asks about the code of a process. Each address is a run-time one.
#pragma once

#include <string>

#include "base/described_calls.h"
#include "inspect/error.h"
#include "unwind/step.h"

namespace inspect::unwind {

class Target {
 public:
  enum class Place {
    /// In an image, and not known to be outside its code.
    image_code,
    /// Executable memory outside every image, as a JIT compiler makes.
    other_code,
    not_code,
  };

  struct Function {
    std::string_view name;
    std::optional<u64> start;
  };

  virtual ~Target() = default;

  virtual const Processor& processor() const = 0;
  virtual const Memory& memory() const = 0;
  virtual bool has_linux_signals() const = 0;

  virtual Place place_of(u64 address) = 0;
  virtual bool is_in_one_image(u64 address, u64 other) = 0;

  /// By the unwind info of the image that the callee is in. Nothing if it has none for that code.
  virtual std::optional<Step> step_by_unwind_info(const Callee& callee) = 0;

  /// Whether code there that has no unwind info is a leaf that leaves the stack alone.
  virtual bool omits_leaves(u64 address) = 0;

  /// From the image's file, or else from the dump. Empty if neither has the bytes.
  virtual Bytes code_from(u64 address) = 0;

  /// This may read debug info.
  virtual Function function_at(u64 address) = 0;

  /// Those of the function around the address.
  virtual std::optional<FunctionCalls> calls_of(u64 address) = 0;
  /// Whether the function that starts at `start` has this name, among others.
  virtual bool has_name(u64 start, std::string_view name) = 0;
  /// Where the only function of that name starts, in the image that has `address`.
  virtual std::optional<u64> function_named(std::string_view name, u64 address) = 0;

  /// Whether the address is in a function that the system enters in place of an instruction that faulted.
  virtual bool dispatches_exception(u64 address) = 0;

  /// Whether the address is in a function with which the system starts a thread. A return address of 0 says so only in
  /// the system's own libraries: elsewhere it may be damage.
  virtual bool starts_thread(u64 address, bool returns_to_zero) = 0;

  /// Why step_by_unwind_info() gave nothing for the address, with the file that would help.
  virtual Reason why_no_unwind_info(u64 address) = 0;

  /// The file that would let code_from() give the bytes at the address.
  virtual std::string file_with_code(u64 address) = 0;
};

}  // namespace inspect::unwind
