// What `where-is-dwarf` needs to decide on a release: which files count, and a record of the verdicts for CI.
#pragma once

#include <set>

#include "commands/junit.h"
#include "commands/report.h"

namespace xinspect {

class Gate {
 public:
  void declare(Parser& parser);

  /// Gives `report` the exclusions, and returns the search for its files. The gate must outlive the report.
  inspect::SearchContext start(ReportOptions& report, inspect::SearchOptions options);

  bool is_strict() const { return is_strict_; }
  /// Whether only what is inside the named folders counts, so that no server may be asked.
  bool is_confined() const { return is_confined_; }
  double least_coverage() const { return least_coverage_; }

  void record(JunitCase verdict) { cases_.push_back(std::move(verdict)); }

  /// Tells what was excluded, and writes the JUnit file.
  void finish() const;

 private:
  bool excludes(const std::string& path);

  bool is_strict_ = false;
  bool is_confined_ = false;
  unsigned least_coverage_ = 100;
  std::vector<std::string> patterns_;
  std::set<std::string> used_patterns_;
  std::vector<std::string> operands_;
  std::string junit_path_;
  std::vector<JunitCase> cases_;
};

}  // namespace xinspect
