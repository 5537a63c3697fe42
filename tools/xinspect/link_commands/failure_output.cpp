#include "link_commands/failure_output.h"

#include <algorithm>

#include "link/diagnosis/narrator.h"
#include "link/inputs/atom_names.h"
#include "link_commands/fix_text.h"
#include "support/text.h"

namespace xinspect::gc_sections_command {
namespace {

using namespace inspect;
using namespace inspect::link;

/// Failures that the text shows without `--all`.
constexpr size_t brief_failures = 8;

std::string_view edge_of(const Hop& hop) {
  if (hop.kind == Hop::Kind::edge) return edge_in_words(hop.reason);
  return hop.kind == Hop::Kind::extraction ? "extracted for" : "and in the end by";
}

std::string about_key_function(const Failure& failure) {
  const SymbolNames& functions = failure.key_functions;
  if (functions.empty()) return "and it comes with the class's key function, which no input defines";
  return fmt::format("and it comes with the class's key function, {}{} ({}), which no input defines",
                     functions.size() > 1 ? "one of " : "", in_words(functions), failure.other_file);
}

/// What follows "main.o needs it".
std::string why_undefined(const Failure& failure, bool has_inputs) {
  using enum FailureCause;
  const std::string& file = failure.other_file;
  const std::string& name = failure.other_symbol;
  switch (failure.cause) {
    case library_not_named:
    case object_not_named:
      return file.empty() ? fmt::format("and it belongs to lib{}, which the command may not name", name)
                          : fmt::format("and the command does not name {}, which defines it", file);
    case cxx_runtime_not_named: return "and it belongs to the C++ runtime, which is not in the link";
    case instrumented:
      return fmt::format("and it belongs to the runtime of {}, which {} in the link", name,
                         has_inputs ? "is not" : "may not be");
    case system_call: return "and it is a system call, which newlib leaves to the board";
    case library_order: return fmt::format("but comes after {}, which defines it", file);
    case other_linkage: return fmt::format("and {} defines {}; declare it extern \"C\" in the C++ source", file, name);
    case other_abi: return fmt::format("and {} defines it under another ABI tag, as {}", file, name);
    case other_version:
      return name.empty() ? fmt::format("and {} keeps it only under an old version, which no new link binds to", file)
                          : fmt::format("and {} defines it under another version, as {}", file, name);
    case other_signature: return fmt::format("and {} defines it with another signature, as {}", file, name);
    case key_function: return about_key_function(failure);
    case no_rtti: return fmt::format("but {}, which has the class's virtual table, was compiled without RTTI", file);
    case other_architecture: return fmt::format("but {}, which defines it, is for another architecture", file);
    case static_definition: return fmt::format("but it is static in {}", file);
    case hidden_definition: return fmt::format("but it is hidden in {}, which does not export it", file);
    case hidden_reference:
      return fmt::format("but declares it with hidden or protected visibility, so {} cannot define it",
                         file.empty() ? "a shared library" : file);
    case archive_index_incomplete:
      return fmt::format("and {}({}) defines it, but the archive's index leaves it out", file, name);
    case dropped_by_lto:
      return fmt::format("and {} defines it, but link-time optimisation drops it, since it sees no use in assembly",
                         file);
    case script_symbol:
      return name.empty() ? "and a linker script is meant to define it"
                          : fmt::format("and {} spells it {}", file, name);
    case dead_code:
      return name.empty() ? "but only in code that nothing uses"
                          : fmt::format("but only in {}, which nothing uses", name);
    case needed_by_library: return "as a shared library, and no input defines it";
    case table_bounds: return "as a bound of the table " + name;
    default: return has_inputs ? "and no input defines it" : "and the linker finds no definition";
  }
}

std::string duplicate_summary(const Failure& failure) {
  FilePaths files;
  for (const Culprit& copy : failure.culprits) files.push_back(copy.file);
  if (files.empty())
    std::ranges::copy_if(FilePaths{failure.file, failure.other_file}, back_inserter(files),
                         std::not_fn(&std::string::empty));
  return fmt::format("{} is defined twice{}{}", failure.symbol, files.empty() ? "" : ", in ", in_words(files));
}

std::string refusal_summary(const Refusal& refusal, std::string_view linker) {
  using enum Refusal::Kind;
  const std::string& subject = refusal.subject;
  const auto as_warning = [&](std::string_view what) {
    return fmt::format("{} warns that {} {}, and the command makes warnings errors", linker, subject, what);
  };
  switch (refusal.kind) {
    case missing_file:
    case missing_library: return "the linker cannot find " + subject;
    case missing_value: return fmt::format("the linker option {} has no value", subject);
    case foreign_option: return fmt::format("{} rejects {}", linker, subject);
    case abbreviated_option:
      return fmt::format("{} rejects {}: only GNU ld lets an option be cut short", linker, subject);
    case collected_partial_link: return fmt::format("{} rejects -r with {}", linker, subject);
    case rootless_partial_link: return "-r with --gc-sections needs -e or -u";
    case no_input: return "the command names no input";
    case layout_script: return "mold rejects SECTIONS in a script";
    case no_op_initializer: return "gold stops with an internal error on a relocation in an empty .init_array";
    case repeated_common: return as_warning("is a common symbol with another definition");
    case missing_entry: return as_warning("is the entry point and is not defined");
    case deprecated_symbol: return as_warning("should not be used");
    case executable_stack: return as_warning("makes the stack executable");
    case missing_folder: return as_warning("is not a folder");
  }
  return "";
}

std::string failure_summary(const Failure& failure, const Diagnosis& diagnosis) {
  using enum FailureCause;
  const std::string user = failure.file.empty() ? "the link" : failure.file;
  const std::string symbol = failure.symbol.empty() ? "something" : failure.symbol;
  const std::string& file = failure.other_file;
  switch (failure.cause) {
    case duplicate_symbol: return duplicate_summary(failure);
    case archive_without_index: return (file.empty() ? "an archive" : file) + " has no symbol index";
    case discarded_section:
      return fmt::format("{} refers to {}, whose section {}is discarded{}", user, symbol,
                         failure.other_symbol.empty() ? "" : failure.other_symbol + " ",
                         file.empty() ? "" : " by " + file);
    case losing_group:
      return fmt::format("{} refers to {} in its own copy of the group{}, which loses to {}", user, symbol,
                         failure.other_symbol.empty() ? "" : " " + failure.other_symbol,
                         file.empty() ? "another" : "that of " + file);
    case region_full:
      return fmt::format("the region {} is full{}", symbol,
                         failure.excess == 0 ? "" : ", and short of " + count_of(failure.excess, "byte"));
    case relocation_out_of_range:
      return fmt::format("{} refers to {}, which is out of its relocation's range", user, symbol);
    case not_position_independent:
      return fmt::format("{} is not position independent, and the output must be",
                         failure.file.empty() ? "some code" : user);
    case float_abi: return "the inputs do not agree on the floating-point ABI";
    case missing_input: return "the linker cannot find " + symbol;
    case rejected_option: return "the linker does not take " + symbol;
    case output_folder_missing: return fmt::format("{} cannot be written: there is no folder {}", symbol, file);
    case output_folder_read_only: return fmt::format("{} cannot be written: you may not write in {}", symbol, file);
    case output_locked: return fmt::format("{} cannot be written: it is read-only, another user's or in use", symbol);
    case output_is_folder: return fmt::format("{} cannot be written: it is a folder", symbol);
    case output_is_input: return fmt::format("{} cannot be written: it is also an input", symbol);
    case other:
      if (!failure.message.empty()) return failure.message.substr(0, failure.message.find('\n'));
      if (failure.refusal) return refusal_summary(*failure.refusal, diagnosis.linker ? diagnosis.linker->id() : "");
      if (failure.status != 0) return fmt::format("the linker ends with status {}", failure.status);
      return "the linker's messages are not there to say why";
    default:
      return fmt::format("{} is undefined: {} needs it, {}", symbol, user,
                         why_undefined(failure, diagnosis.link != nullptr));
  }
}

/// One library that is not named leaves many symbols undefined, and they make one report.
bool shares_report(const Failure& one, const Failure& two) {
  using enum FailureCause;
  const bool lacks_file = one.cause == library_not_named || one.cause == object_not_named ||
                          one.cause == library_order || one.cause == cxx_runtime_not_named ||
                          one.cause == instrumented || one.cause == other_architecture || one.cause == system_call;
  return lacks_file && one.cause == two.cause && one.other_file == two.other_file &&
         one.other_symbol == two.other_symbol;
}

/// `likewise` are the other symbols that share the report.
void print_failure(const Failure& failure, const SymbolNames& likewise, const Diagnosis& diagnosis) {
  print(Tone::bad, "the link fails: {}", failure_summary(failure, diagnosis));
  const bool is_in_summary = failure.cause == FailureCause::other;
  const Lines lines = split_lines(failure.message);
  for (size_t index = is_in_summary ? 1 : 0; index < lines.size(); ++index)
    print_row(Tone::plain, index == 0 ? "linker" : "", lines[index]);
  for (const Hop& hop : failure.chain) {
    print_row(Tone::plain, &hop == failure.chain.data() ? "why" : "",
              hop_in_words(hop) + (&hop == &failure.chain.back() ? ": " + failure.root : ""));
  }
  for (const Culprit& culprit : failure.culprits) {
    const std::string_view label = &culprit != failure.culprits.data() ? "" : culprit.size == 0 ? "defined" : "largest";
    print_row(Tone::plain, label,
              culprit.size == 0 ? fmt::format("in {}: {}", culprit.file, culprit.why)
              : culprit.name.empty()
                  ? fmt::format("{:>8}  in all from {}", culprit.size, culprit.file)
                  : fmt::format("{:>8}  {}  {}  {}", culprit.size, culprit.name, culprit.file, culprit.why));
  }
  for (const std::string& note : notes_in_words(failure.notes, failure.failed_fixes))
    print_row(Tone::plain, "note", note);
  if (!likewise.empty()) print_row(Tone::plain, "likewise", in_words(likewise));
  print_fixes(failure.fixes);
}

Json failure_json(const Failure& failure, const Diagnosis& diagnosis) {
  Json culprits = Json::array();
  for (const Culprit& culprit : failure.culprits) {
    culprits.push_back({{"name", culprit.name}, {"file", culprit.file}, {"size", culprit.size}, {"why", culprit.why}});
  }
  return {{"cause", name_of(failure.cause)},
          {"symbol", json_text_or_null(failure.symbol)},
          {"message", json_text_or_null(failure.message)},
          {"summary", failure_summary(failure, diagnosis)},
          {"file", json_text_or_null(failure.file)},
          {"chain", chain_json(failure.chain)},
          {"culprits", std::move(culprits)},
          {"notes", notes_in_words(failure.notes, failure.failed_fixes)},
          {"fixes", fixes_json(failure.fixes)}};
}

/// Empty if the model and the witness agree.
std::string disagreement_in(const Diagnosis& diagnosis) {
  if (!diagnosis.model_links || diagnosis.model_links == diagnosis.verdict.links) return "";
  if (diagnosis.overruled.empty()) {
    return diagnosis.verdict.by == Witness::log
               ? "the model finds no such failure in the files as they are now"
               : "the model alone would have passed this link, and the linker's word counts";
  }
  Failure expected = diagnosis.overruled[0];
  expected.symbol = readable(expected.symbol);
  return "the linker overrules the model, which expected that " + failure_summary(expected, diagnosis);
}

}  // namespace

std::string hop_in_words(const Hop& hop) {
  const std::string_view joint = hop.file.empty() ? "" : hop.kind == Hop::Kind::extraction ? " by " : " in ";
  return fmt::format("{} {}{}{}", edge_of(hop), hop.name, joint, hop.file);
}

Json chain_json(const std::vector<Hop>& chain) {
  Json list = Json::array();
  for (const Hop& hop : chain) list.push_back({{"edge", edge_of(hop)}, {"name", hop.name}, {"file", hop.file}});
  return list;
}

void print_row(Tone tone, std::string_view label, std::string_view text) { print(tone, "  {:<9}{}", label, text); }

void print_fixes(const std::vector<Fix>& fixes) {
  for (const Fix& fix : fixes) {
    print_row(Tone::good, &fix == fixes.data() ? "fix" : "or",
              fix_in_words(fix) + (fix.is_verified ? " (verified)" : ""));
  }
}

Json fixes_json(const std::vector<Fix>& fixes) {
  Json list = Json::array();
  for (const Fix& fix : fixes) {
    list.push_back({{"text", fix_in_words(fix)},
                    {"link_flags", fix.is_only_flags() ? Json(fix.flags) : Json()},
                    {"verified", fix.is_verified}});
  }
  return list;
}

void print_failures(const Diagnosis& diagnosis, bool shows_all) {
  std::vector<std::pair<const Failure*, SymbolNames>> reports;
  for (const Failure& failure : diagnosis.failures) {
    if (failure.cause == FailureCause::table_bounds) continue;
    const auto shared =
        std::ranges::find_if(reports, [&](const auto& report) { return shares_report(*report.first, failure); });
    if (shared == reports.end() || shows_all) {
      reports.emplace_back(&failure, SymbolNames());
    } else {
      shared->second.push_back(failure.symbol);
    }
  }
  const size_t shown = shows_all ? reports.size() : std::min(reports.size(), brief_failures);
  for (const auto& [failure, likewise] : std::span(reports).first(shown)) print_failure(*failure, likewise, diagnosis);
  if (shown < reports.size()) print(Tone::faint, "and {} more; --all shows them", reports.size() - shown);
}

void print_verdict(const Diagnosis& diagnosis) {
  const bool links = diagnosis.verdict.links == true;
  switch (diagnosis.verdict.by) {
    case Witness::linker:
      print_row(Tone::plain, "verdict",
                links                                 ? "the real link succeeds"
                : diagnosis.links_with_another_output ? "the real link succeeds only with another output"
                                                      : "the real link fails");
      break;
    case Witness::output: print_row(Tone::plain, "verdict", "the link succeeded: its output is up to date"); break;
    case Witness::log: print_row(Tone::plain, "verdict", "the log shows that the link failed"); break;
    case Witness::model: print_row(Tone::plain, "verdict", "by the model alone; no linker was run"); break;
  }
  if (diagnosis.verdict.by == Witness::model && !diagnosis.absent_linker.empty())
    print_row(Tone::bad, "note", fmt::format("its linker, {}, cannot be started here", diagnosis.absent_linker));
  if (const std::string text = disagreement_in(diagnosis); !text.empty()) print_row(Tone::plain, "note", text);
}

void add_verdict(const Diagnosis& diagnosis, Json& document) {
  const LinkVerdict& verdict = diagnosis.verdict;
  document["verdict"] = {{"links", verdict.links ? Json(*verdict.links) : Json()}, {"by", name_of(verdict.by)}};
  document["absent_linker"] = json_text_or_null(diagnosis.absent_linker);
  document["disagreement"] = json_text_or_null(disagreement_in(diagnosis));
  document["failures"] = Json::array();
  document["other_failures"] = Json::array();
  for (const Failure& failure : diagnosis.failures) {
    document["failures"].push_back(failure_json(failure, diagnosis));
    if (failure.cause != FailureCause::table_bounds)
      document["other_failures"].push_back(failure_summary(failure, diagnosis));
  }
}

}  // namespace xinspect::gc_sections_command
