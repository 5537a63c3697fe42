#pragma once

#include "link/coalescing/definitions.h"
#include "link/coalescing/references.h"

namespace inspect::coalescing {

/// One object, archive member or linked image of a link.
struct Input {
  BinaryPtr binary;
  /// The position of its file on the command line, which the members of an archive share.
  size_t position = 0;
  Definitions definitions;
  Lazy<References> references;

  bool is_member() const { return !binary->origin().member.empty(); }
  bool is_object() const { return binary->kind() == FileKind::object; }
};

}  // namespace inspect::coalescing
