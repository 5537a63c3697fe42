// `embed` and `export`, which write a file's debug info in a form that travels.
#include <algorithm>

#include "cli/advice.h"
#include "cli/output.h"
#include "cli/search_flags.h"
#include "commands/report.h"
#include "debug_report/summary.h"
#include "object/open.h"
#include "shipping/macho_outputs.h"
#include "shipping/output_file.h"
#include "shipping/symbol_file.h"
#include "support/parallel.h"
#include "support/text.h"

namespace xinspect::shipping_commands {
namespace {

using namespace inspect;
using namespace inspect::shipping;

using Modules = std::vector<std::unique_ptr<Module>>;

struct Options {
  std::vector<std::string> inputs;
  std::string output;
  std::string arch;
  GatherOptions gather{.threads = available_threads()};
  SearchFlags search;

  void declare(Parser& parser, const char* input_help, const char* output_help) {
    parser.operands("FILE", inputs, true, input_help);
    parser.text("-o,--output", "OUT", output, output_help);
    parser.text("--arch", "NAME", arch, "Only this slice of a universal file");
    parser.flag("--allow-partial", gather.allow_partial, "Write it even if part of the debug info is lost");
    parser.text("--dsymutil", "PROGRAM", gather.dsymutil, "The dsymutil that gathers a debug map's DWARF");
    search.declare(parser);
  }

  const std::string& input() const {
    if (inputs.size() != 1) fail("name one FILE; {} were given", inputs.size());
    return inputs[0];
  }

  /// An index keeps only what lookups need, so the debug info itself is read.
  SearchContext context() const {
    SearchOptions options = search.options();
    options.use_indexes = false;
    return SearchContext(std::move(options));
  }
};

Modules open_slices(const Options& options) {
  const Contents contents = open_all(options.input(), {.arch = Arch(options.arch)});
  if (!contents.problems.empty()) fail("{}", contents.problems.front());
  if (contents.is_archive || contents.is_package || contents.binaries.empty())
    fail("{}: this takes one linked image, and not an archive or a package", options.input());
  const SearchContext context = options.context();
  Modules modules;
  for (const BinaryPtr& binary : contents.binaries) modules.push_back(std::make_unique<Module>(binary, context));
  return modules;
}

/// For debug info of which only a part is lost.
[[noreturn]] void fail_as_partial(const Reason& reason, std::string_view remedy) {
  fail("{}; nothing was written: {}, or pass --allow-partial", reason.text, remedy);
}

std::string describe_origin(const WholeDwarf& dwarf) {
  switch (dwarf.origin) {
    case DwarfOrigin::image: return "the file itself";
    case DwarfOrigin::dsym: return dwarf.file->name();
    default: return count_of(dwarf.object_count, "object file");
  }
}

int write_slices(const Options& options, decltype(embed_dwarf)& write) {
  if (options.output.empty()) fail("name the output with -o");
  const Modules modules = open_slices(options);
  std::vector<SliceResult> results;
  try {
    results = write(modules, options.gather, options.output);
  } catch (const Error& error) {
    for (const auto& module : modules) print_warnings(module->search());
    const bool could_be_partial = !options.gather.allow_partial;
    if (could_be_partial && error.code() == ReasonCode::not_covered)
      fail_as_partial(error.reason(), "make the dSYM again where the objects are");
    if (could_be_partial && error.code() == ReasonCode::object_missing)
      fail_as_partial(error.reason(), "say where the objects are with --debug-dir");
    fail("{}", with_advice(error.reason()));
  }
  for (size_t index = 0; index < results.size(); ++index) {
    const SliceResult& result = results[index];
    const std::string name = fmt::format("{} ({})", options.output, modules[index]->binary().arch().name());
    print_warnings(modules[index]->search());
    for (const std::string& remark : result.dwarf.remarks) report("dsymutil: " + remark);
    if (!result.dwarf.coverage.uncovered.empty()) warn(fmt::format("{}: {}", name, describe(result.dwarf.coverage)));
    print("{}: {} of DWARF from {}{}", name, count_of(result.dwarf_size, "byte"), describe_origin(result.dwarf),
          result.signature == SignatureFate::made_again ? "; signed again, ad hoc" : "");
  }
  if (std::ranges::count(results, SignatureFate::removed, &SliceResult::signature) != 0) {
    warn(
        fmt::format("the signature could not be made again and was removed; sign the copy with `codesign --sign "
                    "IDENTITY {}`, and with the original's entitlements",
                    shell_quote(options.output)));
  }
  return status_ok;
}

int export_symbol_file(const Options& options, std::string name) {
  const Module& module =
      keep_until_exit<Module>(open_one(options.input(), {.arch = Arch(options.arch)}), options.context());
  const unsigned threads = options.gather.threads;
  unpack_dwarf(module, threads);
  const DebugReport found = make_debug_report(module, threads);
  const auto fall_short = [&](const std::string& text) {
    const Reason reason{ReasonCode::not_covered, fmt::format("{}: {}", module.binary().name(), text)};
    if (!options.gather.allow_partial) fail_as_partial(reason, "see `xinspect where-is-dwarf`");
    warn(reason.text);
  };
  // A stripped system library still has public symbols and unwind info, which are worth a file.
  if (found.has_lost_files()) {
    const std::string summary = summary_of(found);
    fall_short(summary.substr(0, summary.size() - 1));
  }

  // A dSYM that lacks an object looks whole.
  if (found.dwarf && found.dwarf->kind == HomeKind::dsym) {
    const Coverage coverage = measure_coverage(module, SourceKind::none, threads);
    if (!coverage.uncovered.empty()) warn(fmt::format("{}: {}", module.binary().name(), describe(coverage)));
  }

  std::optional<OutputFile> file;
  if (!options.output.empty() && options.output != "-") file.emplace(options.output).protect_inputs(module.search());
  if (name.empty()) name = symbol_file_name(module.binary());
  const SymbolFileSummary summary = with_context(module.binary().name(), [&] {
    return write_symbol_file(module, name, threads,
                             [&](Bytes text) { file ? file->append(text) : write_raw(as_text(text)); });
  });
  print_warnings(module.search());
  if (!summary.damage.empty()) fall_short("part of the debug info is damaged: " + summary.damage);
  if (summary.lines == 0)
    warn(fmt::format("{}: the symbol file has no lines; see `xinspect where-is-dwarf`", module.binary().name()));
  if (summary.stack_records == 0) {
    warn(fmt::format(
        "{}: the symbol file has no STACK records{}", module.binary().name(),
        has_code(module.binary()) ? "" : "; export the binary, which has the unwind info, and not its debug file"));
  }
  if (file) {
    file->publish();
    print("{}: {} {}, with {}, {}, {}, {} and {}", options.output, name, summary.id,
          count_of(summary.functions, "function"), count_of(summary.lines, "line"),
          count_of(summary.inlined_calls, "inlined call"), count_of(summary.public_symbols, "public symbol"),
          count_of(summary.stack_records, "STACK record"));
  }
  return summary.lines != 0 ? status_ok : status_problem_found;
}

int run_embed(const Arguments& arguments) {
  Options options;
  Parser parser("embed", "xinspect embed ./app -o dist/app");
  parser.usage({"[OPTIONS] FILE -o OUT"});
  options.declare(parser, "A Mach-O executable, library or bundle", "The copy to write");
  return parser.parse(arguments) ? write_slices(options, embed_dwarf) : status_ok;
}

int run_export(const Arguments& arguments) {
  Options options;
  std::string format;
  std::string name;
  Parser parser("export", "xinspect export --format sym ./server -o server.sym");
  parser.usage({"--format dsym|sym [OPTIONS] FILE [-o OUT]"});
  parser.choice("--format", {"dsym", "sym"}, format, "A dSYM bundle, or a Breakpad symbol file");
  options.declare(parser, "A binary; for sym, also a debug file or a PDB",
                  "The file or bundle to write; a symbol file goes to standard output without it");
  parser.text("--module-name", "NAME", name,
              "For sym: the name in the MODULE record, if the image ships under another");
  parser.number("-j,--threads", options.gather.threads, 1, 1024, "Threads to use (default: every processor)");
  if (!parser.parse(arguments)) return status_ok;
  if (format.empty()) fail("choose --format dsym or --format sym");
  if (format == "dsym" && !name.empty()) fail("--module-name is for --format sym");
  return format == "dsym" ? write_slices(options, export_dsym) : export_symbol_file(options, name);
}

const Registration embed_registration({"embed", "Copy a Mach-O binary with its DWARF inside it", run_embed});
const Registration export_registration({"export", "Write a binary's debug info as a dSYM or a Breakpad symbol file",
                                        run_export});

}  // namespace
}  // namespace xinspect::shipping_commands
