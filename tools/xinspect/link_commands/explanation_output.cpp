#include "link_commands/explanation_output.h"

#include "link/inputs/graph.h"
#include "link_commands/failure_output.h"
#include "lookup/ordered_output.h"
#include "support/parallel.h"
#include "support/text.h"

namespace xinspect::gc_sections_command {
namespace {

using namespace inspect;
using namespace inspect::link;

void print_answer(const WhyAnswer& answer) {
  std::string place = answer.file.empty() || answer.file == answer.name ? "" : " in " + answer.file;
  if (!answer.section.empty()) place += " (" + answer.section + ")";
  const bool has_bare_root = answer.chain.empty() && !answer.root.empty();
  print(Tone::strong, "{}{}: {}{}", answer.name, place, answer.verdict, has_bare_root ? ": " + answer.root : "");
  for (const Hop& hop : answer.chain) {
    const std::string root = &hop == &answer.chain.back() ? ": " + answer.root : "";
    print("  {}{}", hop_in_words(hop), root);
  }
}

void print_ranking(const Ranking& ranking, std::string_view title) {
  if (ranking.rows.empty()) return;
  print("");
  print(Tone::strong, "{:>10} {:>10}  {}", "retained", "own", title);
  for (const Retention& row : ranking.rows) {
    print("{:>10} {:>10}  {}{}{}", row.retained, row.size, row.name, row.name.empty() ? "" : "  ", row.file);
  }
  const size_t left_out = ranking.count - ranking.rows.size();
  if (left_out != 0) print(Tone::faint, "{:>23}and {} more; --all shows them", "", left_out);
}

void print_sizes(const Sizes& sizes, bool collects) {
  print_ranking(sizes.symbols, "symbol");
  print_ranking(sizes.files, "object or member");
  print_ranking(sizes.archives, "archive");
  print("");
  if (!collects)
    print("This link collects nothing, so each section stays whatever refers to it, and retains only itself.");
}

void print_removed(const std::vector<RemovedSection>& removed) {
  print(Tone::strong, "Collection removes {}", count_of(removed.size(), "section"));
  write_in_order(removed.size(), available_threads(), [&](size_t index, Result& /*scratch*/, std::string& out) {
    const RemovedSection& gone = removed[index];
    // Appending the parts is faster than formatting the whole line.
    fmt::format_to(std::back_inserter(out), "  {:>8}  ", gone.size);
    append_printable(out, gone.file->name());
    out += ":(";
    append_printable(out, gone.section);
    out += ')';
    if (!gone.name.empty() && gone.name != gone.section) append_printable(out += "  ", gone.name);
    out += '\n';
  });
}

void print_totals(const Totals& totals) {
  const u64 whole = totals.kept_bytes + totals.removed_bytes;
  const double share = whole == 0 ? 0 : 100 * static_cast<double>(totals.removed_bytes) / static_cast<double>(whole);
  print(Tone::strong, "Total of loaded sections: {} kept in {}, and {} ({:.1f}%) removed in {}",
        count_of(totals.kept_bytes, "byte"), count_of(totals.kept_sections, "section"),
        count_of(totals.removed_bytes, "byte"), share, count_of(totals.removed_sections, "section"));
}

Json answer_json(const WhyAnswer& answer) {
  return {{"file", answer.file}, {"section", answer.section},        {"name", answer.name},
          {"size", answer.size}, {"kept", answer.is_kept},           {"lost", false},
          {"why", answer.why},   {"chain", chain_json(answer.chain)}};
}

Json ranking_json(const Ranking& ranking) {
  Json rows = Json::array();
  for (const Retention& row : ranking.rows) {
    Json& item = rows.emplace_back();
    if (!row.section.empty()) {
      item["symbol"] = row.symbol;
      item["name"] = row.name;
      item["section"] = row.section;
    }
    item["file"] = row.file;
    item["size"] = row.size;
    item["retained"] = row.retained;
  }
  return rows;
}

}  // namespace

void print_explanation(const Diagnosis& diagnosis, const Questions& questions) {
  const Explanation& explanation = diagnosis.explanation;
  for (const WhyAnswer& answer : explanation.answers) print_answer(answer);
  if (questions.lists_removed && diagnosis.gaps.empty()) print_removed(explanation.removed);
  if (explanation.sizes) print_sizes(*explanation.sizes, diagnosis.collects);
  if (explanation.totals) print_totals(*explanation.totals);
}

void add_explanation(const Diagnosis& diagnosis, const Questions& questions, Json& document) {
  const Explanation& explanation = diagnosis.explanation;
  if (!questions.names.empty()) document["why"] = Json::array();
  for (const WhyAnswer& answer : explanation.answers) document["why"].push_back(answer_json(answer));
  if (questions.lists_removed) {
    Json& removed = document["removed"] = diagnosis.gaps.empty() ? Json::array() : Json();
    for (const RemovedSection& gone : explanation.removed) {
      removed.push_back(
          {{"file", gone.file->name()}, {"section", gone.section}, {"name", gone.name}, {"size", gone.size}});
    }
  }
  if (questions.most_ranked != 0) {
    const std::optional<Sizes>& sizes = explanation.sizes;
    document["sizes"] = sizes ? ranking_json(sizes->symbols) : Json();
    document["file_sizes"] = sizes ? ranking_json(sizes->files) : Json();
    document["archive_sizes"] = sizes ? ranking_json(sizes->archives) : Json();
  }
  if (const std::optional<Totals>& totals = explanation.totals) {
    document["totals"] = {{"kept_bytes", totals->kept_bytes},
                          {"kept_sections", totals->kept_sections},
                          {"removed_bytes", totals->removed_bytes},
                          {"removed_sections", totals->removed_sections}};
  }
}

}  // namespace xinspect::gc_sections_command
