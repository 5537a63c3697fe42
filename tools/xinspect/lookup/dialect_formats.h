// Replies as other symbolizers print them, in plain text.
#pragma once

#include "lookup/reply.h"

namespace xinspect {

/// The flags that the three tools have in common, each of which honours those that its original has.
struct Layout {
  bool addresses = false;
  bool functions = true;
  /// One line for each frame.
  bool pretty = false;
  bool base_names = false;
};

/// The numbered lines around the frame's own, as llvm-symbolizer prints them. Empty if the source cannot be read.
std::string source_window(const inspect::Result& result, const inspect::ResultFrame& frame, unsigned height);

struct LlvmLayout : Layout {
  /// `--output-style=GNU`: a discriminator in place of the column, and no empty line after a reply.
  bool gnu = false;
  bool verbose = false;
  /// `--print-source-context-lines`.
  unsigned source_height = 0;
};

std::string_view shown_path(std::string_view path, const Layout& layout);

/// The file address at which one of the reply's frames starts.
std::optional<inspect::u64> start_of(const Reply& reply, const inspect::ResultFrame& frame);

void append_addr2line_as(std::string& out, const Reply& reply, const Layout& layout);
void append_llvm_as(std::string& out, const Reply& reply, const LlvmLayout& layout);

/// llvm-symbolizer's reply to a `FRAME` request for which it knows no local variables.
void append_llvm_no_locals(std::string& out, const Reply& reply, const LlvmLayout& layout);

/// `terminator` follows each frame, and the request if it has none.
void append_atos_as(std::string& out, const Reply& reply, const Layout& layout, std::string_view terminator);

/// `addr2line -fi`.
void append_addr2line(std::string& out, const Reply& reply);

/// llvm-symbolizer's default style.
void append_llvm(std::string& out, const Reply& reply);

/// atos, with one line for each frame.
void append_atos(std::string& out, const Reply& reply);

}  // namespace xinspect
