#include "base/error.h"

#include <system_error>

namespace inspect {

void throw_error(fmt::string_view format, fmt::format_args arguments) { throw Error(fmt::vformat(format, arguments)); }

std::string system_message(int code) { return std::generic_category().message(code); }

}  // namespace inspect
