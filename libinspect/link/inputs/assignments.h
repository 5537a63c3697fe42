// Each assignment of a script joins the graph as an input of its own, which defines one symbol and refers to others.
#pragma once

#include "link/inputs/link.h"
#include "link/inputs/resolver.h"

namespace inspect::link {

class ScriptAssignments {
 public:
  ScriptAssignments(Link& link, Resolver& resolver) : link_(link), graph_(link.graph), resolver_(resolver) {}

  /// The plain assignments that have been read since the last call. They count at once.
  void add_new();

  /// PROVIDE waits until it is known what the inputs lack.
  void add_provided();

 private:
  void add(const Assignment& assignment);

  Link& link_;
  Graph& graph_;
  Resolver& resolver_;
  size_t seen_ = 0;
};

}  // namespace inspect::link
