// What `xinspect size` has worked out, and its three renderings.
#pragma once

#include "size/budget.h"
#include "size/rows.h"

namespace xinspect::size_command {

/// What is known of one build as a whole.
struct Summary {
  std::string name;
  /// "ELF arm executable", or "linker map".
  std::string description;
  /// A map does not say how large the file is, and its flash and RAM are inferred.
  bool is_map = false;
  inspect::size::Totals totals;
};

/// An archive member, and why the linker took it.
struct Member {
  std::string name;
  inspect::size::Sizes sizes;
  /// The first step names what needs this member, and each later one what needs the member before it.
  std::vector<inspect::link::LinkerMap::Extraction> chain;
};

struct SizeReport {
  Summary now;
  std::optional<Summary> base;
  inspect::size::Grouping grouping = inspect::size::Grouping::section;
  bool is_ranked_by_file = false;
  std::vector<inspect::size::Row> rows;
  /// In the order of their rows by object.
  std::vector<Member> members;
  std::vector<inspect::size::BudgetCheck> budgets;
  /// What the reader should know in order not to misread the rows.
  std::vector<std::string> notes;
  inspect::Problems errors;
};

/// `limit` is the number of rows, or 0 for all.
void print_size_text(const SizeReport& report, unsigned limit);
void print_size_json(const SizeReport& report);

/// A whole page. `leaves` are rows with one name for each level of the treemap.
std::string size_page(const SizeReport& report, const std::vector<inspect::size::Row>& leaves);

}  // namespace xinspect::size_command
