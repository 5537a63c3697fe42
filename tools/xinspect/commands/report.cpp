#include "commands/report.h"

#include "cli/advice.h"
#include "dumps/dump.h"
#include "locate/folders.h"
#include "object/bundle.h"
#include "object/open.h"
#include "support/text.h"

namespace xinspect {

using namespace inspect;

namespace {

class Reporter {
 public:
  explicit Reporter(const ReportOptions& options) : options_(options) {}

  void add_file(const std::string& path, const BinaryReport& describe) {
    Contents contents;
    try {
      contents = open_all(path, {.arch = Arch(options_.arch)});
    } catch (const Error& error) {
      complain(with_advice(error.reason()));
    }
    if (options_.on_file) options_.on_file(path, contents.binaries);
    for (const BinaryPtr& binary : contents.binaries) {
      if (!is_excluded(binary->name())) add_binary(binary, describe);
    }
    for (const std::string& member : contents.skipped) warn(member);
    for (const std::string& problem : contents.problems) complain(problem);
    if (contents.is_package && contents.binaries.empty() && contents.problems.empty())
      complain(fmt::format("{}: holds no binary among its {}", path, count_of(contents.other_members, "file")));
  }

  void add_dump(const std::string& path, const DumpReport& describe) {
    try {
      const Dump dump = open_dump(path);
      Json& item = items_.emplace_back(Json{{"path", path}, {"arch", dump.arch.name()}});
      status_ = std::max(status_, with_context(path, [&] { return describe(dump, item); }));
      for (const std::string& problem : dump.problems) complain(path + ": " + problem);
    } catch (const Error& error) {
      complain(with_advice(error.reason()));
    }
  }

  void add_folder(const std::string& folder, const FolderReport& rules) {
    Problems problems;
    const FolderListing files = binary_files_under(folder, problems);
    Counts counts{.other_files = files.others};
    for (const std::string& path : files.paths) {
      if (!is_excluded(path)) add_listed_file(path, rules, counts);
    }
    // These come last, where a long list cannot hide them.
    problems.insert(problems.end(), counts.damage.begin(), counts.damage.end());
    for (const std::string& problem : problems) complain(problem);

    if (counts.covered == 0 && problems.empty()) {
      // A folder of debug files may be named beside the programs that they belong to.
      const std::string complaint = fmt::format("{}: holds no {}", folder, rules.subject);
      counts.other_kinds != 0 ? complaints_if_empty_.push_back(complaint) : complain(complaint);
    }
    std::vector<std::string> skipped;
    if (counts.other_files > 0) skipped.push_back(count_of(counts.other_files, "file") + " with no code");
    if (counts.other_kinds > 0) skipped.push_back(count_of(counts.other_kinds, "object or debug file"));
    if (counts.other_archs > 0) skipped.push_back(count_of(counts.other_archs, "file") + " of another architecture");
    if (!skipped.empty()) report(fmt::format("{}: skipped {}", folder, join(skipped, ", ")));
    skipped_ = skipped_.value_or(0) + counts.other_files + counts.other_kinds + counts.other_archs;
  }

  bool is_excluded(const std::string& name) {
    const bool is = options_.excludes && options_.excludes(name);
    has_excluded_ |= is;
    return is;
  }

  Status finish() {
    if (items_.empty()) {
      for (const std::string& complaint : complaints_if_empty_) complain(complaint);
      if (has_excluded_ && errors_.empty()) complain("every file was excluded");
    }
    Json document{{"files", std::move(items_)}, {"errors", std::move(errors_)}};
    if (skipped_) document["skipped"] = *skipped_;
    if (options_.json) print_json(document);
    return status_;
  }

 private:
  /// What became of a folder's files, and of the members of its packages.
  struct Counts {
    u64 covered = 0;
    u64 other_files = 0;
    u64 other_kinds = 0;
    u64 other_archs = 0;
    Problems damage;
  };

  void complain(const std::string& text) {
    report(text);
    errors_.push_back(text);
    if (options_.on_error) options_.on_error(text);
    status_ = status_failed;
  }

  void add_binary(const BinaryPtr& binary, const BinaryReport& describe) {
    Json& item = items_.emplace_back(Json{{"path", binary->name()}, {"arch", binary->arch().name()}});
    if (!binary->origin().member.empty()) item["member"] = binary->origin().member;
    try {
      status_ = std::max(status_, describe(binary, item));
    } catch (const Error& error) {
      complain(binary->name() + ": " + with_advice(error.reason()));
    }
    for (const std::string& problem : binary->problems()) complain(binary->name() + ": " + problem);
  }

  void add_listed_file(const std::string& path, const FolderReport& rules, Counts& counts) {
    Contents contents;
    try {
      contents = open_all(path, {.arch = Arch(options_.arch), .origin = PathOrigin::recorded});
    } catch (const Error& error) {
      if (error.code() == ReasonCode::no_such_part) {
        ++counts.other_archs;
      } else {
        contents.problems.emplace_back(error.what());
      }
    }
    counts.other_files += contents.other_members;
    for (const BinaryPtr& binary : contents.binaries) {
      if (is_excluded(binary->name())) continue;
      // What a damaged file is cannot be trusted, so it is never skipped for its kind.
      if (const std::string damage = damage_in(*binary); !damage.empty()) {
        contents.problems.push_back(binary->name() + ": " + damage);
      } else if (!rules.covers(*binary)) {
        ++counts.other_kinds;
      } else {
        ++counts.covered;
        add_binary(binary, rules.describe);
      }
    }
    counts.damage.insert(counts.damage.end(), contents.problems.begin(), contents.problems.end());
  }

  /// A section that runs past the end is how a cut-off download shows.
  static std::string damage_in(const Binary& binary) {
    Problems problems = binary.problems();
    attempt(problems, [&] {
      for (const Section& section : binary.sections()) binary.contents(section);
    });
    return problems.empty() ? "" : problems.front();
  }

  const ReportOptions& options_;
  Status status_ = status_ok;
  Json items_ = Json::array();
  Json errors_ = Json::array();
  /// Set once a folder has been read.
  std::optional<u64> skipped_;
  std::vector<std::string> complaints_if_empty_;
  bool has_excluded_ = false;
};

}  // namespace

void ReportOptions::declare(Parser& parser, const char* file_help) {
  parser.operands("FILE", paths, true, file_help);
  parser.text("--arch", "NAME", arch, "Only this slice of a universal file");
  parser.flag("--json", json, "Print one JSON document");
}

Status run_report(const ReportOptions& options, const BinaryReport& describe, const FolderReport& folders,
                  const DumpReport& describe_dump) {
  Reporter reporter(options);
  for (const std::string& path : options.paths) {
    if (!is_folder(path) && reporter.is_excluded(path)) continue;
    if (folders.describe && is_folder(path) && !is_bundle(path)) {
      reporter.add_folder(path, folders);
    } else if (describe_dump && is_dump_file(path)) {
      reporter.add_dump(path, describe_dump);
    } else {
      reporter.add_file(path, describe);
    }
  }
  return reporter.finish();
}

void print_warnings(Search& search) {
  for (const std::string& warning : search.take_warnings()) warn(warning);
}

std::string headline(const Binary& binary) {
  return fmt::format("{}: {}{}", binary.name(), binary.describe(),
                     binary.identity() ? ", " + binary.identity().describe() : "");
}

}  // namespace xinspect
