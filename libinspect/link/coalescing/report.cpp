#include "link/coalescing/report.h"

#include <algorithm>
#include <array>
#include <map>

#include "link/coalescing/images.h"
#include "link/coalescing/loose_files.h"
#include "link/coalescing/resolution.h"
#include "link/coalescing/sections.h"
#include "link/inputs/link.h"
#include "object/open.h"
#include "support/parallel.h"

namespace inspect::coalescing {
namespace {

/// Calls `task` for each of the report's files, on every processor, and adds what it throws to `damage` in order.
void for_each_file(const Report& report, Problems& damage, const std::function<void(size_t index)>& task) {
  std::vector<Problems> problems(report.graph->files.size());
  parallel_for(problems.size(), available_threads(), [&](size_t index, unsigned) {
    attempt(problems[index], [&] { with_context(report.graph->files[index].name(), [&] { task(index); }); });
  });
  for (const Problems& found : problems) damage.insert(damage.end(), found.begin(), found.end());
}

void add_sections(Report& report, Problems& damage) {
  if (report.format != Format::macho) return;
  std::vector<SectionSurvey> surveys(report.binaries.size());
  for_each_file(report, damage, [&](size_t index) {
    if (report.binaries[index]) surveys[index] = survey_sections(*report.binaries[index]);
  });
  for (SectionSurvey& survey : surveys) {
    std::ranges::move(survey.sections, std::back_inserter(report.sections));
    std::ranges::move(survey.problems, std::back_inserter(report.problems));
  }
}

/// The model reads no section contents, so the objects that it took are opened for comparison.
void open_loaded_objects(Report& report, Problems& damage) {
  report.binaries.resize(report.graph->files.size());
  for_each_file(report, damage, [&](size_t index) {
    const link::LinkedFile& file = report.graph->files[index];
    if (!file.is_loaded() || file.object->kind != link::ObjectKind::object || file.object->atoms.empty()) return;
    if (file.bytes.empty()) return;
    report.binaries[index] = open_binary({file.storage, file.bytes, file.path, file.member});
  });
  const auto first = std::ranges::find_if(report.binaries, [](const BinaryPtr& binary) { return binary != nullptr; });
  if (first != report.binaries.end()) report.arch = (*first)->arch();
}

/// The largest share of its size by which a copy differs from the kept one.
double size_gap(const Resolution& symbol) {
  double widest = 0;
  for (const Copy& copy : symbol.copies) {
    if (!copy.difference || copy.difference->kind != Difference::Kind::size) continue;
    const auto [smaller, larger] = std::minmax(copy.size, symbol.copies.front().size);
    widest = std::max(widest, static_cast<double>(larger - smaller + 1) / (static_cast<double>(larger) + 1));
  }
  return widest;
}

}  // namespace

std::string_view name_of(Difference::Kind kind) {
  constexpr std::array names{"size", "reference", "bytes"};
  return names[static_cast<size_t>(kind)];
}

std::string_view name_of(Category category) {
  constexpr std::array names{"vtable", "type-info", "data", "function", "overridden"};
  return names[static_cast<size_t>(category)];
}

std::optional<bool> Resolution::differs() const {
  std::optional<bool> verdict = false;
  for (const Copy& copy : copies) {
    if (copy.differs.value_or(false)) return true;
    if (copy.fate == Fate::discarded && !copy.differs) verdict.reset();
  }
  return verdict;
}

size_t Report::unloaded_members() const {
  return static_cast<size_t>(std::ranges::count_if(
      graph->files, [](const link::LinkedFile& file) { return !file.member.empty() && !file.is_loaded(); }));
}

std::vector<Report> coalesce(const std::vector<std::vector<BinaryPtr>>& files, const Assumptions& assumptions,
                             Problems& damage) {
  std::map<std::pair<Format, std::string_view>, std::vector<LooseFile>> by_target;
  for (size_t position = 0; position < files.size(); ++position) {
    for (const BinaryPtr& binary : files[position]) {
      by_target[{binary->format(), binary->arch().name()}].push_back({binary, position});
    }
  }
  std::vector<Report> reports;
  for (const auto& same_target : by_target) {
    attempt(damage, [&] {
      Report report = link_loose_files(same_target.second, assumptions, damage);
      add_sections(report, damage);
      if (report.is_dynamic() && report.format == Format::elf) {
        bind_as_elf_loader(report, damage);
      } else {
        list_copies(report, damage);
      }
      if (report.is_dynamic()) find_split_copies(report, damage);
      const bool may_be_for_ld64 = report.format == Format::macho && !report.is_dynamic() && !assumptions.linker;
      if (may_be_for_ld64) note_ld64_choices(report, assumptions.whole_archives);
      reports.push_back(std::move(report));
    });
  }
  return reports;
}

Report coalesce(const link::Invocation& invocation, Problems& damage) {
  link::Link model = link::load_link(invocation);
  for (const std::string& gap : model.gaps) damage.push_back("cannot tell every copy: " + gap);
  Report report{.format = model.format(),
                .linker = invocation.linker,
                .graph = std::make_unique<link::Graph>(std::move(model.graph)),
                .allows_duplicates = model.options.allows_duplicates};
  open_loaded_objects(report, damage);
  add_sections(report, damage);
  list_copies(report, damage);
  return report;
}

std::vector<const Resolution*> rank_differing(const Report& report) {
  std::vector<std::tuple<Category, double, std::string_view, const Resolution*>> rows;
  for (const Resolution& symbol : report.symbols) {
    if (symbol.differs().value_or(false)) rows.emplace_back(symbol.category, -size_gap(symbol), symbol.name, &symbol);
  }
  std::ranges::sort(rows);
  std::vector<const Resolution*> ranked;
  ranked.reserve(rows.size());
  for (const auto& row : rows) ranked.push_back(std::get<const Resolution*>(row));
  return ranked;
}

}  // namespace inspect::coalescing
