#include "locate/split_files.h"

#include <algorithm>

#include "locate/candidates.h"
#include "locate/debug_files.h"
#include "locate/folders.h"
#include "locate/recorded_path.h"
#include "object/open.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect {
namespace {

bool has_split_units(const Binary& file) { return file.debug_sections().find(".debug_info.dwo") != nullptr; }

/// A file that holds any of the units in `wanted`, which is not empty.
Wanted holder_of(Format format, std::vector<u64> wanted) {
  const auto difference = [wanted = std::move(wanted)](const Binary& file) -> std::string {
    if (!has_split_units(file)) fail("it holds no split DWARF");
    const std::vector<u64> ids = dwarf::split_unit_ids(file.debug_sections());
    if (std::ranges::any_of(wanted, [&](u64 id) { return std::ranges::binary_search(ids, id); })) return {};
    if (ids.empty()) fail("it holds no unit");
    return fmt::format("it has DWO ID {:016x}, not DWO ID {:016x}", ids.front(), wanted.front());
  };
  return {.format = format, .difference = difference};
}

}  // namespace

bool is_split_file(const std::string& path) {
  try {
    const BinaryPtr file = open_one(path, {.origin = PathOrigin::recorded});
    return has_split_units(*file) && !file->has_dwarf();
  } catch (const Error&) {
    return false;
  }
}

Format SplitFiles::format() const { return skeletons_.format() == Format::pe ? Format::coff : skeletons_.format(); }

const std::multimap<u64, std::string>& SplitFiles::paths_in_debug_dirs() const {
  return paths_in_debug_dirs_.get([&] {
    std::multimap<u64, std::string> paths;
    Problems ignored;
    for (const std::string& folder : search_.options().debug_dirs) {
      for (const std::string& path : files_under(folder, ignored)) {
        if (!path.ends_with(".dwo") && !path.ends_with(".dwp")) continue;
        attempt(ignored, [&] {
          const BinaryPtr file = open_one(path, {.origin = PathOrigin::recorded});
          for (const u64 id : dwarf::split_unit_ids(file->debug_sections())) paths.emplace(id, path);
        });
      }
    }
    return paths;
  });
}

SplitFiles::Package SplitFiles::find_package() const {
  std::vector<u64> wanted;
  for (const dwarf::SplitReference& unit : dwarf::split_references(skeletons_.debug_sections(), /*threads=*/1)) {
    wanted.push_back(unit.id);
  }
  if (wanted.empty()) return {};
  constexpr HomeKind kind = HomeKind::dwp;
  const std::string& binary = search_.binary().path();
  const std::string& holder = skeletons_.path();
  Candidates candidates(search_, holder_of(format(), wanted));
  const std::string& named = search_.options().debug_file;
  if (!named.empty() && is_split_file(named)) candidates.try_debug_file(named.ends_with(".dwo") ? HomeKind::dwo : kind);
  candidates.try_path(kind, binary + ".dwp");
  candidates.try_if_present(kind, real_path(binary) + ".dwp");
  candidates.try_if_present(kind, holder + ".dwp");
  candidates.try_if_present(kind, real_path(holder) + ".dwp");
  if (holder.ends_with(".debug")) candidates.try_if_present(kind, holder.substr(0, holder.rfind('.')) + ".dwp");
  candidates.try_if_present(kind, fmt::format("{}{}.dwp", system_debug_folder, real_path(binary)));
  for (const std::string& folder : search_.options().debug_dirs) {
    candidates.try_if_present(kind, join_path(folder, base_name(binary)) + ".dwp");
  }
  for (size_t index = 0; index < wanted.size() && !candidates.has_match(); ++index) {
    const auto [first, end] = paths_in_debug_dirs().equal_range(wanted[index]);
    const auto found = std::find_if(first, end, [](const auto& entry) { return entry.second.ends_with(".dwp"); });
    if (found != end) candidates.try_path(kind, found->second);
  }
  Package package{.complaint = candidates.complaint()};
  package.file = candidates.choose();
  if (package.file != nullptr) package.ids = dwarf::split_unit_ids(package.file->debug_sections());
  return package;
}

const Binary& SplitFiles::find_loose(const dwarf::SplitReference& unit) const {
  constexpr HomeKind kind = HomeKind::dwo;
  const std::string recorded = place_of_recorded(search_.options(), join_path(unit.compile_directory, unit.name));
  Candidates candidates(search_, holder_of(format(), {unit.id}));
  candidates.try_path(kind, recorded);
  // A reproducible build records "." as its folder, and a release may carry the files beside the binary.
  const auto try_near = [&](const std::string& neighbour) {
    for (const std::string_view name :
         {std::string_view(recorded), kept_off_network(unit.name), base_name(unit.name)}) {
      candidates.try_if_present(kind, join_path(directory_of(neighbour), name));
    }
  };
  try_near(search_.binary().path());
  if (!candidates.has_match()) try_near(real_path(search_.binary().path()));
  try_near(skeletons_.path());
  if (!candidates.has_match()) {
    const auto [first, end] = paths_in_debug_dirs().equal_range(unit.id);
    for (auto entry = first; entry != end; ++entry) {
      if (entry->second.ends_with(".dwo")) candidates.try_path(kind, entry->second);
    }
  }
  Reason complaint = candidates.complaint();
  if (const Binary* file = candidates.choose()) return *file;
  if (!complaint) complaint = package_.peek()->complaint;
  if (complaint) throw Error(complaint);
  fail(ReasonCode::split_dwarf_missing, "the split DWARF file {} was not found", recorded);
}

const Binary& SplitFiles::find(const dwarf::SplitReference& unit) const {
  const Package& package = package_.get([&] {
    try {
      return find_package();
    } catch (const Error& error) {
      return Package{.complaint = error.reason()};  // A damaged unit elsewhere need not hide this one's own file.
    }
  });
  if (std::ranges::binary_search(package.ids, unit.id)) return *package.file;
  std::unique_lock lock(mutex_);
  const Lazy<const Binary*>& slot = loose_[{unit.id, std::string(unit.name)}];
  lock.unlock();
  return *slot.get([&] { return &find_loose(unit); });
}

}  // namespace inspect
