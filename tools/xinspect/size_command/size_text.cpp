#include <algorithm>
#include <set>

#include "cli/output.h"
#include "size_command/size_report.h"
#include "support/path.h"
#include "support/text.h"

namespace xinspect::size_command {
namespace {

using namespace inspect;
using namespace inspect::size;

/// "12,345".
std::string grouped(u64 number) {
  std::string digits = std::to_string(number);
  for (size_t place = digits.size(); place > 3; place -= 3) digits.insert(place - 3, ",");
  return digits;
}

std::string signed_bytes(i64 change) {
  const u64 size = change < 0 ? -static_cast<u64>(change) : static_cast<u64>(change);
  return fmt::format("{}{}", change > 0 ? "+" : change < 0 ? "-" : "", grouped(size));
}

/// A library's folder is seldom of interest, and is often longer than the line.
std::string short_object(std::string_view object) {
  const std::string_view archive = link::archive_of(object);
  return archive.empty() ? std::string(object) : fmt::format("{}{}", base_name(archive), object.substr(archive.size()));
}

class RowPrinter {
 public:
  explicit RowPrinter(const SizeReport& report) : is_compared_(report.base), has_file_(!report.now.is_map) {}

  void heading(std::string_view title) const { line(Tone::faint, "memory", "flash", "ram", "file", title); }

  void row(const Row& row, std::string_view text, Tone tone = Tone::plain) const {
    const auto cell = [&](u64 Sizes::* field) {
      return is_compared_ ? signed_bytes(change(row.sizes.*field, row.base.*field)) : grouped(row.sizes.*field);
    };
    line(tone, cell(&Sizes::memory), cell(&Sizes::flash), cell(&Sizes::ram), cell(&Sizes::file), text);
  }

 private:
  void line(Tone tone, std::string_view memory, std::string_view flash, std::string_view ram, std::string_view file,
            std::string_view text) const {
    print(tone, "{:>11} {:>11} {:>11}{}  {}", memory, flash, ram, has_file_ ? fmt::format(" {:>12}", file) : "", text);
  }

  bool is_compared_;
  bool has_file_;
};

std::string row_text(const SizeReport& report, const Row& row) {
  std::string text = report.grouping == Grouping::object ? short_object(row.name()) : row.name();
  if (report.grouping == Grouping::symbol && row.is_attributed && !row.object.empty()) {
    text +=
        fmt::format("  in {}", link::archive_of(row.object).empty() ? base_name(row.object) : short_object(row.object));
  }
  if (report.base && row.base == Sizes()) text += "  (new)";
  if (report.base && row.sizes == Sizes()) text += "  (gone)";
  return text;
}

/// Returns the rows that it showed.
std::vector<const Row*> print_rows(const SizeReport& report, unsigned limit) {
  const RowPrinter printer(report);
  printer.heading(name_of(report.grouping));
  std::vector<const Row*> shown;
  Row others;
  Row unloaded;
  u64 other_count = 0;
  const bool sums_unloaded = limit != 0 && report.grouping != Grouping::section && !report.is_ranked_by_file;
  for (const Row& row : report.rows) {
    const bool is_unloaded = row.sizes.memory == 0 && row.base.memory == 0;
    if (row.sizes == row.base || (report.now.is_map && is_unloaded)) continue;
    Row* sum = is_unloaded && !row.is_attributed && sums_unloaded ? &unloaded : &others;
    if (sum == &others && (limit == 0 || shown.size() < limit)) {
      printer.row(row, row_text(report, row), row.is_attributed ? Tone::plain : Tone::faint);
      shown.push_back(&row);
      continue;
    }
    sum->sizes += row.sizes;
    sum->base += row.base;
    other_count += sum == &others ? 1 : 0;
  }
  if (other_count != 0)
    printer.row(others, fmt::format("[{} more; --all lists them]", grouped(other_count)), Tone::faint);
  if (unloaded.sizes != unloaded.base) printer.row(unloaded, "[not loaded: debug info, symbols, headers]", Tone::faint);
  printer.row({.sizes = report.now.totals.sizes, .base = report.base ? report.base->totals.sizes : Sizes()},
              report.base ? "total change" : "total", Tone::strong);
  if (report.base) RowPrinter(SizeReport{.now = report.now}).row({.sizes = report.now.totals.sizes}, "total now");
  return shown;
}

void print_regions(const SizeReport& report) {
  if (report.now.totals.regions.empty()) return;
  print("");
  print(Tone::faint, "{:>11} {:>11} {:>11}  region", "used", "size", "full");
  for (const RegionUse& use : report.now.totals.regions) {
    const u64 length = use.region.length;
    const RegionUse* before = report.base ? report.base->totals.region(use.region.name) : nullptr;
    std::string text = use.region.name;
    if (before != nullptr) text += "  " + signed_bytes(change(use.used, before->used));
    if (use.used > length) text += fmt::format("  OVERFLOWS by {}", count_of(use.used - length, "byte"));
    const double share = length == 0 ? 0 : 100 * static_cast<double>(use.used) / static_cast<double>(length);
    print(use.used > length ? Tone::bad : Tone::plain, "{:>11} {:>11} {:>10.1f}%  {}", grouped(use.used),
          grouped(length), share, text);
  }
}

std::string reason_text(const Member& member) {
  std::string text;
  for (const link::LinkerMap::Extraction& step : member.chain) {
    if (!text.empty()) text += ", which is here ";
    if (step.symbol.starts_with("--")) return text + fmt::format("because of {}", step.symbol);
    text += fmt::format("for {}, needed by {}", step.symbol,
                        step.referrer.empty() ? "the command line" : short_object(step.referrer));
  }
  return text;
}

/// Explains the members that the shown rows lead to.
void print_members(const SizeReport& report, const std::vector<const Row*>& shown, unsigned limit) {
  std::set<std::string_view> wanted;
  for (const Row* row : shown) wanted.insert(report.grouping == Grouping::library ? row->name() : row->object);
  unsigned count = 0;
  for (const Member& member : report.members) {
    const bool is_wanted =
        wanted.contains(report.grouping == Grouping::library ? link::archive_of(member.name) : member.name);
    if (!is_wanted || report.grouping == Grouping::section || (limit != 0 && count == limit)) continue;
    if (count++ == 0) {
      print("");
      print(Tone::faint, "{:>11}  why the member was linked", "memory");
    }
    print("{:>11}  {}: {}", grouped(member.sizes.memory), short_object(member.name), reason_text(member));
  }
}

void print_budgets(const SizeReport& report) {
  if (!report.budgets.empty()) print("");
  for (const BudgetCheck& check : report.budgets) {
    const std::string used =
        check.is_growth ? "changed by " + signed_bytes(check.used) : "is " + grouped(static_cast<u64>(check.used));
    const u64 spare = check.limit - static_cast<u64>(check.used);
    print(check.is_broken() ? Tone::bad : Tone::good, "{}{} {} bytes: {} {} its budget of {}{}",
          check.is_region ? "region " : "", check.name, used, grouped(check.is_broken() ? -spare : spare),
          check.is_broken() ? "OVER" : "under", check.is_growth ? "+" : "", grouped(check.limit));
  }
}

}  // namespace

void print_size_text(const SizeReport& report, unsigned limit) {
  print(Tone::strong, "{}: {}{}", report.now.name, report.now.description,
        report.base ? ", against " + report.base->name : "");
  const std::vector<const Row*> shown = print_rows(report, limit);
  const ClassicTotals& classic = report.now.totals.classic;
  if (report.grouping == Grouping::section && !report.base && !report.now.is_map) {
    print("text {}, data {}, bss {}", grouped(classic.text), grouped(classic.data), grouped(classic.bss));
  }
  print_regions(report);
  print_members(report, shown, limit);
  print_budgets(report);
  for (const std::string& note : report.notes) warn(note);
}

}  // namespace xinspect::size_command
