#pragma once

#include "inspect/stack.h"

namespace xinspect {

struct StackLayout {
  bool full_paths = false;
  /// Shows each frame of a recursion, and each of several threads that have one stack.
  bool expand = false;
  bool registers = false;
};

void print_stack(const inspect::Stack& stack, const StackLayout& layout);
void print_stack_as_json(const inspect::Stack& stack);

}  // namespace xinspect
