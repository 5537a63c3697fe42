#include "cli/advice.h"
#include "cli/search_flags.h"
#include "commands/report.h"
#include "locate/folders.h"
#include "object/breakpad_binary.h"
#include "object/open.h"
#include "stack/dump_output.h"
#include "stack/stack_formats.h"
#include "support/path.h"
#include "support/text.h"
#include "unwind/processor.h"

namespace xinspect::stack_command {
namespace {

using namespace inspect;

/// One line for each image that has a frame with no name, or no frame with a line.
void report_images(const DumpImages& images, const Stacks& stacks) {
  struct Lack {
    Reason of_name;
    Reason of_line;
    bool has_line = false;
  };
  std::map<const DumpImage*, Lack> lacks;
  for (const auto& [key, site] : stacks.sites()) {
    if (site.image == nullptr) continue;
    Lack& lack = lacks[site.image];
    (site.result.frames.empty() ? lack.of_name : lack.of_line) = site.result.reason;
    lack.has_line |= !site.result.frames.empty() && !site.result.frames[0].file.empty();
  }
  for (const auto& [image, lack] : lacks) {
    const ImageRecord& record = images.record_of(*image);
    std::string name = image->logged.path.empty() ? image->name() : image->logged.path;
    if (image->logged.identity) name += " (" + image->logged.identity.describe() + ")";
    const bool is_vdso = record.module() != nullptr && record.module()->binary().path() == "[vdso]";
    if (lack.of_name && !is_vdso) {
      report(fmt::format("{}: frames have no name: {}", name, with_advice(lack.of_name)));
    } else if (!lack.has_line && !is_vdso) {
      report(fmt::format("{}: frames have no line: {}", name, with_advice(lack.of_line)));
    }
  }
}

/// A file that was named and fits nothing is most likely from another build.
void report_unused(const std::vector<BinaryPtr>& given, const DumpImages& images) {
  std::map<std::string, bool> is_used;
  for (const BinaryPtr& file : given) {
    is_used[file->path()] |= std::ranges::any_of(images.dump().images, [&](const DumpImage& image) {
      const ImageRecord& record = images.record_of(image);
      if (record.module() != nullptr && &record.module()->binary() == file.get()) return true;
      const Identity& identity = image.logged.identity || record.module() == nullptr
                                     ? image.logged.identity
                                     : record.module()->binary().identity();
      return identity ? is_same_build(file->identity(), identity)
                      : record.status() == ImageStatus::unused && base_name(file->path()) == image.name();
    });
  }
  for (const auto& [path, used] : is_used) {
    if (!used) warn(path + " is none of the dump's images, and is not used");
  }
}

/// The crashed thread decides, or with none, every thread that is shown.
Status status_of(const Stacks& stacks) {
  std::span<const ThreadStack> judged = stacks.threads();
  if (judged[0].thread.is_crashed) judged = judged.first(1);
  return std::ranges::all_of(judged, &ThreadStack::is_complete) ? status_ok : status_problem_found;
}

Dump open_dump_or_advise(const std::string& path) {
  try {
    return open_dump(path);
  } catch (const Error& error) {
    if (error.code() != ReasonCode::not_a_binary) throw;
    fail(error.code(), "{}; for a crash report or a log, use `xinspect symbolize --log`", error.what());
  }
}

int run(const Arguments& arguments) {
  std::vector<std::string> paths;
  std::string thread;
  StackOptions options;
  StackLayout layout;
  ProcessOptions files;
  SearchFlags search_flags;
  bool json = false;
  bool keeps_mangling = false;
  Parser parser("stack", "xinspect stack core ./server --debug-dir symbols");
  parser.operands("DUMP", paths, true, "A core or a minidump, and then any of its binaries or debug files");
  parser.text("--thread", "ID", thread, "Only the thread with this ID");
  parser.text("--sysroot", "DIR", files.sysroot, "A copy of the crashed machine's files");
  parser.flag("--scan", options.scan, "Where unwinding stops, guess further frames from the stack's contents");
  parser.flag("--expand", layout.expand, "Show every frame of a recursion, and every thread");
  parser.flag("--full-paths", layout.full_paths, "Show the folders of source files");
  parser.flag("--no-demangle", keeps_mangling, "Show names as the linker spells them");
  parser.flag("--json", json, "Print one JSON document");
  search_flags.declare(parser);
  if (!parser.parse(arguments)) return status_ok;
  options.thread = thread.starts_with("0x") ? parse_hex(thread) : parse_decimal(thread);
  if (!thread.empty() && !options.thread) fail("--thread takes a thread's ID, not {}", thread);
  if (!files.sysroot.empty() && !is_folder(files.sysroot)) fail("--sysroot: {} is not a folder", files.sysroot);
  options.lookup.names = keeps_mangling ? NameStyle::linkage : NameStyle::full;
  files.binaries.assign(paths.begin() + 1, paths.end());
  const auto session = std::make_shared<SessionState>(SessionOptions{
      .search = search_flags.options(), .reads_pipes = true, .watches_files = false, .may_change_folder = false});

  const auto& dump = keep_until_exit<Dump>(open_dump_or_advise(paths[0]));
  auto& images = keep_until_exit<DumpImages>(dump, session, files);
  if (unwind::Processor::of(dump.arch) == nullptr) {
    // What can be read of the dump still says which files to take to a debugger. Stacks then refuses it.
    Json item{{"path", dump.path}, {"arch", dump.arch.name()}};
    describe_dump(dump, json ? &item : nullptr);
    if (json) print_json(item);
  }
  const auto& stacks = keep_until_exit<Stacks>(images, options);
  if (json) {
    print_stacks_as_json(images, stacks);
  } else {
    print_stacks(dump, stacks, layout);
  }
  for (const std::string& problem : dump.problems) warn(dump.path + ": " + problem);
  report_images(images, stacks);
  for (const std::string& warning : images.process().take_warnings()) warn(warning);
  report_unused(images.process().places().named, images);
  return status_of(stacks);
}

const Registration registration({"stack", "Show the named frames of each thread in a core or minidump", run});

}  // namespace
}  // namespace xinspect::stack_command
