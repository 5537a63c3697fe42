#include "lookup/dialect_formats.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/path.h"
#include "support/text_appender.h"

namespace xinspect {

using namespace inspect;

namespace {

std::string_view or_unknown(std::string_view text) { return text.empty() ? "??" : text; }

void add_file(TextAppender& out, const ResultFrame& frame, const Layout& layout) {
  out.add_printable(or_unknown(shown_path(frame.file, layout)));
  out.add(":");
}

void add_function(TextAppender& out, const ResultFrame& frame, const Layout& layout) {
  out.add_printable(or_unknown(frame.function));
  layout.pretty ? out.add(" at ") : out.add("\n");
}

void add_discriminator(TextAppender& out, u32 discriminator) {
  if (discriminator == 0) return;
  out.add(" (discriminator ");
  out.add_decimal(discriminator);
  out.add(")");
}

bool is_for_windows(const BinaryFile& binary) {
  return binary.image_format() == Format::pe || binary.image_format() == Format::coff;
}

/// As wide as the target's addresses, and cut to that width.
void append_padded_address(std::string& out, const Reply& reply) {
  const u64 address = reply.asked.value_or(0);
  out += "0x";
  const bool is_64_bit = reply.binary == nullptr || reply.binary->is_64_bit();
  for (int shift = is_64_bit ? 60 : 28; shift >= 0; shift -= 4) {
    out += "0123456789abcdef"[(address >> shift) & 0xf];
  }
}

void append_llvm_address(std::string& out, const Reply& reply, const Layout& layout) {
  if (!layout.addresses || !reply.asked) return;
  append_hex(out, *reply.asked);
  out += layout.pretty ? ": " : "\n";
}

void append_llvm_details(std::string& out, const Reply& reply, const ResultFrame& frame, const LlvmLayout& layout) {
  const auto append_path = [&](std::string_view label, std::string_view path) {
    out += label;
    append_printable(out, or_unknown(shown_path(path, layout)));
    out += '\n';
  };
  const auto append_number = [&](std::string_view label, u32 number) {
    out += label;
    append_decimal(out, number);
    out += '\n';
  };
  append_path("  Filename: ", frame.file);
  if (frame.declaration.line != 0) {
    append_path("  Function start filename: ", frame.declaration.file);
    append_number("  Function start line: ", frame.declaration.line);
  }
  if (const auto start = layout.gnu ? std::nullopt : start_of(reply, frame)) {
    out += "  Function start address: ";
    append_hex(out, *start);
    out += '\n';
  }
  append_number("  Line: ", frame.line);
  append_number("  Column: ", frame.column);
  if (frame.discriminator != 0) append_number("  Discriminator: ", frame.discriminator);
  if (frame.is_approximate) out += "  Approximate: true\n";
}

void add_llvm_frame(TextAppender& out, const Reply& reply, const ResultFrame& frame, const LlvmLayout& layout) {
  if (layout.functions) add_function(out, frame, layout);
  if (layout.verbose) return append_llvm_details(out.flush(), reply, frame, layout);
  add_file(out, frame, layout);
  out.add_decimal(frame.line);
  if (!layout.gnu) {
    out.add(":");
    out.add_decimal(frame.column);
  }
  if (frame.is_approximate) out.add(" (approximate)");
  if (layout.gnu) add_discriminator(out, frame.discriminator);
  out.add("\n");
  if (layout.source_height != 0) out.add(source_window(reply.result, frame, layout.source_height));
}

void append_llvm_variable(std::string& out, const Reply& reply) {
  const ResultFrame variable = reply.result.frames.empty() ? ResultFrame() : reply.result.frames.back();
  out += fmt::format("{}\n{} {}\n{}:{}\n", printable(or_unknown(variable.function)),
                     reply.result.start.value_or(FileAddress()).value, reply.result.size,
                     printable(or_unknown(variable.file)), variable.file.empty() ? "?" : std::to_string(variable.line));
}

void append_atos_frame(std::string& out, const Reply& reply, const ResultFrame& frame, const Layout& layout) {
  append_printable(out, frame.function.empty() ? reply.request : frame.function);
  out += " (in ";
  append_printable(out, base_name(reply.binary->path()));
  out += ')';
  if (!frame.file.empty() && !reply.is_data) {
    out += " (";
    append_printable(out, or_unknown(shown_path(frame.file, layout)));
    out += ':';
    append_decimal(out, frame.line);
    out += ')';
  } else if (const std::optional<u64> offset = reply.result.offset()) {
    out += " + ";
    append_decimal(out, *offset);
  }
}

}  // namespace

std::string source_window(const Result& result, const ResultFrame& frame, unsigned height) {
  const SourceExcerpt* source = result.source_of(frame);
  if (source == nullptr) return {};
  const u64 first = frame.line > height / 2 ? frame.line - height / 2 : 1;
  const u64 last = first + height - 1;
  // A digit too narrow at a power of ten, as in the original.
  const auto width = last > 1 ? std::to_string(last - 1).size() : 0;
  const SourceExcerpt& excerpt = *source;
  std::string window;
  for (u64 number = first; number <= last && number - excerpt.first_line < excerpt.lines.size(); ++number) {
    window += fmt::format("{:>{}} {}: ", number, width, number == frame.line ? '>' : ' ');
    // Tabs are the one control character that belongs in source text.
    std::string_view line = excerpt.lines[number - excerpt.first_line];
    for (size_t tab = 0; (tab = line.find('\t')) != std::string_view::npos; line.remove_prefix(tab + 1)) {
      window += printable(line.substr(0, tab)) + '\t';
    }
    window += printable(line) + '\n';
  }
  return window;
}

std::string_view shown_path(std::string_view path, const Layout& layout) {
  return layout.base_names ? base_name(path) : path;
}

std::optional<u64> start_of(const Reply& reply, const ResultFrame& frame) {
  if (reply.result.frames.empty()) return std::nullopt;
  const bool is_outermost = &frame == &reply.result.frames.back();
  const std::optional<FileAddress> start = is_outermost ? reply.result.start : frame.declaration.entry;
  return start ? std::optional(start->value) : std::nullopt;
}

void append_addr2line_as(std::string& out, const Reply& reply, const Layout& layout) {
  if (layout.addresses) {
    append_padded_address(out, reply);
    out += layout.pretty ? ": " : "\n";
  }
  const std::vector<ResultFrame>& frames = reply.result.frames;
  // Clients know the end of a reply by "??:0", so a frame with no line must say "??:?".
  if (frames.empty()) out += !layout.functions ? "??:0\n" : layout.pretty ? "?? ??:0\n" : "??\n??:0\n";
  TextAppender text(out);
  for (const ResultFrame& frame : frames) {
    if (layout.pretty && &frame != frames.data()) text.add(" (inlined by) ");
    if (layout.functions) add_function(text, frame, layout);
    add_file(text, frame, layout);
    if (frame.line == 0) {
      text.add("?");
    } else {
      text.add_decimal(frame.line);
      // GNU repeats the address's own discriminator for each caller, and knows none in Windows' files.
      const u32 discriminator = frames.front().discriminator;
      if (discriminator != 0 && !is_for_windows(*reply.binary)) add_discriminator(text, discriminator);
    }
    text.add("\n");
  }
  text.flush();
}

void append_llvm_as(std::string& out, const Reply& reply, const LlvmLayout& layout) {
  append_llvm_address(out, reply, layout);
  const std::vector<ResultFrame>& frames = reply.result.frames;
  TextAppender text(out);
  if (reply.is_data) {
    append_llvm_variable(out, reply);
  } else if (frames.empty()) {
    add_llvm_frame(text, reply, {}, layout);
  } else {
    for (const ResultFrame& frame : frames) {
      if (layout.pretty && layout.functions && &frame != frames.data()) text.add(" (inlined by) ");
      add_llvm_frame(text, reply, frame, layout);
    }
  }
  if (!layout.gnu) text.add("\n");
  text.flush();
}

void append_llvm_no_locals(std::string& out, const Reply& reply, const LlvmLayout& layout) {
  append_llvm_address(out, reply, layout);
  out += layout.gnu ? "??\n" : "??\n\n";
}

void append_atos_as(std::string& out, const Reply& reply, const Layout& layout, std::string_view terminator) {
  if (reply.result.frames.empty()) {
    append_printable(out, reply.request);
    out += terminator;
  }
  for (const ResultFrame& frame : reply.result.frames) {
    append_atos_frame(out, reply, frame, layout);
    out += terminator;
  }
}

void append_addr2line(std::string& out, const Reply& reply) { append_addr2line_as(out, reply, {}); }

void append_llvm(std::string& out, const Reply& reply) { append_llvm_as(out, reply, {}); }

void append_atos(std::string& out, const Reply& reply) { append_atos_as(out, reply, {.base_names = true}, "\n"); }

}  // namespace xinspect
