#include "link/diagnosis/diagnosis.h"

#include <algorithm>
#include <array>

#include "link/command/driver_options.h"
#include "link/command/driver_trial.h"
#include "link/diagnosis/coverage.h"
#include "link/diagnosis/failure_causes.h"
#include "link/diagnosis/failure_fixes.h"
#include "link/diagnosis/file_names.h"
#include "link/diagnosis/gcc_lto_entries.h"
#include "link/diagnosis/known_symbols.h"
#include "link/diagnosis/linker_messages.h"
#include "link/diagnosis/measurement.h"
#include "link/diagnosis/output_places.h"
#include "link/diagnosis/registration_reports.h"
#include "link/diagnosis/table_reports.h"
#include "link/image/checks.h"
#include "object/open.h"
#include "support/parallel.h"

namespace inspect::link {
namespace {

/// With no objects to read, a symbol's name is all that can narrow down its cause.
void explain_by_names(std::vector<Failure>& failures, std::optional<Format> format) {
  for (Failure& failure : failures) {
    if (failure.cause == FailureCause::undefined) explain_by_name(failure, format.value_or(format_of(failure.dialect)));
  }
}

class Diagnoser {
 public:
  explicit Diagnoser(const Request& request) : request_(request) {}

  Diagnosis run() {
    try {
      plan();
      load_and_link();
    } catch (const RefusedCommand& refused) {
      if (!is_certain(refused.refusal)) throw;
      diagnosis_.verdict = {false, Witness::model};
      diagnosis_.failures = {failure_for(refused.refusal)};
      add_failure_fixes({}, diagnosis_.failures);
      return std::move(diagnosis_);
    }
    if (collection_ && typed_ && result_ != nullptr && has_bitcode()) try_dropped_options_with_lto(*typed_);
    if (collection_ && result_ != nullptr && has_bitcode() && !result_->compiled.empty()) {
      compiled_ = result_->compiled;
      load();
    }
    decide();
    if (collection_) {
      explain_link();
    } else {
      explain_by_names(diagnosis_.failures, invocation_.options.format);
      add_failure_fixes({&invocation_, nullptr, real_ ? &*real_ : nullptr}, diagnosis_.failures);
    }
    check_places_of_outputs();
    return std::move(diagnosis_);
  }

 private:
  void plan() {
    Command command = read_command(request_.command);
    command.is_foreign = request_.is_foreign;
    command.is_of_build = request_.is_of_build;
    output_ = output_named_in(command.words);
    if (command.is_driver && !command.is_foreign && !request_.linker) try_dropped_options(typed_.emplace(command));
    if (compiles_sources(command)) {
      if (request_.progress) request_.progress(Stage::compiling);
      sources_ = compile_sources(command, objects_.emplace());
    }
    invocation_ = plan_invocation(std::move(command), request_.linker);
    diagnosis_.linker = invocation_.linker;
    if (request_.real_link != RealLink::never) diagnosis_.absent_linker = invocation_.absent_linker;
    if (request_.real_link == RealLink::always && !invocation_.is_linker_installed) {
      fail(ReasonCode::unsupported, "the command's linker is not installed here, so it cannot be run");
    }
    if (request_.real_link != RealLink::never && !request_.is_foreign && invocation_.is_linker_installed) {
      real_.emplace(invocation_, output_.empty() ? "a.out" : output_, sources_, request_.progress);
    }
  }

  /// The files of a log's link may only be on another machine. GNU ld and gold have folders of their own built in,
  /// which the model knows only from GNU ld's default script.
  bool is_certain(const Refusal& refusal) const {
    if (request_.is_foreign || request_.logged_failure) return false;
    const Linker& linker = invocation_.linker;
    const bool has_unknown_folders = invocation_.options.searches_default_paths && invocation_.default_script.empty() &&
                                     (linker.id() == "bfd" || linker.id() == "gold");
    return refusal.kind != Refusal::Kind::missing_library || !has_unknown_folders;
  }

  void load_and_link() {
    if (request_.real_link != RealLink::always && !request_.linker && !request_.current_output.empty()) {
      load_for_output();
    } else if (real_) {
      load_beside_link();
    } else {
      load();
    }
  }

  void load() {
    collection_.reset();
    link_ = std::make_shared<Link>(load_link(invocation_, compiled_, link_ ? link_->inputs : nullptr));
    name_temporary_files(*link_, sources_, compiled_);
    collection_.emplace(*link_, invocation_.linker);
  }

  /// Inputs that the model cannot read do not stop the linker from giving its verdict.
  void load_beside_link() {
    if (invocation_.linker.family == Family::lld_link || invocation_.linker.family == Family::lld_mingw) {
      attempt(diagnosis_.gaps, [&] { load(); });
      return link_after_load();
    }
    parallel_for(2, 2, [&](size_t task, unsigned) {
      if (task == 0) result_ = &real_->run();
      if (task == 1) attempt(diagnosis_.gaps, [&] { load(); });
    });
  }

  void load_for_output() {
    if (real_) attempt(diagnosis_.gaps, [&] { load(); });
    if (!real_) load();
    if (!(collection_ && trusts_output()) && real_) link_after_load();
  }

  void link_after_load() {
    if (collection_ && link_->format() == Format::coff && link_->has_llvm_bitcode && link_->options.unknown.empty()) {
      std::set<std::string> paths;
      for (const LinkedFile& file : link_->graph.files) {
        if (file.object->kind == ObjectKind::llvm_bitcode) paths.insert(file.storage->path());
      }
      if (invocation_.linker.id().starts_with("lld")) real_->link_copies_of_bitcode(std::move(paths));
    }
    result_ = &real_->run();
  }

  bool has_bitcode() const { return link_->has_llvm_bitcode || link_->has_gcc_bitcode; }

  /// A build file need not list every script and library, so the output is also held to the inputs that were read.
  bool trusts_output() {
    const i64 written = FileStamp::of(request_.current_output).modified_nanoseconds;
    const auto is_newer = [&](const LinkedFile& file) {
      return file.storage && file.storage->stamp().modified_nanoseconds > written &&
             !sources_.contains(file.storage->path());
    };
    const auto is_newer_script = [&](const Input& input) {
      return input.kind == Input::Kind::script && FileStamp::of(input.name).modified_nanoseconds > written;
    };
    if (has_bitcode() || std::ranges::any_of(link_->graph.files, is_newer) ||
        std::ranges::any_of(link_->options.inputs, is_newer_script) || !foresee_failures(*collection_).empty()) {
      return false;
    }
    // A linker that was killed leaves an output that is new and cannot be read.
    if (!ignoring_damage([&] { image_ = open_one(request_.current_output); })) return false;
    diagnosis_.verdict = {true, Witness::output};
    return true;
  }

  void decide() {
    const bool is_modelled = collection_ && link_->gaps.empty();
    std::vector<Failure> foreseen = is_modelled ? foresee_failures(*collection_) : std::vector<Failure>();
    if (is_modelled) diagnosis_.model_links = foreseen.empty();
    if (result_ != nullptr) {
      diagnosis_.verdict = {result_->links, Witness::linker};
      diagnosis_.failures = result_->failures;
      image_ = result_->image;
    } else if (request_.logged_failure) {
      diagnosis_.verdict = {false, Witness::log};
      diagnosis_.failures = read_linker_messages(*request_.logged_failure);
      add_what_the_log_leaves_out(std::move(foreseen));
      return;
    } else if (diagnosis_.verdict.by != Witness::output) {
      diagnosis_.verdict = {diagnosis_.model_links, Witness::model};
      diagnosis_.failures = std::move(foreseen);
      return;
    }
    if (diagnosis_.verdict.links == true) diagnosis_.overruled = std::move(foreseen);
  }

  /// A log may show that the link failed, and have lost the linker's own words.
  void add_what_the_log_leaves_out(std::vector<Failure> foreseen) {
    std::vector<Failure>& failures = diagnosis_.failures;
    const bool is_vague = std::ranges::count(failures, FailureCause::other, &Failure::cause) == std::ssize(failures);
    if (is_vague && !foreseen.empty()) {
      for (Failure& failure : foreseen) failure.message = failures.empty() ? "" : failures[0].message;
      failures = std::move(foreseen);
    }
    if (failures.empty()) failures.emplace_back();
  }

  void explain_link() {
    const Collection& collection = *collection_;
    AtomNames names(link_->graph);
    diagnosis_.collects = link_->options.collects;
    diagnosis_.gaps = link_->gaps;
    diagnosis_.link = link_;
    diagnosis_.needs_real_link = result_ == nullptr && has_bitcode();
    std::vector<size_t> reported;
    const auto find_problems = [&] {
      explain_failures(collection, names, diagnosis_.failures);
      if (link_->gaps.empty()) {
        diagnosis_.registrations = report_registrations(invocation_, compiled_, collection, request_.is_strict);
        describe_coverage(collection, names, diagnosis_);
      }
      Narrator narrator(collection, names);
      reported = report_tables(invocation_, compiled_, collection, narrator, request_.most_kept_entries, diagnosis_);
    };
    const auto answer_questions = [&] {
      Narrator narrator(collection, names);
      if (link_->gaps.empty()) diagnosis_.explanation = explain(request_.questions, collection, narrator);
    };
    // Both only read the collection, and on a large link they take about as long as each other.
    parallel_for(2, available_threads(),
                 [&](size_t task, unsigned /*worker*/) { task == 0 ? find_problems() : answer_questions(); });

    add_failure_fixes({&invocation_, link_.get(), result_ != nullptr ? &*real_ : nullptr}, diagnosis_.failures);
    if (real_) measure_tables(reported);
    for (Failure& failure : diagnosis_.failures) {
      const auto table = std::ranges::find(diagnosis_.tables, failure.other_symbol, &TableReport::name);
      if (failure.cause == FailureCause::table_bounds && table != diagnosis_.tables.end()) failure.fixes = table->fixes;
    }
    if (diagnosis_.verdict.links == true && link_->gaps.empty()) check_output(names);
  }

  void measure_tables(const std::vector<size_t>& reported) {
    const bool links = diagnosis_.verdict.links == true;
    const bool fails_only_on_tables = std::ranges::all_of(
        diagnosis_.failures, [](const Failure& failure) { return failure.cause == FailureCause::table_bounds; });
    for (size_t index = 0; index < reported.size(); ++index) {
      TableReport& report = diagnosis_.tables[index];
      if (links) {
        measure_table(image_.get(), *collection_, reported[index], report);
      } else {
        report.links = false;
        report.kept_bytes = 0;
        report.measurement = Measurement::link_fails;
      }
      if (!fails_only_on_tables || report.cause == Cause::unknown) continue;
      try_table_fixes(*real_, *collection_, reported[index], report);
      find_entries_in_gcc_bitcode(*real_, invocation_, *collection_, reported[index], report);
    }
  }

  void check_output(AtomNames& names) {
    Narrator narrator(*collection_, names);
    const auto link_with = [&](const Trial& trial) {
      const RealLinker::Result* result = real_ ? real_->try_with(trial) : nullptr;
      return result != nullptr ? result->image : nullptr;
    };
    diagnosis_.image_findings = check_image({invocation_, *collection_, compiled_, narrator, image_.get(), link_with});
    for (ImageFinding& finding : diagnosis_.image_findings) finding.is_problem |= request_.is_strict;
    for (RegistrationReport& report : diagnosis_.registrations) {
      // A sound link has many notes, and each trial takes as long as the link.
      const bool is_worth_trials = report.is_problem || request_.real_link == RealLink::always;
      if (real_ && is_worth_trials) try_registration_fixes(*real_, image_.get(), *link_, report);
    }
  }

  /// The real link writes to a temporary folder, so it cannot show these.
  void check_places_of_outputs() {
    if (request_.is_foreign || request_.linker || diagnosis_.verdict.by == Witness::output) return;
    std::vector<Failure> failures = find_unwritable_outputs(output_, invocation_, link_.get());
    if (failures.empty()) return;
    add_failure_fixes({}, failures);
    diagnosis_.links_with_another_output = diagnosis_.verdict.links == true;
    diagnosis_.verdict.links = diagnosis_.model_links = false;
    std::ranges::move(failures, back_inserter(diagnosis_.failures));
  }

  const Request& request_;
  /// As the command names it.
  std::string output_;
  /// The command as it was typed, if it is a driver's and the options that are taken off it are to be tried.
  std::optional<Command> typed_;
  std::optional<TemporaryFolder> objects_;
  SourceNames sources_;
  Invocation invocation_;
  std::optional<RealLinker> real_;
  /// Null unless the real linker has linked as the command says.
  const RealLinker::Result* result_ = nullptr;
  FilePaths compiled_;
  std::shared_ptr<Link> link_;
  std::optional<Collection> collection_;
  BinaryPtr image_;
  Diagnosis diagnosis_;
};

}  // namespace

std::string_view name_of(Cause cause) {
  constexpr std::array<std::string_view, 10> names{"none",
                                                   "collected",
                                                   "partially-collected",
                                                   "no-such-section",
                                                   "not-c-identifier",
                                                   "archive-member-not-extracted",
                                                   "discarded-by-script",
                                                   "renamed-by-script",
                                                   "other-module",
                                                   "unknown"};
  return names[static_cast<size_t>(cause)];
}

Diagnosis diagnose(const Request& request) { return Diagnoser(request).run(); }

Diagnosis diagnose_messages(const Lines& lines) {
  Diagnosis diagnosis{.verdict = {false, Witness::log}, .failures = read_linker_messages(lines)};
  if (diagnosis.failures.empty()) diagnosis.failures.emplace_back();
  explain_by_names(diagnosis.failures, std::nullopt);
  add_failure_fixes({}, diagnosis.failures);
  return diagnosis;
}

}  // namespace inspect::link
