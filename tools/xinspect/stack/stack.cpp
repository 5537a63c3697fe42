#include <map>

#include "cli/advice.h"
#include "cli/output.h"
#include "cli/search_flags.h"
#include "cli/subcommand.h"
#include "stack/dump_output.h"
#include "stack/stack_formats.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace xinspect::stack_command {
namespace {

using namespace inspect;

/// One line for each image that has a frame with no name, or no frame with a line.
void report_images(const Stack& stack) {
  struct Lack {
    const Reason* of_name = nullptr;
    const Reason* of_line = nullptr;
    bool has_line = false;
  };
  std::map<size_t, Lack> lacks;
  for (const StackThread& thread : stack.threads) {
    for (const StackFrame& frame : thread.frames) {
      if (!frame.image || stack.images[*frame.image].is_in_dump) continue;
      const Result& result = *frame.result;
      Lack& lack = lacks[*frame.image];
      (result.frames.empty() ? lack.of_name : lack.of_line) = &result.reason;
      lack.has_line |= !result.frames.empty() && !result.frames[0].file.empty();
    }
  }
  for (const auto& [index, lack] : lacks) {
    const StackImage& image = stack.images[index];
    std::string name = image.loaded.path.empty() ? image.name : image.loaded.path;
    if (!image.loaded.identity.empty()) name += " (" + identity_in_words(stack, image) + ")";
    if (lack.of_name != nullptr) {
      report(fmt::format("{}: frames have no name: {}", name, with_advice(*lack.of_name)));
    } else if (!lack.has_line) {
      report(fmt::format("{}: frames have no line: {}", name, with_advice(*lack.of_line)));
    }
  }
}

Stack read_or_advise(const Session& session, const std::string& path, const StackOptions& options) {
  try {
    return session.stack(path, options);
  } catch (const Error& error) {
    if (error.code() != ReasonCode::not_a_binary || !std::string_view(error.what()).starts_with(path + ": ")) throw;
    fail(error.code(), "{}; for a crash report or a log, use `xinspect symbolize --log`", error.what());
  }
}

int run(const Arguments& arguments) {
  constexpr unsigned no_source = ~0U;
  std::vector<std::string> paths;
  std::string thread;
  StackOptions options;
  StackLayout layout;
  SearchFlags search_flags;
  unsigned source_lines = no_source;
  bool json = false;
  bool keeps_mangling = false;
  std::string& sysroot = options.process.sysroot;
  Parser parser("stack", "xinspect stack core ./server --debug-dir symbols");
  parser.usage({"[OPTIONS] DUMP [BINARY...]"});
  parser.operands("DUMP", paths, true, "A core or a minidump, and then any of its binaries or debug files");
  parser.text("--thread", "ID", thread, "Only the thread with this ID");
  parser.text("--sysroot", "DIR", sysroot, "A copy of the crashed machine's files");
  parser.flag("--scan", options.scan, "Where unwinding stops, guess further frames from the stack's contents");
  parser.flag("--expand", layout.expand, "Show every frame of a recursion, and every thread");
  parser.flag("--registers", layout.registers, "Show each thread's registers");
  parser.number("--source", source_lines, 0, 1000, "Show N lines of source on each side");
  parser.flag("--full-paths", layout.full_paths, "Show the folders of source files");
  parser.flag("--no-demangle", keeps_mangling, "Show names as the linker spells them");
  parser.flag("--json", json, "Print one JSON document");
  search_flags.declare(parser);
  if (!parser.parse(arguments)) return status_ok;
  options.thread = thread.starts_with("0x") ? parse_hex(thread) : parse_decimal(thread);
  if (!thread.empty() && !options.thread) fail("--thread takes a thread's ID, not {}", thread);
  if (!sysroot.empty() && !is_folder(sysroot)) fail("--sysroot: {} is not a folder", sysroot);
  options.lookup.names = keeps_mangling ? NameStyle::linkage : NameStyle::full;
  if (source_lines != no_source) options.lookup.source_lines = source_lines;
  options.process.binaries.assign(paths.begin() + 1, paths.end());
  const Session session(
      {.search = search_flags.options(), .reads_pipes = true, .watches_files = false, .may_change_folder = false});

  const auto& stack = keep_until_exit<Stack>(read_or_advise(session, paths[0], options));
  if (stack.why_not_unwound) {
    // What can be read of the dump still says which files to take to a debugger.
    Json item{{"path", stack.path}, {"arch", stack.arch}};
    describe_dump(stack, json ? &item : nullptr);
    if (json) print_json(item);
    throw Error(stack.why_not_unwound);
  }
  if (json) {
    print_stack_as_json(stack);
  } else {
    print_stack(stack, layout);
  }
  for (const std::string& problem : stack.problems) warn(stack.path + ": " + problem);
  report_images(stack);
  for (const std::string& warning : stack.warnings) warn(warning);
  for (const std::string& path : stack.unused_binaries) warn(path + " is none of the dump's images, and is not used");
  return stack.is_complete() ? status_ok : status_problem_found;
}

const Registration registration({"stack", "Say why a process crashed, and name the frames in its core or minidump",
                                 run});

}  // namespace
}  // namespace xinspect::stack_command
