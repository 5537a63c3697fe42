// The control sequences with which programs colour what they print.
#pragma once

#include <string>
#include <string_view>

namespace inspect {

/// The length of the terminal control sequence that `text` starts with, or 0.
size_t control_sequence_length(std::string_view text);

std::string without_colours(std::string_view text);

}  // namespace inspect
