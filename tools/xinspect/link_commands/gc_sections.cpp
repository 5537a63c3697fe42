#include <algorithm>

#include "cli/parser.h"
#include "link/builds/build_folder.h"
#include "link/builds/build_log.h"
#include "link_commands/findings.h"
#include "link_commands/link_examiner.h"
#include "support/error.h"

namespace xinspect::gc_sections_command {
namespace {

using namespace inspect;
using namespace inspect::link;

/// Rows of each ranking that the text shows without `--all`.
constexpr size_t brief_ranking = 20;

/// Where the links come from.
struct Source {
  /// The command or, with a build or a log, the target.
  Words operands;
  std::string build;
  std::string log;
  std::string reproduction;
};

Status examine(Examination examination, const Source& source) {
  if (!source.reproduction.empty()) {
    if (!source.operands.empty()) fail("--reproduce holds the command, so give no other");
    return examine_reproduction(examination, source.reproduction);
  }
  if (source.build.empty() && source.log.empty()) {
    if (source.operands.empty()) fail("give the link command after `--`, or use --build, --log or --reproduce");
    return examine_command(examination, step_from_command(source.operands));
  }
  if (source.operands.size() > 1) fail("--build and --log take at most one target, and no command");
  examination.is_from_log = !source.log.empty();
  examination.request.is_of_build = true;
  return examine_build(examination,
                       examination.is_from_log ? read_build_log(source.log) : read_build_folder(source.build),
                       source.operands.empty() ? "" : source.operands[0]);
}

int run(const Arguments& arguments) {
  Examination examination;
  Request& request = examination.request;
  Source source;
  std::string linker;
  bool ranks_sizes = false;
  bool verifies = false;
  bool only_models = false;
  Parser parser("gc-sections", "xinspect gc-sections -- cc -fuse-ld=lld -Wl,--gc-sections main.o apple.o pear.o");
  parser.operands("COMMAND", source.operands, false, "The link command, after --; with --build or --log, a target");
  parser.text("--build", "DIR", source.build, "Take the links of a Ninja, Meson or CMake build folder");
  parser.text("--log", "FILE", source.log, "Take the links in a build log; - is standard input");
  parser.text("--reproduce", "FILE", source.reproduction, "Take the link in a tar file from lld's --reproduce");
  parser.text("--linker", "NAME", linker,
              "Model lld, bfd, gold, mold, ld64, ld64.lld, lld-link or link; also as lld-12");
  parser.repeated("--why", "NAME", request.questions.names,
                  "Explain a symbol, section or member, or a pattern of them");
  parser.flag("--sizes", ranks_sizes, "Rank symbols, members and archives by the bytes that each alone keeps alive");
  parser.flag("--all", request.questions.lists_removed, "List every entry, and every section that is removed");
  parser.flag("--verify", verifies, "Run the real linker even for a log, an archive, or an output that is up to date");
  parser.flag("--no-verify", only_models, "Never run the real linker; the model alone answers");
  parser.flag("--strict", request.is_strict, "Exit 1 for a note about a registration or the image, too");
  parser.flag("--json", examination.json, "Print one JSON document");
  parser.exclusive({"--linker", "--verify"});
  parser.exclusive({"--no-verify", "--verify"});
  parser.exclusive({"--build", "--log", "--reproduce"});
  // The command is passed on as it is: the option parser would give a meaning to some of its words.
  const auto dashes = std::ranges::find(arguments, "--");
  if (!parser.parse({arguments.begin(), dashes})) return status_ok;
  if (dashes != arguments.end()) source.operands.insert(source.operands.end(), dashes + 1, arguments.end());
  if (!linker.empty()) request.linker = linker_named(linker);
  if (verifies || only_models) request.real_link = verifies ? RealLink::always : RealLink::never;
  if (ranks_sizes)
    request.questions.most_ranked = examination.json || request.questions.lists_removed ? SIZE_MAX : brief_ranking;
  if (!examination.json && !request.questions.lists_removed) request.most_kept_entries = brief_rows;
  return examine(std::move(examination), source);
}

const Registration registration({"gc-sections", "Explain a link that fails, or that loses a section", run});

}  // namespace
}  // namespace xinspect::gc_sections_command
