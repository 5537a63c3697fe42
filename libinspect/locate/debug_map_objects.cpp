#include "locate/debug_map_objects.h"

#include <algorithm>

#include "locate/file_keys.h"
#include "locate/folder_index.h"
#include "locate/folders.h"
#include "locate/recorded_path.h"
#include "object/bundle.h"
#include "support/files.h"
#include "support/parallel.h"
#include "support/path.h"

namespace inspect {
namespace {

std::string with_member(std::string_view path, std::string_view member) {
  return member.empty() ? std::string(path) : fmt::format("{}({})", path, member);
}

ObjectVerdict make_verdict(std::string path, HomeStatus status, std::string cause) {
  std::string detail;
  switch (status) {
    case HomeStatus::found: break;
    case HomeStatus::mismatch: detail = "is stale: " + cause; break;
    case HomeStatus::unreadable: detail = "cannot be read: " + cause; break;
    case HomeStatus::missing: detail = cause.empty() ? "is missing" : "is missing: " + cause;
  }
  return {.home = {.kind = HomeKind::debug_map, .path = std::move(path), .status = status, .detail = std::move(detail)},
          .cause = std::move(cause)};
}

/// dsymutil's rule: `libName.dylib.dSYM` for a dylib, and otherwise `Name.framework.dSYM`.
std::string dsym_name_of(std::string_view library) {
  const std::string_view name = base_name(library);
  return fmt::format("{}{}.dSYM", name, name.find(".dylib") != std::string_view::npos ? "" : ".framework");
}

/// Where Xcode puts the dSYMs of a binary's libraries: beside it or its bundle, or in the archive's `dSYMs`.
void add_product_folders(const std::string& binary, std::vector<std::string>& folders) {
  folders.emplace_back(directory_of(binary));
  for (std::string folder(directory_of(binary)); folder.size() > 1; folder = std::string(directory_of(folder))) {
    if (is_bundle(folder)) folders.emplace_back(directory_of(folder));
    if (folder.ends_with(".xcarchive")) folders.push_back(join_path(folder, "dSYMs"));
  }
}

std::string why_missing(const stabs::MapObject& listed) {
  if (!listed.library.empty())
    return fmt::format("it came with a mergeable library, and {} was not found either", dsym_name_of(listed.library));
  const bool is_lto = listed.path.starts_with("/tmp/lto.o") || listed.path.starts_with("/tmp/lto.tmp");
  return is_lto ? "the linker keeps what LTO compiles only if it is given -object_path_lto" : "";
}

/// Of several places' verdicts, the one that is worth most is reported.
int worth_of(const ObjectVerdict& verdict) {
  if (verdict.is_trusted()) return 4;
  if (verdict.doubt) return 3;
  if (verdict.home.objection == Home::Objection::outside) return 2;
  return verdict.home.status != HomeStatus::missing ? 1 : 0;
}

bool has_listed_symbol(const ObjectVerdict& verdict) {
  return verdict.atoms.empty() || !verdict.object->commons().empty() ||
         std::ranges::any_of(verdict.atoms, [](const macho::Atom* atom) { return atom != nullptr; });
}

}  // namespace

DebugMapObjects::DebugMapObjects(const Search& search)
    : search_(search), map_(search.binary()), verdicts_(map_.outline().objects().size()) {
  files_.reserve(verdicts_.size());
}

std::vector<std::string> DebugMapObjects::places_to_look(std::string_view recorded) const {
  const std::string path = place_of_recorded(search_.options(), recorded);
  std::vector<std::string> places{path};
  const auto add = [&](std::string place) {
    if (std::ranges::find(places, place) == places.end()) places.push_back(std::move(place));
  };
  // `-oso_prefix DIR` with no final slash turns DIR/a.o into /a.o, so even an absolute path may be a relative one.
  const std::string relative = path.substr(std::min(path.find_first_not_of('/'), path.size()));
  add(relative);
  add(join_path(directory_of(search_.binary().path()), relative));
  for (const std::string& folder : search_.options().debug_dirs) {
    // Each ending of the path, longest first. This also leads through links to folders, such as `bazel-out`.
    for (std::string_view ending = relative; !ending.empty();) {
      if (std::string place = join_path(folder, ending); path_exists(place)) add(std::move(place));
      ending.remove_prefix(std::min(ending.find_first_not_of('/', ending.find('/')), ending.size()));
    }
  }
  return places;
}

/// Those that share the longest ending with the recorded path come first.
std::vector<std::string> DebugMapObjects::namesakes_in_debug_dirs(std::string_view recorded) const {
  constexpr size_t most_namesakes = 64;
  const std::string_view name = base_name(recorded);
  std::vector<std::string> paths;
  for (const std::string& folder : search_.options().debug_dirs) {
    for (std::string& path : search_.context().folders().files_called(folder, name_key(name))) {
      if (base_name(path) == name) paths.push_back(std::move(path));
    }
  }
  std::ranges::stable_sort(paths, std::greater(), [&](const std::string& path) {
    return std::mismatch(path.rbegin(), path.rend(), recorded.rbegin(), recorded.rend()).first - path.rbegin();
  });
  paths.resize(std::min(paths.size(), most_namesakes));
  return paths;
}

std::optional<std::string> DebugMapObjects::find_file(std::string_view recorded) const {
  const std::vector<std::string> places = places_to_look(recorded);
  const auto found = std::ranges::find_if(places, path_exists);
  return found == places.end() ? std::nullopt : std::optional(*found);
}

/// The DWARF files that exist, of the dSYMs that have the library's name.
const std::vector<std::string>& DebugMapObjects::dsyms_of_library(std::string_view library) const {
  return cell_for(files_mutex_, library_dsyms_, library).get([&] {
    std::vector<std::string> folders = search_.options().debug_dirs;
    add_product_folders(real_path(search_.binary().path()), folders);
    if (library.starts_with('/')) add_product_folders(place_of_recorded(search_.options(), library), folders);
    const std::string inside = fmt::format("{}/Contents/Resources/DWARF/{}", dsym_name_of(library), base_name(library));
    std::vector<std::string> paths;
    for (const std::string& folder : folders) {
      if (std::string path = join_path(folder, inside); path_exists(path)) paths.push_back(std::move(path));
    }
    return paths;
  });
}

/// Null if there is no such file. An archive is opened once for all of its members.
const ObjectFile* DebugMapObjects::open(const std::string& path) const {
  std::unique_lock lock(files_mutex_);
  const auto& file = files_[path];
  lock.unlock();
  const auto read = [&]() -> std::unique_ptr<ObjectFile> {
    try {
      const auto mapping = MappedFile::open(path, PathOrigin::recorded);
      search_.files().add_part(*mapping);
      return std::make_unique<ObjectFile>(mapping, search_.binary().arch());
    } catch (const Error&) {
      if (path_exists(path)) throw;
      return nullptr;
    }
  };
  return file.get(read).get();
}

void DebugMapObjects::check_dates(const stabs::MapObject& listed, ObjectVerdict& verdict) const {
  const Binary& image = search_.binary();
  const auto siblings = [&] { return sibling_dates_.get([&] { return read_sibling_dates(map_.outline(), image); }); };
  std::string evidence = why_recompiled(verdict.object->binary(), listed, image, siblings);
  if (evidence.empty()) return;
  verdict.cause = "it " + evidence;
  verdict.home.status = HomeStatus::mismatch;
  verdict.home.objection = Home::Objection::recompiled;
  verdict.home.detail = std::move(evidence);
  verdict.doubt = verdict.home.reason();
}

ObjectVerdict DebugMapObjects::judge_at(const std::string& path, const stabs::MapObject& listed) const {
  const std::string name = with_member(path, listed.member);
  const ObjectFile* file = open(path);
  if (file == nullptr) return make_verdict(name, HomeStatus::missing, why_missing(listed));

  std::optional<ObjectVerdict> first_stale;
  for (const ObjectCandidate* candidate : file->candidates(listed)) {
    ObjectCandidate::Match match = candidate->match(listed, search_.binary());
    const bool is_fresh = match.difference.empty();
    const auto date = static_cast<u64>(candidate->binary().origin().modified);
    if (is_fresh && listed.timestamp != 0 && listed.timestamp != date) match.difference = "only its timestamp differs";
    ObjectVerdict verdict =
        make_verdict(name, is_fresh ? HomeStatus::found : HomeStatus::mismatch, std::move(match.difference));
    verdict.object = candidate;
    verdict.atoms = std::move(match.atoms);
    verdict.has_namesakes = file->repeats(listed.member);
    verdict.is_shadowed = verdict.has_namesakes && file->is_shadowed(*candidate);
    if (is_fresh) {
      check_dates(listed, verdict);
      return verdict;
    }
    if (!first_stale) first_stale = std::move(verdict);
  }
  if (first_stale) return std::move(*first_stale);
  return make_verdict(name, HomeStatus::missing, "the file is there, but holds no such object");
}

ObjectVerdict DebugMapObjects::judge_library_dsym(const std::string& path, const stabs::MapObject& listed) const {
  const ObjectFile* file = open(path);
  const ObjectCandidate* dsym = file != nullptr ? file->whole() : nullptr;
  if (dsym == nullptr || dsym->binary().macho() == nullptr || dsym->binary().kind() != FileKind::debug_info)
    fail("it is not a dSYM");
  if (!search_.binary().arch().extends(dsym->binary().arch())) fail("it is for {}", dsym->binary().arch().name());
  ObjectCandidate::Match match = dsym->match_as_dsym(listed);
  const HomeStatus status = match.difference.empty() ? HomeStatus::found : HomeStatus::mismatch;
  ObjectVerdict verdict = make_verdict(path, status, std::move(match.difference));
  verdict.object = dsym;
  verdict.atoms = std::move(match.atoms);
  return verdict;
}

/// The first place with the right object; failing that, the first with anything at all. The object comes before its
/// library's dSYM, because only the object's code can be compared with the binary's.
ObjectVerdict DebugMapObjects::judge(const stabs::MapObject& listed) const {
  std::optional<ObjectVerdict> best;
  const auto is_found_at = [&](const std::string& path, bool is_dsym) {
    ObjectVerdict verdict;
    try {
      verdict = is_dsym ? judge_library_dsym(path, listed) : judge_at(path, listed);
    } catch (const Error& error) {
      verdict = make_verdict(with_member(path, is_dsym ? "" : listed.member), HomeStatus::unreadable, error.what());
    }
    if (verdict.object != nullptr && !search_.context().admits(path)) {
      if (!verdict.is_trusted()) return false;
      verdict = {.home = outside_home(HomeKind::debug_map, verdict.home.path)};
    }
    if (!best || worth_of(verdict) > worth_of(*best)) best = std::move(verdict);
    return best->is_trusted();
  };
  // With no N_OSO, the path is the library's own install name.
  if (listed.path != listed.library) {
    for (const std::string& path : places_to_look(listed.path)) {
      if (is_found_at(path, false)) return std::move(*best);
    }
    // A build has many objects of one name, so one that is found by that alone must show that it is the right one.
    for (const std::string& path : namesakes_in_debug_dirs(listed.path)) {
      ObjectVerdict before = *best;
      if (is_found_at(path, false) && has_listed_symbol(*best)) return std::move(*best);
      if (!best->doubt) best = std::move(before);
    }
  }
  if (!listed.library.empty()) {
    for (const std::string& path : dsyms_of_library(listed.library)) {
      if (is_found_at(path, true)) break;
    }
  }
  return best ? std::move(*best) : make_verdict(std::string(listed.path), HomeStatus::missing, why_missing(listed));
}

const ObjectVerdict& DebugMapObjects::verdict(size_t index) const {
  return *verdicts_[index].get([&] { return std::make_unique<ObjectVerdict>(judge(map_.object(index))); });
}

void DebugMapObjects::judge_all(unsigned threads) const {
  parallel_for(verdicts_.size(), threads, [&](size_t index, unsigned) { verdict(index); });
}

std::optional<u64> DebugMapObjects::address_of(const stabs::MapSymbol& symbol) const {
  return symbol.address ? symbol.address : global_address(symbol.name());
}

/// A hidden global has become a local, and is marked as such unless it went through `ld -r` first. So a plain local
/// will do if there is nothing better, and two equally good symbols give no answer.
DebugMapObjects::Globals DebugMapObjects::read_globals() const {
  Globals globals;
  const macho::SymbolTable table(*search_.binary().macho());
  for (u64 index = 0; index < table.size(); ++index) {
    const macho::Symbol symbol = table[index];
    if (!symbol.is_in_section()) continue;
    const Global global{symbol.value, symbol.is_external() || symbol.is_private_external()};
    const auto [entry, is_new] = globals.try_emplace(symbol.name(), global);
    if (!is_new && global.is_marked == entry->second.is_marked) entry->second.address.reset();
    if (global.is_marked && !entry->second.is_marked) entry->second = global;
  }
  return globals;
}

std::optional<u64> DebugMapObjects::global_address(std::string_view name) const {
  const Globals& globals = globals_.get([&] { return read_globals(); });
  const auto found = globals.find(name);
  return found == globals.end() ? std::nullopt : found->second.address;
}

}  // namespace inspect
