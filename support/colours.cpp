#include "support/colours.h"

#include <algorithm>

namespace inspect {

size_t control_sequence_length(std::string_view text) {
  if (!text.starts_with("\033[")) return 0;
  const size_t end = text.find_first_not_of("0123456789;:?", 2);
  return end != text.npos && text[end] >= '@' && text[end] <= '~' ? end + 1 : 0;
}

std::string without_colours(std::string_view text) {
  std::string plain;
  for (size_t escape = 0; (escape = text.find('\033')) != text.npos;) {
    const size_t length = control_sequence_length(text.substr(escape));
    plain += text.substr(0, length == 0 ? escape + 1 : escape);
    text.remove_prefix(escape + std::max<size_t>(length, 1));
  }
  return plain.append(text);
}

}  // namespace inspect
