#pragma once

#include "inspect/session.h"
#include "support/bytes.h"

namespace xinspect {

/// One result, with all that an output format may show beside it.
struct Reply {
  /// Null if the file could not be opened.
  const inspect::BinaryFile* binary = nullptr;
  /// The request as it was typed.
  std::string_view request;
  /// The number that was asked about; for `symbol+offset`, the file address. Nothing if the request was no address.
  std::optional<inspect::u64> asked;
  const inspect::Result& result;
  bool is_data = false;
};

}  // namespace xinspect
