// A table of unwind info, which gives the rule for one address or lists them all. Addresses are offsets from the
// image's header, so that a source knows nothing of any process.
#pragma once

#include <functional>
#include <memory>

#include "unwind/processor.h"

namespace inspect::unwind {

class RuleSink {
 public:
  /// Functions come in order of address. `add_rules` gives the rules for `code`, in order and from its start. It is not
  /// called if that code has rules already, and an Error that it throws costs only this function.
  virtual void add_function(AddressRange code, const std::function<void()>& add_rules) = 0;
  /// Until the next one, or the function's end. Only a rule that reads the program counter needs `code.end`.
  virtual void add_rule(AddressRange code, const FrameRule& rule) = 0;

  /// These stand alone, and may lie inside one another.
  virtual void add_frame_data(const X86FrameData& data) = 0;

 protected:
  ~RuleSink() = default;
};

/// Both methods throw Error on damage.
class Source {
 public:
  virtual ~Source() = default;

  /// Nothing if the source does not cover the code. `offset` is within a call, unless the thread was interrupted there.
  virtual std::optional<Rule> rule_at(u64 offset, bool is_interrupted) const = 0;

  virtual void list(RuleSink& sink) const = 0;
};

using SourcePtr = std::unique_ptr<Source>;

/// An image's bytes, from an offset above its header to the end of what is stored with them. Empty if there are none.
using ImageBytes = std::function<Bytes(u64 offset)>;

}  // namespace inspect::unwind
