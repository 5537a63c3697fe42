// What the model knows that a linker will not take, apart from symbols that are undefined or defined twice.
#pragma once

#include "support/error.h"

namespace inspect::link {

struct Refusal {
  /// The comments say what `subject` is.
  enum class Kind {
    /// A path; or `-lNAME` or `-framework NAME`.
    missing_file,
    missing_library,
    /// An option.
    missing_value,
    foreign_option,
    abbreviated_option,
    /// The option that turns collection on, which this linker does not take with `-r`.
    collected_partial_link,
    rootless_partial_link,
    no_input,
    layout_script,
    no_op_initializer,
    // These are warnings, and the command makes each warning an error.
    /// A symbol.
    repeated_common,
    missing_entry,
    deprecated_symbol,
    /// An object.
    executable_stack,
    /// A folder of `-L` or `-F`.
    missing_folder,
  };

  Kind kind = Kind::no_input;
  std::string subject;
};

/// A refusal that leaves nothing to model.
class RefusedCommand : public Error {
 public:
  RefusedCommand(Refusal refusal, const std::string& text) : Error(text), refusal(std::move(refusal)) {}

  Refusal refusal;
};

[[noreturn]] inline void refuse_missing_value(const std::string& option) {
  throw RefusedCommand({Refusal::Kind::missing_value, option},
                       fmt::format("the linker option {} has no value", option));
}

}  // namespace inspect::link
