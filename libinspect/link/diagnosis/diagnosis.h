// What `gc-sections` reports about a link.
#pragma once

#include "link/collection/outcome.h"
#include "link/collection/registrations.h"
#include "link/command/linker.h"
#include "link/diagnosis/failure.h"
#include "link/explanation/explanation.h"
#include "link/image/finding.h"
#include "link/text_lists.h"
#include "support/bytes.h"

namespace inspect::link {

enum class Cause {
  none,
  collected,
  partially_collected,
  no_such_section,
  not_c_identifier,
  archive_member_not_extracted,
  discarded_by_script,
  renamed_by_script,
  other_module,
  unknown,
};

/// As JSON spells it.
std::string_view name_of(Cause cause);

/// A section or Mach-O atom, and what becomes of it.
struct Subject {
  /// Its symbols, or its section's name if it has none.
  std::string name;
  std::string file;
  std::string section;
  u64 size = 0;
  bool is_kept = false;
  /// It goes, and was not meant to.
  bool is_lost = false;
  std::string why;
};

/// What another linker would do with a table.
struct PeerOutcome {
  Linker linker;
  bool rejects_script = false;
  Outcome outcome;
};

/// What the real link showed of a table.
enum class Measurement { none, link_fails, no_symbols, measured };

struct TableReport {
  std::string name;
  TableKind kind = TableKind::section_bounds;
  Cause cause = Cause::none;
  /// Every cause that applies, `cause` first.
  std::vector<Cause> causes;
  bool is_problem = false;
  /// These two are unknown when the cause is, unless the real linker ran.
  std::optional<bool> links;
  std::optional<u64> kept_bytes;
  /// What the model makes of the table.
  Outcome outcome;
  /// A shared library that has the section, or exports its bounds.
  std::string library;
  /// Here `why` is the chain from a root.
  std::vector<Subject> readers;
  std::vector<Subject> entries;
  /// The entries that stay and are left out of `entries`.
  size_t unlisted_count = 0;
  std::vector<Note> notes;
  std::vector<Fix> fixes;
  std::vector<FailedFix> failed_fixes;
  /// What the other linkers would do.
  std::vector<PeerOutcome> others;
  Measurement measurement = Measurement::none;
  /// The image is not as `outcome` has it, so that only `kept_bytes` holds.
  bool is_overruled = false;
};

/// The registrations of one kind that the link leaves out of one archive or library.
struct RegistrationReport {
  std::string file;
  RegistrationKind kind = RegistrationKind::constructor;
  /// Otherwise it is a note.
  bool is_problem = false;
  /// The link takes nothing at all from the archive.
  bool is_unused_archive = false;
  std::vector<Subject> registrations;
  std::vector<Fix> fixes;
};

/// When the real linker runs. It never does for a linker that is only modelled.
enum class RealLink {
  never,
  /// Unless it is not installed, or the output is up to date.
  if_needed,
  always,
};

/// What takes time, apart from the model.
enum class Stage { compiling, linking, trying_fix };
using ProgressListener = std::function<void(Stage)>;

struct Request {
  Words command;
  std::optional<Linker> linker;
  /// The command is a stranger's, as Command::is_foreign has it.
  bool is_foreign = false;
  RealLink real_link = RealLink::if_needed;
  /// It is a step of a build, which may make its outputs' folders first.
  bool is_of_build = false;
  /// The output, if its build holds it to be up to date.
  std::string current_output;
  /// What a log has after the command, if it shows that the link failed.
  std::optional<Lines> logged_failure;
  ProgressListener progress;
  /// A note about a registration that is left out of the link counts as a problem.
  bool is_strict = false;
  /// How many of the entries that stay to list for each table. Naming one means reading all its object's symbols.
  size_t most_kept_entries = SIZE_MAX;
  Questions questions;
};

struct Diagnosis {
  /// Nothing if there is only a log's messages to go by.
  std::optional<Linker> linker;
  LinkVerdict verdict;
  /// At least one if the link fails.
  std::vector<Failure> failures;
  /// Its only failures are that it cannot write where the command says.
  bool links_with_another_output = false;
  /// The command's linker, if it would have been run but cannot be started here.
  std::string absent_linker;
  /// What the model alone makes of the link, if it can tell; and the failures that it expected of one that succeeds.
  std::optional<bool> model_links;
  std::vector<Failure> overruled;
  bool collects = false;
  /// What the model could not read. If there is anything here, every cause is unknown.
  Gaps gaps;
  /// Some inputs are bitcode, so only a run of the real linker can close the gaps.
  bool needs_real_link = false;
  /// Those that no input refers to, such as `.init_array`, are here only if something is wrong with them.
  std::vector<TableReport> tables;
  std::vector<RegistrationReport> registrations;
  std::vector<ImageFinding> image_findings;
  /// What was looked for and what was found, and what could not be looked at.
  Sentences checked;
  Sentences unchecked;
  Explanation explanation;
  /// What `explanation` points into. Null if the inputs could not be read.
  std::shared_ptr<const Link> link;
};

/// Throws an Error if the command cannot be read, or if an input cannot and the real linker is not there to say so.
Diagnosis diagnose(const Request& request);

/// For a failed link of which only the messages are at hand.
Diagnosis diagnose_messages(const Lines& lines);

}  // namespace inspect::link
