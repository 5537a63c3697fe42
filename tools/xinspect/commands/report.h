// What the reports share: they cover every slice and member of every file, and one bad file does not stop the rest.
#pragma once

#include <functional>

#include "cli/json.h"
#include "cli/parser.h"
#include "locate/search.h"
#include "object/binary.h"

namespace inspect {
struct Dump;
}

namespace xinspect {

struct ReportOptions {
  std::vector<std::string> paths;
  std::string arch;
  bool json = false;
  /// May be null. It is given each named file, with its slices and members, before the first of them is described.
  std::function<void(const std::string& path, const std::vector<inspect::BinaryPtr>&)> on_file;
  /// May be null. It is asked about each file's path and each member's name, and leaves out those that it accepts.
  std::function<bool(const std::string& name)> excludes;
  /// May be null. It is told of each input that could not be read.
  std::function<void(const std::string& text)> on_error;

  /// Declares FILE…, `--arch` and `--json`.
  void declare(Parser& parser, const char* file_help = "Binaries, archives or bundles");
};

/// Prints the binary's text, or with `--json` adds to `item`, which arrives with `path` and `arch`. Returns its status.
using BinaryReport = std::function<Status(const inspect::BinaryPtr& binary, Json& item)>;

/// As BinaryReport, for a core or a minidump.
using DumpReport = std::function<Status(const inspect::Dump& dump, Json& item)>;

/// How a report treats a folder that is no bundle. With no `describe`, a folder is an error.
struct FolderReport {
  /// For each binary at any depth, and inside each package, that the report covers.
  BinaryReport describe;
  bool (*covers)(const inspect::Binary& binary) = nullptr;
  /// What it covers, in words: "executable or library".
  std::string_view subject;
};

/// Runs `describe` on each binary, prints the JSON document if one was asked for, and returns the worst status.
/// An Error from `describe` is reported with the binary's name; what it had put in `item` stays.
Status run_report(const ReportOptions& options, const BinaryReport& describe, const FolderReport& folders = {},
                  const DumpReport& describe_dump = {});

/// Prints the warnings that the search has gathered since the last call.
void print_warnings(inspect::Search& search);

/// "hello: Mach-O arm64 executable, UUID 4C4C…".
std::string headline(const inspect::Binary& binary);

}  // namespace xinspect
