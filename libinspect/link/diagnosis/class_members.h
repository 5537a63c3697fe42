// Debug info describes a class only beside its virtual table, so where that is missing the source is read instead.
#pragma once

#include <string_view>
#include <vector>

namespace inspect::link {

/// A member function that its class declares and does not define: it is not inline, pure, defaulted or deleted.
struct DeclaredFunction {
  /// A view of the source. A destructor's has no `~`. For Qt's macro it is `Q_OBJECT`.
  std::string_view name;
  bool is_destructor = false;
  /// Otherwise it is virtual only if a base class has it so.
  bool is_marked_virtual = false;
};

struct ClassMembers {
  /// Those that may be virtual, in their order.
  std::vector<DeclaredFunction> functions;
  /// The preprocessor may have left some of them out.
  bool is_conditional = false;
};

/// Each definition in C++ source of a class with that unqualified name. Macros are not expanded.
std::vector<ClassMembers> find_class_members(std::string_view source, std::string_view name);

}  // namespace inspect::link
