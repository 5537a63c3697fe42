#include "link/diagnosis/registration_reports.h"

#include <algorithm>
#include <array>

#include "link/collection/failures.h"
#include "link/collection/registrations.h"
#include "link/diagnosis/fixes.h"
#include "link/diagnosis/member_remedies.h"
#include "link/inputs/atom_names.h"
#include "link/limits.h"
#include "support/error.h"
#include "support/text.h"

namespace inspect::link {
namespace {

struct Wording {
  /// What a registration is called if it has no symbol.
  std::string_view noun;
  std::string_view why;
};

/// In the order of RegistrationKind.
constexpr std::array<Wording, 5> wordings{{
    {"constructor", "no undefined symbol pulls this member from its archive"},
    {"category", "a message send pulls no member from its archive"},
    {"definition", ""},
    {"constructor", "nothing refers to a symbol of this library"},
    {"callback", "nothing refers to _tls_used"},
}};

/// Naming an archive that gives nothing shows that its registrations were wanted. Builds name installed libraries in
/// bulk, so those show nothing of the kind.
bool is_fault(const RegistrationGroup& group) {
  return group.kind == RegistrationKind::tls_callback || (group.is_unused_archive && !group.is_installed);
}

Subject subject_of(const Graph& graph, RegistrationKind kind, const Registration& registration) {
  const Wording& wording = wordings[static_cast<size_t>(kind)];
  Subject subject{
      .name = registration.symbol.empty() ? "a " + std::string(wording.noun) : readable(registration.symbol),
      .file = graph.files[registration.file].name(),
      .is_lost = true,
      .why = std::string(wording.why)};
  if (kind == RegistrationKind::weak_default) {
    const LinkedFile& winner = graph.files[graph.globals[graph.find(registration.symbol)].file];
    subject.why = fmt::format("the weak definition in {} already satisfies every reference", winner.name());
  }
  return subject;
}

class RegistrationFixer {
 public:
  RegistrationFixer(const Invocation& invocation, const FilePaths& compiled, const Collection& original)
      : invocation_(invocation),
        compiled_(compiled),
        original_(original),
        graph_(original.link.graph),
        failure_count_(find_failures(original).size()) {}

  std::vector<Fix> find(const RegistrationGroup& group) {
    fixes_.clear();
    if (group.kind == RegistrationKind::unneeded_library) {
      keep_library(group);
    } else if (group.kind == RegistrationKind::tls_callback) {
      ask_for_tls_directory(group);
    } else {
      extract(group);
    }
    return fixes_;
  }

 private:
  /// Offers the fix if, in the model, the changed link has all of the group and fails no more than before.
  bool offer(const RegistrationGroup& group, const Invocation& changed, const Edits& edits, const Words& flags) {
    const Link link = load_link(changed, compiled_, original_.link.inputs);
    const Collection trial(link, original_.linker, {});
    const auto remains = [&](const RegistrationGroup& other) {
      return other.kind == group.kind && other.path == group.path;
    };
    if (find_failures(trial).size() > failure_count_ ||
        std::ranges::any_of(find_left_out_registrations(trial), remains)) {
      return false;
    }
    fixes_.push_back(make_fix(invocation_.command, edits, flags));
    return true;
  }

  void extract(const RegistrationGroup& group) {
    Invocation changed = invocation_;
    changed.options.loads_objc_members = true;
    if (group.kind == RegistrationKind::objc_category) offer(group, changed, {}, {"-ObjC"});
    if (!try_way(Extracting::whole_archive_appended, group) && !try_way(Extracting::whole_archive_in_place, group)) {
      try_way(Extracting::as_objects, group);
    }
    // This is the more precise, but it has to be kept up to date with each new member, so it comes last.
    try_way(Extracting::by_symbol, group);
  }

  bool try_way(Extracting way, const RegistrationGroup& group) {
    std::vector<WantedMember> members;
    members.reserve(group.registrations.size());
    for (const Registration& registration : group.registrations) members.push_back({registration.file});
    Invocation changed = invocation_;
    const std::optional<Words> flags = take_members(way, original_, members, changed.options);
    return flags &&
           offer(group, changed, flags->empty() ? Edits{extraction_edit(way, original_, members)} : Edits(), *flags);
  }

  void keep_library(const RegistrationGroup& group) {
    Invocation changed = invocation_;
    changed.options.inputs.push_back({.name = group.path});
    const u32 input = graph_.files[group.registrations[0].file].input;
    if (offer(group, changed, {}, {"--push-state", "--no-as-needed", group.path, "--pop-state"}) || input == none)
      return;
    changed = invocation_;
    changed.options.inputs[input].state.is_as_needed = false;
    offer(group, changed, {Edit(Change::put_option_before, group.path, "--no-as-needed")}, {});
  }

  void ask_for_tls_directory(const RegistrationGroup& group) {
    const u32 directory = tls_directory_symbol(graph_);
    if (directory == none) return fixes_.push_back(fix_by(Change::supply_tls_directory));
    Invocation changed = invocation_;
    const std::string& symbol = changed.options.undefined.emplace_back(graph_.globals[directory].name);
    changed.options.required.push_back(symbol);
    offer(group, changed, {}, flags_that_ask_for(original_.linker, symbol));
  }

  const Invocation& invocation_;
  const FilePaths& compiled_;
  const Collection& original_;
  const Graph& graph_;
  const size_t failure_count_;
  std::vector<Fix> fixes_;
};

}  // namespace

std::vector<RegistrationReport> report_registrations(const Invocation& invocation, const FilePaths& compiled,
                                                     const Collection& collection, bool is_strict) {
  std::vector<RegistrationGroup> groups = find_left_out_registrations(collection);
  if (groups.empty()) return {};
  std::ranges::stable_sort(
      groups, {}, [](const RegistrationGroup& group) { return std::pair(!is_fault(group), group.is_installed); });
  RegistrationFixer fixer(invocation, compiled, collection);
  std::vector<RegistrationReport> reports;
  for (const RegistrationGroup& group : groups) {
    RegistrationReport& report = reports.emplace_back(RegistrationReport{.file = group.path,
                                                                         .kind = group.kind,
                                                                         .is_problem = is_strict || is_fault(group),
                                                                         .is_unused_archive = group.is_unused_archive});
    for (const Registration& registration : group.registrations) {
      report.registrations.push_back(subject_of(collection.link.graph, group.kind, registration));
    }
    const bool is_worth_trials = reports.size() <= max_registration_trials && (is_strict || !group.is_installed);
    if (is_worth_trials) report.fixes = fixer.find(group);
  }
  return reports;
}

}  // namespace inspect::link
