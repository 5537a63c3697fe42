// The pieces of a result that addresses, logs and stacks all show alike.
#pragma once

#include "inspect/session.h"
#include "support/json_writer.h"

namespace inspect {

/// "file:line:column", less what is unknown.
std::string place_of(const ResultFrame& frame);

/// Numbered lines that are safe for a terminal, or why there are none. `advice` follows that reason.
void append_excerpt(std::string& out, const SourceExcerpt& excerpt, std::string_view indent,
                    std::string_view advice = {});

/// The member `context`, which is null if there are no lines, and those that say how far it can be trusted.
void write_excerpt(JsonWriter& json, const SourceExcerpt& excerpt);

/// The members `frames`, and where they apply `match`, `doubt` and `folded`, of the object that is being written.
void write_frames(JsonWriter& json, const Result& result);

}  // namespace inspect
