#include "link_commands/link_examiner.h"

#include <algorithm>
#include <set>
#include <utility>

#include "cli/advice.h"
#include "link/builds/reproduction.h"
#include "link/builds/substitutions.h"
#include "link_commands/explanation_output.h"
#include "link_commands/findings.h"
#include "link_commands/link_progress.h"
#include "link_commands/step_folder.h"
#include "support/error.h"
#include "support/page_buffer.h"
#include "support/text.h"

namespace xinspect::gc_sections_command {
namespace {

using namespace inspect;
using namespace inspect::link;
using State = LinkStep::State;

/// A command that the user did not write is `foreign`.
Diagnosis diagnose_step(Request request, const LinkStep& logged, bool is_foreign) {
  grow_heap_in_large_steps();
  const LinkStep step = with_substitutions(logged);
  const StepFolder folder(step);
  const bool verifies = request.real_link == RealLink::always;
  if (const std::string option = is_foreign && verifies ? option_that_runs_code(step) : ""; !option.empty()) {
    fail("--verify does not link this, since {} would run other code; if you trust the command, give it after --",
         option);
  }
  LinkProgress progress;
  request.command = step.command();
  request.is_foreign = is_foreign && !verifies;
  request.current_output = step.current_output;
  if (step.state == State::failed) request.logged_failure = step.messages;
  request.progress = [&](Stage stage) { progress.enter(stage); };
  return diagnose(request);
}

/// Shows each link's results as they come, and gathers the JSON and the status.
class Examiner {
 public:
  explicit Examiner(const Examination& examination) : examination_(examination) {}

  /// Returns the link's JSON.
  Json show(const Diagnosis& diagnosis) {
    status_ = std::max(status_, status_of(diagnosis));
    for (const std::string& name : questions_.names) {
      if (std::ranges::count(diagnosis.explanation.unanswered, name) == 0) answered_.insert(name);
    }
    has_diagnosis_ = true;
    if (examination_.json) {
      Json document = findings_json(diagnosis);
      add_explanation(diagnosis, questions_, document);
      return document;
    }
    print_findings(diagnosis, questions_.lists_removed, !questions_.names.empty() || questions_.most_ranked != 0);
    print_explanation(diagnosis, questions_);
    return {};
  }

  /// One link of a build. An error is reported, and does not stop the others.
  Json examine(const LinkStep& step) {
    announce(step);
    Json item = Json::object();
    std::string error;
    ReasonCode code = ReasonCode::not_understood;
    try {
      if (step.state == State::waiting) fail("it cannot be linked yet: {}", step.evidence);
      const Diagnosis diagnosis = diagnose_step(examination_.request, step, examination_.is_from_log);
      if (Json shown = show(diagnosis); examination_.json) item = std::move(shown);
      has_failure_ |= status_of(diagnosis) != status_ok;
    } catch (const Error& caught) {
      error = with_advice(caught.reason());
      code = caught.reason().code;
      has_failure_ = true;
    }
    if (!error.empty() && step.state == State::failed) {
      if (Json shown = show(diagnose_messages(step.messages)); examination_.json) item = std::move(shown);
      report(fmt::format("{}: explained from the log alone: {}", step.name, error));
    } else if (!error.empty()) {
      report(step.name + ": " + error);
      status_ = status_failed;
    }
    if (error.empty() && !step.changed_source.empty()) {
      error =
          fmt::format("{} has changed, so this is the link of old objects; run the build first", step.changed_source);
      code = ReasonCode::other_build;
      report(step.name + ": " + error);
      withhold_all_clear();
    }
    item["target"] = step.name;
    item["folder"] = step.folder.empty() ? "." : step.folder;
    item["command"] = step.command();
    item["evidence"] = json_text_or_null(step.evidence);
    item["changed_source"] = json_text_or_null(step.changed_source);
    item["error"] = json_text_or_null(error);
    item["reason_code"] = json_text_or_null(error.empty() ? "" : name_of(code));
    return item;
  }

  /// Whether some link so far has a fault, or could not be examined.
  bool has_failure() const { return has_failure_; }

  /// The links that were examined do not speak for the whole build.
  void withhold_all_clear() { is_incomplete_ = true; }

  Status finish(const Json& document) {
    if (examination_.json) print_json(document);
    for (const std::string& name : questions_.names) {
      if (answered_.contains(name) || !has_diagnosis_) continue;
      report("--why: no input has a symbol, section or member " + name);
      status_ = status_failed;
    }
    return status_ == status_ok && is_incomplete_ ? status_failed : status_;
  }

 private:
  void announce(const LinkStep& step) {
    const bool shows_command = examination_.is_from_log && !step.words.empty();
    if (examination_.json) {
      if (shows_command) report("examining: " + step.command_line());
      return;
    }
    if (std::exchange(has_announced_, true)) print("");
    const std::string_view lead = step.state == State::failed ? " failed" : "";
    print(Tone::strong, "== {}{}{}{}", step.name, lead, step.evidence.empty() ? "" : ": ", step.evidence);
    if (shows_command) print(Tone::faint, "$ {}", step.command_line());
    flush_output();
  }

  const Examination& examination_;
  const Questions& questions_ = examination_.request.questions;
  Status status_ = status_ok;
  std::set<std::string> answered_;
  bool has_diagnosis_ = false;
  bool has_failure_ = false;
  bool has_announced_ = false;
  bool is_incomplete_ = false;
};

void report_left_out(const Names& names, std::string_view why) {
  constexpr size_t most_named = 8;
  if (names.empty()) return;
  const std::string rest = names.size() > most_named ? fmt::format(" and {} more", names.size() - most_named) : "";
  report(fmt::format("{} not examined, {}: {}{}", count_of(names.size(), "link"), why,
                     join(std::span(names).first(std::min(names.size(), most_named)), ", "), rest));
}

}  // namespace

Status examine_command(const Examination& examination, const LinkStep& step) {
  Examiner examiner(examination);
  return examiner.finish(examiner.show(keep_until_exit<Diagnosis>(diagnose_step(examination.request, step, false))));
}

Status examine_reproduction(const Examination& examination, const std::string& path) {
  // The unpacked files are removed before anything is printed, since a closed pipe ends the program at once.
  const Diagnosis diagnosis = [&] {
    const Reproduction reproduction(path);
    Request request = examination.request;
    if (!request.linker && request.real_link != RealLink::always) request.linker = reproduction.linker();
    return with_context(path, [&] { return diagnose_step(request, reproduction.step(), true); });
  }();
  Examiner examiner(examination);
  return examiner.finish(examiner.show(diagnosis));
}

Status examine_build(const Examination& examination, const std::vector<LinkStep>& steps, const std::string& target) {
  Examiner examiner(examination);
  if (!target.empty()) return examiner.finish(examiner.examine(step_named(steps, target)));
  if (std::ranges::all_of(steps, [](const LinkStep& step) { return step.state == State::waiting; })) {
    fail("nothing can be linked yet: {}; run the build first", steps[0].evidence);
  }

  Json links = Json::array();
  for (const LinkStep& step : steps) {
    if (step.state == State::failed || step.state == State::outdated) links.push_back(examiner.examine(step));
  }
  // An output that is missing or old may only mean that the build has not been run since.
  const bool examines_the_rest = !examiner.has_failure();
  Names passed_over;
  Names waiting;
  for (const LinkStep& step : steps) {
    if (step.state == State::waiting) waiting.push_back(step.name);
    if (step.state != State::linked) continue;
    if (examines_the_rest) {
      links.push_back(examiner.examine(step));
    } else {
      passed_over.push_back(step.name);
    }
  }
  report_left_out(passed_over, "since others failed");
  report_left_out(waiting, "since some inputs are not built");
  const auto is_lacking = [](const LinkStep& step) { return step.state == State::waiting && !step.is_optional; };
  if (!examiner.has_failure() && std::ranges::any_of(steps, is_lacking)) {
    report("the build is not complete; run it first, or name a target");
    examiner.withhold_all_clear();
  }
  passed_over.insert(passed_over.end(), waiting.begin(), waiting.end());
  return examiner.finish({{"links", std::move(links)}, {"not_examined", passed_over}});
}

}  // namespace xinspect::gc_sections_command
