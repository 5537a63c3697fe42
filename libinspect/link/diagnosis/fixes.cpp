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
std::string advice(const Collection& collection, size_t index, const Finding& finding) {
  const Table& table = collection.tables[index];
  if (collection.outcomes[index].is_hidden_from_library) {
    return "read the bounds in this module, and pass their values to the library";
  }
  const bool is_elf = collection.link.format() == Format::elf;
  if (finding.cause == Cause::other_module) {
    return fmt::format(
        "bounds enclose one module's entries only: link the objects of {} into this one, or have that "
        "library walk its own table",
        finding.library);
  }
  if (table.entries.empty() && !finding.near_name.empty()) {
    return fmt::format("rename the section {} to {}, and run this again: the name is not all that is wrong",
                       finding.near_name, table.name);
  }
  if (finding.cause == Cause::not_c_identifier && !table.entries.empty()) {
    return "give the section, and its bounds, a name that is a C identifier";
  }
  if (finding.cause != Cause::no_such_section) return "";
  if (!collection.rules.defines_bounds) {
    return fmt::format(
        "this linker makes no bounds: put a variable in each of {0}$a and {0}$z, and the entries in {0}$m", table.name);
  }
  if (!table.entries.empty()) return "give the section the \"a\" flag: mold makes no bounds for one that is not loaded";
  if (std::ranges::any_of(table.readers, [&](u32 reader) { return is_rust(collection.link.graph, reader); })) {
    return "mark each entry #[used], and name its crate, as in `use the_crate as _;`: rustc links no crate that the "
           "program does not name";
  }
  return fmt::format(
      "check that the entries' objects are on the command, and mark each entry __attribute__(({})): "
      "without `used`, the compiler drops what nothing refers to",
      is_elf ? "used, retain" : "used");
}

class FixFinder {
 public:
  FixFinder(const Invocation& invocation, const Words& compiled, const Collection& original,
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
      std::string text = fixes_[index].empty() ? advice(original_, index, findings_[index]) : "";
      if (!text.empty()) fixes_[index].push_back({std::move(text)});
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
      if (way == Keeping::no_op_relocation && !extraction.texts.empty() && base.rules.knows_retain) continue;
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
      const bool needs_extraction = steps[0]->texts.empty() || steps[0]->texts.contains(name);
      if (!needs_extraction || (steps.size() > 2 && !steps[2]->texts.contains(name))) continue;
      Fix fix = in_words(name, steps);
      if (fix.text.empty()) continue;
      fixes_[troubled->second].push_back(std::move(fix));
      ++offered_;
    }
  }

  Fix in_words(const std::string& table, const std::vector<const Step*>& steps) const {
    Words changes;
    Words flags;
    for (const Step* step : steps) {
      const auto text = step->texts.find(table);
      if (text == step->texts.end()) continue;
      if (step->flags.empty()) {
        changes.push_back(text->second);
        continue;
      }
      flags.insert(flags.end(), step->flags.begin(), step->flags.end());
    }
    Fix fix = make_fix(invocation_.command, changes, flags);
    fix.relies_on_retain = steps.back()->retaining.contains(table);
    return fix;
  }

  const Invocation& invocation_;
  const Words& compiled_;
  const Collection& original_;
  const std::vector<Finding>& findings_;
  const size_t failure_count_;
  /// The index of each table that has a problem.
  std::map<std::string, size_t> troubled_;
  std::vector<std::vector<Fix>> fixes_;
  size_t offered_ = 0;
};

}  // namespace

Fix make_fix(const Command& command, Words changes, const Words& linker_flags) {
  const bool is_only_flags = changes.empty();
  const Words flags = linker_flags.empty() ? Words() : spell_for(command, linker_flags);
  if (!flags.empty()) changes.emplace_back("link with");
  for (const std::string& word : flags) changes.back() += " " + shell_quote(word);
  return {join(changes, ", and "), is_only_flags ? flags : Words()};
}

std::vector<std::vector<Fix>> find_fixes(const Invocation& invocation, const Words& compiled,
                                         const Collection& collection, const std::vector<Finding>& findings) {
  if (std::ranges::none_of(findings, &Finding::is_problem)) return std::vector<std::vector<Fix>>(findings.size());
  return FixFinder(invocation, compiled, collection, findings).find();
}

}  // namespace inspect::link
