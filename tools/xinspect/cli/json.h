#pragma once

#include <nlohmann/json.hpp>

#include "cli/output.h"

namespace xinspect {

using Json = nlohmann::ordered_json;

inline Json json_address(std::uint64_t address) { return fmt::format("{:#x}", address); }

/// Unknown is null.
inline Json json_text_or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }

/// Prints one document, as valid UTF-8 whatever its strings hold.
void print_json(const Json& document);

}  // namespace xinspect
