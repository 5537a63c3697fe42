#pragma once

#include "symbolize/module.h"

namespace xinspect {

/// What the numbers on `symbolize`'s command line or input mean.
struct AddressKind {
  std::optional<inspect::u64> slide;
  bool is_image_offset = false;
  std::string section;
  bool is_data = false;
  /// How much earlier to look: 1 for a return address, which can lie just past the end of its section.
  inspect::u64 step_back = 0;
};

struct Place {
  /// The number to echo.
  inspect::u64 asked = 0;
  /// After the step back.
  inspect::ImageAddress address;
};

/// Hex with or without `0x`. WinDbg's backtick between the halves is allowed.
std::optional<inspect::u64> parse_address(std::string_view text);

/// Reads an address or `symbol+offset`. Throws an Error that can stand as the request's reason.
Place resolve_request(const inspect::Module& module, const AddressKind& kind, std::string_view request);

}  // namespace xinspect
