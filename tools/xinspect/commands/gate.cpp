#include "commands/gate.h"

#include <algorithm>

#include "cli/output.h"
#include "link/script/patterns.h"
#include "locate/candidates.h"
#include "locate/folders.h"
#include "object/bundle.h"
#include "object/open.h"
#include "shipping/output_file.h"
#include "support/text.h"

namespace xinspect {

using namespace inspect;

namespace {

/// Whether the pattern matches some run of whole components. Those of a package's member count too.
bool matches_part_of(std::string_view pattern, std::string path) {
  while (pattern.starts_with("./")) pattern.remove_prefix(2);
  while (pattern.ends_with('/')) pattern.remove_suffix(1);
  if (const size_t member = path.find('('); member != std::string::npos && path.ends_with(')')) {
    path[member] = '/';
    path.pop_back();
  }
  const std::string whole = path + '/';
  for (size_t begin = 0; begin < whole.size(); begin = whole.find('/', begin) + 1) {
    for (size_t end = whole.find('/', begin); end != std::string::npos; end = whole.find('/', end + 1)) {
      if (link::matches_glob(pattern, std::string_view(whole).substr(begin, end - begin))) return true;
    }
  }
  return false;
}

}  // namespace

void Gate::declare(Parser& parser) {
  parser.flag("--strict", is_strict_,
              "Exit 1 unless the debug info is whole, covers the code, and is inside the folders that are named");
  parser.repeated("--exclude", "PATTERN", patterns_,
                  "Leave out these files or folders, such as a third party's (repeatable)");
  parser.number("--min-coverage", least_coverage_, 0, 100,
                "The percentage of functions that must have lines (default: 100)");
  parser.text("--junit", "FILE", junit_path_, "Also write the verdicts as JUnit XML");
}

SearchContext Gate::start(ReportOptions& report, SearchOptions options) {
  operands_ = report.paths;
  if (!patterns_.empty()) report.excludes = [this](const std::string& name) { return excludes(name); };
  report.on_error = [this](const std::string& text) {
    record({text.substr(0, text.find(": ")), JunitCase::Result::error, text});
  };
  if (!junit_path_.empty() && holds_format(junit_path_, is_recognised))
    fail("--junit {}: it is a binary; name the XML file to write", junit_path_);

  const auto is_release_folder = [](const std::string& path) { return is_folder(path) && !is_bundle(path); };
  if (!is_strict_ || std::ranges::none_of(operands_, is_release_folder)) return SearchContext(std::move(options));
  std::ranges::copy_if(operands_, std::back_inserter(options.debug_dirs), is_folder);
  is_confined_ = true;
  options.nt_symbol_path.clear();
  std::erase_if(options.symbol_servers, [](const std::string& server) { return !is_folder(server); });
  std::vector<std::string> places = operands_;
  for (const auto* folders : {&options.debug_dirs, &options.symbol_servers})
    places.insert(places.end(), folders->begin(), folders->end());
  if (!options.debug_file.empty()) places.push_back(options.debug_file);
  return SearchContext(std::move(options)).confined_to(places);
}

bool Gate::excludes(const std::string& path) {
  const std::string name = with_forward_slashes(path);
  // A short pattern must not match a folder above the release, so only one that starts as the path does sees those.
  std::string inside = name;
  for (const std::string& given : operands_) {
    const std::string operand = with_forward_slashes(given);
    if (name.size() > operand.size() && name.starts_with(operand))
      inside = name.substr(operand.find_last_of('/', operand.find_last_not_of('/')) + 1);
  }
  const auto found = std::ranges::find_if(patterns_, [&](const std::string& given) {
    const std::string pattern = with_forward_slashes(given);
    return matches_part_of(pattern, inside) ||
           (pattern.find('/') < pattern.size() - 1 && matches_part_of(pattern, name));
  });
  if (found == patterns_.end()) return false;
  used_patterns_.insert(*found);
  record({name, JunitCase::Result::skipped, "excluded by " + *found});
  return true;
}

void Gate::finish() const {
  const auto excluded = static_cast<u64>(std::ranges::count(cases_, JunitCase::Result::skipped, &JunitCase::result));
  if (excluded != 0) report("excluded " + count_of(excluded, "file"));
  for (const std::string& pattern : patterns_) {
    if (!used_patterns_.contains(pattern)) warn(fmt::format("--exclude {} left out nothing", pattern));
  }
  if (junit_path_.empty()) return;
  shipping::OutputFile file(junit_path_);
  file.append(as_bytes(junit_document("xinspect.where-is-dwarf", cases_)));
  file.publish();
}

}  // namespace xinspect
