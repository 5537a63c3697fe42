#include "size/budget.h"

#include <algorithm>

#include "support/text.h"

namespace inspect::size {
namespace {

struct Gauge {
  std::string name;
  u64 used = 0;
  /// Only a region has one.
  std::optional<u64> length;
};

std::vector<Gauge> gauges_of(const Totals& totals) {
  std::vector<Gauge> gauges{{"memory", totals.sizes.memory, {}}, {"flash", totals.sizes.flash, {}},
                            {"ram", totals.sizes.ram, {}},       {"text", totals.classic.text, {}},
                            {"data", totals.classic.data, {}},   {"bss", totals.classic.bss, {}}};
  if (totals.has_file_size) gauges.insert(gauges.begin(), {"file", totals.sizes.file, {}});
  for (const RegionUse& use : totals.regions) gauges.push_back({use.region.name, use.used, use.region.length});
  return gauges;
}

/// K, M and G are powers of 1,024, as in a linker script.
std::optional<u64> parse_byte_count(std::string_view text) {
  const std::string lower = to_lower(text);
  if (lower.starts_with("0x")) return parse_hex(lower);
  const size_t digits = std::min(lower.find_first_not_of("0123456789"), lower.size());
  const std::string_view unit = trim(std::string_view(lower).substr(digits));
  const std::optional<u64> count = parse_decimal(std::string_view(lower).substr(0, digits));
  if (!count || unit.empty() || unit == "b") return count;
  const size_t power = std::string_view("kmg").find(unit[0]);
  const bool is_unit = power != unit.npos && (unit.size() == 1 || unit.substr(1) == "b" || unit.substr(1) == "ib");
  return is_unit && *count < u64{1} << 32 ? std::optional(*count << 10 * (power + 1)) : std::nullopt;
}

}  // namespace

const RegionUse* Totals::region(std::string_view name) const {
  const auto found = std::ranges::find_if(regions, [&](const RegionUse& use) { return use.region.name == name; });
  return found == regions.end() ? nullptr : &*found;
}

Budget parse_budget(std::string_view text) {
  const size_t equals = text.find('=');
  Budget budget{.name = std::string(trim(text.substr(0, equals)))};
  const std::string_view value = equals == text.npos ? "" : trim(text.substr(equals + 1));
  std::optional<u64> amount;
  if (value.ends_with('%')) {
    budget.kind = Budget::Kind::percent;
    amount = value.starts_with('+') ? std::nullopt : parse_decimal(value.substr(0, value.size() - 1));
    if (amount > 100U) amount.reset();
  } else {
    if (value.starts_with('+')) budget.kind = Budget::Kind::growth;
    amount = parse_byte_count(value.substr(value.starts_with('+') ? 1 : 0));
  }
  if (!amount || budget.name.empty()) fail("the budget {} is not like flash=64K, ram=+512 or FLASH=90%", text);
  budget.amount = *amount;
  return budget;
}

std::vector<BudgetCheck> check_budget(const Budget& budget, const Totals& now, const Totals* base) {
  std::vector<Gauge> gauges = gauges_of(now);
  std::vector<std::string> names;
  names.reserve(gauges.size());
  for (const Gauge& gauge : gauges) names.push_back(gauge.name);
  if (budget.kind == Budget::Kind::percent) std::erase_if(gauges, [](const Gauge& gauge) { return !gauge.length; });
  const bool is_exact = std::ranges::count(gauges, budget.name, &Gauge::name) != 0;
  std::erase_if(gauges, [&](const Gauge& gauge) {
    return is_exact ? gauge.name != budget.name : to_lower(gauge.name) != to_lower(budget.name);
  });
  if (gauges.empty() && budget.kind == Budget::Kind::percent) {
    fail(ReasonCode::no_such_part, "a budget in percent needs a region, and none is called {}", budget.name);
  }
  if (gauges.empty())
    fail(ReasonCode::no_such_part, "no total or region is called {}; there are {}", budget.name, join(names, ", "));

  const std::vector<Gauge> earlier = base != nullptr ? gauges_of(*base) : std::vector<Gauge>();
  std::vector<BudgetCheck> checks;
  for (const Gauge& gauge : gauges) {
    BudgetCheck check{gauge.name, gauge.length.has_value(), budget.kind == Budget::Kind::growth, budget.amount,
                      static_cast<i64>(gauge.used)};
    if (budget.kind == Budget::Kind::percent) {
      check.limit = *gauge.length / 100 * budget.amount + *gauge.length % 100 * budget.amount / 100;
    } else if (check.is_growth) {
      const auto before = std::ranges::find_if(earlier, [&](const Gauge& other) {
        return other.name == gauge.name && other.length.has_value() == check.is_region;
      });
      if (before == earlier.end())
        fail(ReasonCode::no_such_part, "a budget for the growth of {} needs a base that has it", gauge.name);
      check.used = static_cast<i64>(gauge.used - before->used);
    }
    checks.push_back(std::move(check));
  }
  return checks;
}

}  // namespace inspect::size
