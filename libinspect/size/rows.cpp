#include "size/rows.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <unordered_set>

#include "demangle/demangle.h"
#include "support/parallel.h"
#include "support/path.h"
#include "support/text.h"
#include "symbolize/symbol_names.h"

namespace inspect::size {
namespace {

/// The name under which every copy of a function is counted when builds are compared. A map's names are demangled
/// already, with the suffix in brackets.
std::string_view without_clone_marks(std::string_view name) {
  name = name.substr(0, name.find(" [clone ."));
  if (name.ends_with(')')) name = name.substr(0, name.find(" (."));
  return without_suffix(name);
}

/// Rust ends a name with a hash that changes with the compiler and with the crate's dependencies.
void drop_rust_hash(std::string& name) {
  constexpr size_t length = std::string_view("::h0123456789abcdef").size();
  if (name.size() <= length || name.compare(name.size() - length, 3, "::h") != 0) return;
  if (name.find_first_not_of("0123456789abcdef", name.size() - length + 3) == name.npos)
    name.resize(name.size() - length);
}

/// DWARF does not say which library a unit came from. Rust's units name their crate, Go's are packages, and for the
/// rest the source folder is the nearest thing.
std::string library_of_unit(std::string_view unit) {
  if (const size_t mark = unit.find("/@/"); mark != unit.npos) {
    const std::string_view crate = unit.substr(mark + 3);
    if (crate.find('.') != crate.npos) return std::string(crate.substr(0, crate.find('.')));
  }
  if (base_name(unit).find('.') == std::string_view::npos) return std::string(unit);
  const std::string_view folder = directory_of(unit);
  return fmt::format("{}/", folder.empty() ? "." : folder);
}

/// The row names of one grouping, for each owner of one measurement.
struct OwnerNames {
  u32 Cell::* owner = &Cell::part;
  std::vector<std::string> names;
};

OwnerNames name_owners(const Measurement& measurement, Grouping grouping, bool demangles, bool is_compared) {
  const Owners& owners = measurement.owners;
  OwnerNames naming;
  const auto name_each = [&](u32 Cell::* owner, const Claims& claims, const auto& rename) {
    constexpr size_t share = 1024;
    naming = {owner, std::vector<std::string>(claims.owner_count())};
    parallel_for((naming.names.size() + share - 1) / share, available_threads(), [&](size_t batch, unsigned) {
      for (size_t index = batch * share; index < std::min(naming.names.size(), (batch + 1) * share); ++index) {
        naming.names[index] = rename(claims.name(static_cast<u32>(index)));
      }
    });
  };
  const auto as_it_is = [](const std::string& name) { return name; };
  if (grouping == Grouping::section) {
    for (const Part& part : measurement.layout.parts()) naming.names.push_back(part.name);
  } else if (grouping == Grouping::symbol) {
    name_each(&Cell::symbol, owners.symbols, [&](std::string_view name) {
      if (is_compared) name = without_clone_marks(name);
      if (!name.starts_with('?')) name = name.substr(0, name.find("@@"));
      std::string shown = (demangles ? demangle(name) : std::nullopt).value_or(std::string(name));
      if (is_compared) drop_rust_hash(shown);
      return shown;
    });
  } else if (grouping == Grouping::unit) {
    name_each(&Cell::unit, owners.units, as_it_is);
  } else if (grouping == Grouping::object) {
    name_each(&Cell::object, owners.objects, as_it_is);
  } else if (owners.objects.empty()) {
    name_each(&Cell::unit, owners.units, library_of_unit);
  } else {
    name_each(&Cell::object, owners.objects, [](std::string_view object) {
      const std::string_view archive = link::archive_of(object);
      return std::string(archive.empty() ? "(objects in no library)" : archive);
    });
  }
  return naming;
}

/// Two builds in different folders record different paths for one file. A path that only the base has is taken for
/// the one path that only the new build has and that ends as it does, by the longest ending that makes a single pair.
void match_moved_paths(const std::vector<std::string>& now, std::vector<std::string>& base) {
  const auto ending = [](std::string_view path, int components) {
    size_t start = path.size() - (path.ends_with('/') ? 1 : 0);
    while (components-- > 0 && start != 0 && start != path.npos) start = path.find_last_of("/\\", start - 1);
    return start == path.npos ? path : path.substr(std::min(start + 1, path.size()));
  };
  constexpr int longest_ending = 6;
  for (int components = longest_ending; components > 0; --components) {
    const std::unordered_set<std::string_view> in_now(now.begin(), now.end());
    const std::unordered_set<std::string> in_base(base.begin(), base.end());
    std::unordered_map<std::string_view, std::array<std::vector<std::string_view>, 2>> by_ending;
    for (const std::string_view path : in_now) {
      if (!in_base.contains(std::string(path))) by_ending[ending(path, components)][0].push_back(path);
    }
    for (const std::string& path : in_base) {
      if (!in_now.contains(path)) by_ending[ending(path, components)][1].push_back(path);
    }
    for (std::string& path : base) {
      const auto found = in_now.contains(path) ? by_ending.end() : by_ending.find(ending(path, components));
      if (found != by_ending.end() && found->second[0].size() == 1 && found->second[1].size() == 1) {
        path = found->second[0][0];
      }
    }
  }
}

class RowTable {
 public:
  void add(const Measurement& measurement, const std::vector<OwnerNames>& namings, Sizes Row::* side) {
    std::vector<std::string> unowned;
    for (const Part& part : measurement.layout.parts()) {
      unowned.push_back(part.name.starts_with('[') ? part.name : fmt::format("[section {}]", part.name));
    }
    // Cells are many and their owners few, so a row is looked up by name only once.
    std::map<std::vector<u64>, size_t> row_of_owners;
    std::vector<u64> owners(namings.size());
    for (const Cell& cell : measurement.cells) {
      for (size_t level = 0; level < namings.size(); ++level) {
        const u32 owner = cell.*namings[level].owner;
        owners[level] = owner != nobody ? owner : u64{nobody} + cell.part;
      }
      const auto [entry, is_new] = row_of_owners.try_emplace(owners);
      if (is_new) {
        Row row;
        for (size_t level = 0; level < namings.size(); ++level) {
          row.is_attributed = owners[level] < nobody;
          row.path.push_back(row.is_attributed ? namings[level].names[owners[level]] : unowned[cell.part]);
        }
        entry->second = find_or_add(std::move(row));
      }
      Row& row = rows_[entry->second];
      row.*side += cell.sizes;
      if (cell.object != nobody && side == &Row::sizes && cell.sizes.memory > largest_cells_[entry->second]) {
        largest_cells_[entry->second] = cell.sizes.memory;
        row.object = measurement.owners.objects.name(cell.object);
      }
    }
  }

  std::vector<Row> take() { return std::move(rows_); }

 private:
  size_t find_or_add(Row row) {
    const auto [entry, is_new] = by_path_.try_emplace(join(row.path, std::string_view("\0", 1)), rows_.size());
    if (is_new) rows_.push_back(std::move(row));
    largest_cells_.resize(rows_.size());
    return entry->second;
  }

  std::vector<Row> rows_;
  std::vector<u64> largest_cells_;
  std::unordered_map<std::string, size_t> by_path_;
};

}  // namespace

std::vector<Row> tabulate(const Measurement& now, const Measurement* base, const RowOptions& options) {
  std::vector<OwnerNames> namings;
  std::vector<OwnerNames> base_namings;
  for (const Grouping grouping : options.groupings) {
    namings.push_back(name_owners(now, grouping, options.demangles, base != nullptr));
    if (base == nullptr) continue;
    base_namings.push_back(name_owners(*base, grouping, options.demangles, true));
    if (grouping >= Grouping::unit) match_moved_paths(namings.back().names, base_namings.back().names);
  }
  RowTable table;
  table.add(now, namings, &Row::sizes);
  if (base != nullptr) table.add(*base, base_namings, &Row::base);
  std::vector<Row> rows = table.take();
  const auto weight = [&](const Row& row) {
    const auto of = [&](u64 Sizes::* field) { return std::abs(change(row.sizes.*field, row.base.*field)); };
    // A table that moved from flash to RAM has changed, though it takes as much memory as it did.
    const i64 moved = base != nullptr ? of(&Sizes::flash) + of(&Sizes::ram) : 0;
    return std::array{of(options.measure), of(&Sizes::memory), moved, of(&Sizes::file),
                      static_cast<i64>(row.sizes.memory)};
  };
  std::ranges::sort(rows, [&](const Row& first, const Row& second) {
    const auto first_weight = weight(first);
    const auto second_weight = weight(second);
    return first_weight != second_weight ? first_weight > second_weight : first.path < second.path;
  });
  return rows;
}

}  // namespace inspect::size
