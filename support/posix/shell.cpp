#include "support/text.h"

namespace inspect {

std::string shell_quote(std::string_view word) { return posix_quote(word); }

}  // namespace inspect
