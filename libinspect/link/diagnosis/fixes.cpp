#include "link/diagnosis/fixes.h"

#include <algorithm>

#include "link/collection/failures.h"
#include "link/diagnosis/edits.h"
#include "link/diagnosis/remedies.h"
#include "support/error.h"
#include "support/text.h"

namespace inspect::link {
namespace {

/// With nothing in the link to bring back there is nothing to try, and the fix lies in what the linker is given.
std::optional<Edit> advice(const Collection& collection, size_t index, const Finding& finding) {
  const Table& table = collection.tables[index];
  if (collection.outcomes[index].is_hidden_from_library) return Edit(Change::pass_bounds);
  if (finding.cause == Cause::other_module) return Edit(Change::gather_in_one_module, finding.library);
  if (table.entries.empty() && !finding.near_name.empty()) {
    return Edit(Change::rename_section_and_retry, finding.near_name, table.name);
  }
  if (finding.cause == Cause::not_c_identifier && !table.entries.empty()) return Edit(Change::name_as_identifier);
  if (finding.cause != Cause::no_such_section) return std::nullopt;
  if (!collection.rules.defines_bounds) return Edit(Change::add_markers, table.name);
  if (!table.entries.empty()) return Edit(Change::load_section);
  if (std::ranges::any_of(table.readers, [&](u32 reader) { return is_rust(collection.link.graph, reader); })) {
    return Edit(Change::name_crate);
  }
  const bool is_elf = collection.link.format() == Format::elf;
  return Edit(Change::check_entries, "", is_elf ? "__attribute__((used, retain))" : "__attribute__((used))");
}

class FixFinder {
 public:
  FixFinder(const Invocation& invocation, const FilePaths& compiled, const Collection& original,
            const std::vector<Finding>& findings)
      : invocation_(invocation),
        compiled_(compiled),
        original_(original),
        findings_(findings),
        failure_count_(find_failures(original).size()),
        fixes_(findings.size()) {
    for (size_t index = 0; index < findings.size(); ++index) {
      if (findings[index].is_problem) troubled_[original.tables[index].name] = index;
    }
  }

  std::vector<std::vector<Fix>> find() {
    try_with({}, original_.link);
    try_extracting(Extracting::by_symbol);
    if (!try_extracting(Extracting::whole_archive_appended) && !try_extracting(Extracting::whole_archive_in_place)) {
      try_extracting(Extracting::as_objects);
    }
    for (const auto& [name, index] : troubled_) {
      const std::optional<Edit> edit =
          fixes_[index].empty() ? advice(original_, index, findings_[index]) : std::nullopt;
      if (edit) fixes_[index].push_back(fix_by(*edit));
    }
    return std::move(fixes_);
  }

 private:
  bool try_extracting(Extracting way) {
    Invocation changed = invocation_;
    const std::optional<Step> step = extract_members(way, original_, changed.options);
    return step && try_with(*step, load_link(changed, compiled_, original_.link.inputs));
  }

  /// Returns whether some table got a fix.
  bool try_with(const Step& extraction, Link link) {
    const size_t offered_before = offered_;
    const Step repairs = repair(original_, findings_, link);
    const Collection base(link, original_.linker);
    offer(base, {&extraction, &repairs});
    for (const Keeping way : all_keepings) {
      // Every pairing of two long lists would bury the two that matter.
      if (way == Keeping::no_op_relocation && !extraction.edits.empty() && base.rules.knows_retain) continue;
      Link changed = link;
      if (const std::optional<Step> keeping = keep_entries(way, base, changed)) {
        offer(Collection(changed, original_.linker), {&extraction, &repairs, &*keeping});
      }
    }
    return offered_ > offered_before;
  }

  void offer(const Collection& trial, const std::vector<const Step*>& steps) {
    if (find_failures(trial).size() > failure_count_) return;
    for (size_t index = 0; index < trial.tables.size(); ++index) {
      const std::string& name = trial.tables[index].name;
      const auto troubled = troubled_.find(name);
      if (troubled == troubled_.end() || trial.tables[index].entries.empty() || !trial.outcomes[index].is_whole())
        continue;
      // Another trial has the same fix without the step that this table does not need.
      const bool needs_extraction = steps[0]->edits.empty() || steps[0]->edits.contains(name);
      if (!needs_extraction || (steps.size() > 2 && !steps[2]->edits.contains(name))) continue;
      Fix fix = fix_of(name, steps);
      if (fix.edits.empty() && fix.flags.empty()) continue;
      fixes_[troubled->second].push_back(std::move(fix));
      ++offered_;
    }
  }

  Fix fix_of(const std::string& table, const std::vector<const Step*>& steps) const {
    Edits edits;
    Words flags;
    for (const Step* step : steps) {
      const auto own = step->edits.find(table);
      if (own == step->edits.end()) continue;
      if (step->flags.empty()) {
        edits.insert(edits.end(), own->second.begin(), own->second.end());
        continue;
      }
      flags.insert(flags.end(), step->flags.begin(), step->flags.end());
    }
    Fix fix = make_fix(invocation_.command, std::move(edits), flags);
    fix.relies_on_retain = steps.back()->retaining.contains(table);
    return fix;
  }

  const Invocation& invocation_;
  const FilePaths& compiled_;
  const Collection& original_;
  const std::vector<Finding>& findings_;
  const size_t failure_count_;
  /// The index of each table that has a problem.
  std::map<std::string, size_t> troubled_;
  std::vector<std::vector<Fix>> fixes_;
  size_t offered_ = 0;
};

}  // namespace

Fix make_fix(const Command& command, Edits edits, const Words& linker_flags) {
  return {std::move(edits), linker_flags.empty() ? Words() : spell_for(command, linker_flags)};
}

std::vector<std::vector<Fix>> find_fixes(const Invocation& invocation, const FilePaths& compiled,
                                         const Collection& collection, const std::vector<Finding>& findings) {
  if (std::ranges::none_of(findings, &Finding::is_problem)) return std::vector<std::vector<Fix>>(findings.size());
  return FixFinder(invocation, compiled, collection, findings).find();
}

}  // namespace inspect::link
