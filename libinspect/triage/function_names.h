// Compilers, optimisation levels and crash reporters spell one function in many ways.
#pragma once

#include <string>
#include <string_view>

namespace inspect {

/// The function's scopes and name alone: no return type, parameters, template arguments, ABI tag, clone's suffix, hash
/// or lambda's number.
std::string plain_function_name(std::string_view name);

}  // namespace inspect
