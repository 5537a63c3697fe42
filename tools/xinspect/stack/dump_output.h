// What `stack`, `info` and `where-is-dwarf` all say of a dump.
#pragma once

#include "cli/json.h"
#include "inspect/stack.h"

namespace xinspect {

/// "oven (pid 4121): SIGSEGV at 0x0".
std::string crash_line(const inspect::Stack& stack);

/// The same, after the dump's path and kind.
void print_dump_headline(const inspect::Stack& stack);

/// The keys that describe the dump as a whole.
void add_dump_json(const inspect::Stack& stack, Json& item);

Json image_json(const inspect::StackImage& image);

/// An image's package note. Null unless it is an object of plain values.
Json package_of(const inspect::StackImage& image);

/// Such as "build ID 12ab…" or "no identity".
std::string identity_in_words(const inspect::Stack& stack, const inspect::StackImage& image);

/// For `info`: lists the threads and images, as text or in `item`.
void describe_dump(const inspect::Stack& stack, Json* item);

}  // namespace xinspect
