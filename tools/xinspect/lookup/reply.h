#pragma once

#include "demangle/name_cache.h"
#include "object/binary.h"

namespace xinspect {

/// One answer, with all that an output format may show beside it.
struct Reply {
  const inspect::Binary& binary;
  /// The request as it was typed.
  std::string_view request;
  /// The number that was asked about; for `symbol+offset`, the file address. Nothing if the request was no address.
  std::optional<inspect::u64> asked;
  /// Where that is in the image, before any step back from a return address.
  inspect::ImageAddress address;
  const inspect::Answer& answer;
  bool is_data = false;
  /// Null leaves names mangled.
  inspect::NameCache* names = nullptr;

  std::string_view name(const inspect::Frame& frame) const {
    return names != nullptr ? names->readable(frame) : frame.function;
  }
};

}  // namespace xinspect
