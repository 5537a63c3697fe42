#include "lookup/dialect_formats.h"

#include "base/path.h"
#include "base/text.h"

namespace xinspect {

using namespace inspect;

namespace {

void append_or_unknown(std::string& out, std::string_view text) { append_printable(out, text.empty() ? "??" : text); }

}  // namespace

void append_addr2line(std::string& out, const Reply& reply) {
  if (reply.answer.frames.empty()) out += "??\n??:0\n";
  for (const Frame& frame : reply.answer.frames) {
    append_or_unknown(out, reply.name(frame));
    out += '\n';
    append_or_unknown(out, frame.file);
    out += ':';
    if (frame.line == 0) {
      out += '?';
    } else {
      append_decimal(out, frame.line);
    }
    if (frame.line != 0 && frame.discriminator != 0) {
      out += " (discriminator ";
      append_decimal(out, frame.discriminator);
      out += ')';
    }
    out += '\n';
  }
}

void append_llvm(std::string& out, const Reply& reply) {
  if (reply.answer.frames.empty()) out += "??\n??:0:0\n";
  for (const Frame& frame : reply.answer.frames) {
    append_or_unknown(out, reply.name(frame));
    out += '\n';
    append_or_unknown(out, frame.file);
    out += fmt::format(":{}:{}\n", frame.line, frame.column);
  }
  out += '\n';
}

void append_atos(std::string& out, const Reply& reply) {
  if (reply.answer.frames.empty()) out += printable(reply.request) + "\n";
  for (const Frame& frame : reply.answer.frames) {
    const std::string place =
        frame.file.empty() ? fmt::format("+ {}", reply.address.value - reply.answer.start.value_or(reply.address).value)
                           : fmt::format("({}:{})", base_name(frame.file), frame.line);
    append_printable(out, fmt::format("{} (in {}) {}", reply.name(frame), base_name(reply.binary.path()), place));
    out += '\n';
  }
}

}  // namespace xinspect
