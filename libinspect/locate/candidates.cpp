#include "locate/candidates.h"

#include <algorithm>
#include <tuple>

#include "locate/folder_index.h"
#include "locate/folders.h"
#include "object/breakpad_binary.h"
#include "object/bundle.h"
#include "object/index_binary.h"
#include "object/open.h"
#include "object/pdb_binary.h"
#include "support/packed.h"

namespace inspect {

bool holds_format(const std::string& path, bool (*matches)(Bytes)) {
  // Most candidates are not there, and a process's first exception is slow.
  if (!is_file(path)) return false;
  bool found = false;
  ignoring_damage([&] { found = holds_format(*MappedFile::open(path, PathOrigin::recorded), matches); });
  return found;
}

bool holds_format(const MappedFile& file, bool (*matches)(Bytes)) {
  if (!is_compressed(packing_of(file.bytes()))) return matches(file.bytes());
  bool found = false;
  ignoring_damage([&] { found = matches(as_bytes(start_of_contents(file.bytes()))); });
  return found;
}

std::string identity_difference(const Identity& found, const Identity& wanted) {
  if (is_same_build(found, wanted)) return {};
  return fmt::format("it has {}, not {}", found.describe(), wanted.describe());
}

Candidates::Tried Candidates::judge(HomeKind kind, const BinaryPtr& file) const {
  const auto turn_down = [&](std::string detail) {
    return Tried{{.kind = kind, .path = file->name(), .status = HomeStatus::unreadable, .detail = std::move(detail)}};
  };
  if (file->format() != wanted_.format) return turn_down(fmt::format("is another kind of file ({})", file->describe()));
  if (!file->problems().empty() && !file->has_dwarf()) return turn_down("is damaged: " + file->problems().front());

  const std::string difference =
      wanted_.difference ? wanted_.difference(*file) : identity_difference(file->identity(), wanted_.identity);
  std::string defect = wanted_.defect ? wanted_.defect(*file) : "";
  if (difference.empty() && !defect.empty()) return {.home = turn_down(std::move(defect)).home, .defective = file};
  Home home = found_home(kind, *file);
  if (!difference.empty()) {
    home.status = HomeStatus::mismatch;
    home.file = nullptr;
    home.detail = "is from another build: " + difference;
  }
  return {std::move(home), defect.empty() ? file : nullptr};
}

Candidates::Tried Candidates::judge_path(HomeKind kind, const std::string& path, PathOrigin origin) const {
  if (!is_present(path)) return {{.kind = kind, .path = path, .detail = "is not there"}};
  std::string file_path = path;
  try {
    file_path = binary_in_bundle(path);
    const Contents contents = open_all(MappedFile::open(file_path, origin));
    if (contents.is_archive) fail("it is an archive");
    if (contents.binaries.empty()) fail("{}", contents.problems.empty() ? "it holds no binary" : contents.problems[0]);
    const auto fit = [&](const BinaryPtr& slice) {
      return std::tuple(wanted_.identity && slice->identity() == wanted_.identity, slice->format() == wanted_.format,
                        slice->arch() == search_.binary().arch(), slice->has_dwarf());
    };
    return judge(kind, *std::ranges::max_element(contents.binaries, {}, fit));
  } catch (const Error& error) {
    return {{.kind = kind,
             .path = file_path,
             .status = HomeStatus::unreadable,
             .detail = fmt::format("cannot be read: {}", without_context(file_path, error.what()))}};
  }
}

void Candidates::add(Tried tried) {
  if (tried.file != nullptr && !context().admits(tried.file->path())) {
    tried.file = nullptr;
    if (tried.home.status == HomeStatus::found) tried.home = outside_home(tried.home.kind, tried.home.path);
  }
  if (tried.home.status == HomeStatus::found) match_ = tried_.size();
  tried_.push_back(std::move(tried));
}

void Candidates::try_path(HomeKind kind, const std::string& path) {
  if (!has_match() && seen_.insert(real_path(path)).second) add(judge_path(kind, path, PathOrigin::recorded));
}

void Candidates::try_if_present(HomeKind kind, const std::string& path) {
  if (!has_match() && is_present(path)) try_path(kind, path);
}

void Candidates::try_debug_file(HomeKind kind) {
  const std::string& path = search_.options().debug_file;
  if (has_match() || path.empty() || holds_format(path, is_index)) return;
  if (holds_format(path, is_breakpad_file) != (wanted_.format == Format::breakpad)) return;
  if (search_.binary().image_format() == Format::pe && holds_format(path, is_pdb) != (wanted_.format == Format::pdb))
    return;
  seen_.insert(real_path(path));
  add(judge_path(kind, path, PathOrigin::user));
  const Tried& tried = tried_.back();
  if (tried.file != nullptr && search_.options().allow_mismatch) match_ = tried_.size() - 1;
  if (!has_match()) search_.warn("the debug file " + tried.home.verdict());
}

void Candidates::try_debug_dirs(HomeKind kind) {
  if (!wanted_.identity) return;
  std::vector<std::string> folders = search_.options().debug_dirs;
  // An AAB, or a zip of an app and its dSYM, brings the debug file with it.
  if (!search_.binary().origin().member.empty()) folders.insert(folders.begin(), search_.binary().path());
  for (const std::string& folder : folders) {
    if (has_match()) return;
    const size_t before = tried_.size();
    for (const BinaryPtr& file : context().folders().find({folder}, wanted_.identity)) {
      const bool is_the_binary = real_path(file->name()) == real_path(search_.binary().name());
      if (file->format() != wanted_.format || is_the_binary || has_match()) continue;
      if (seen_.insert(real_path(file->name())).second) add(judge(kind, file));
    }
    if (tried_.size() == before) {
      note({.kind = kind, .path = folder, .detail = "holds no debug file with " + wanted_.identity.describe()});
    }
  }
}

void Candidates::try_unpacked(HomeKind kind, const BinaryPtr& file, Compression compression) {
  Tried tried = judge(kind, file);
  tried.home.compression = compression;
  add(std::move(tried));
}

Reason Candidates::complaint() const {
  const auto found = std::ranges::find_if(tried_, [](const Tried& tried) { return tried.home.is_turned_down(); });
  return found == tried_.end() ? Reason() : found->home.reason();
}

std::vector<const Binary*> Candidates::keep_defective() {
  std::vector<const Binary*> files;
  for (const Tried& tried : tried_) {
    if (tried.defective != nullptr) files.push_back(&search_.keep(tried.defective));
  }
  return files;
}

void Candidates::note(Home home) { tried_.push_back({std::move(home)}); }

const Binary* Candidates::choose() {
  auto chosen = match_ ? tried_.begin() + static_cast<std::ptrdiff_t>(*match_) : tried_.end();
  if (!match_ && search_.options().allow_mismatch) {
    chosen = std::ranges::find_if(tried_, [](const Tried& tried) { return tried.file != nullptr; });
  }
  const Binary* file = chosen != tried_.end() ? &search_.keep(chosen->file) : nullptr;
  for (Tried& tried : tried_) {
    Home& home = tried.home;
    home.file = tried.file.get() == file ? file : nullptr;
    if (home.file != nullptr && home.status == HomeStatus::mismatch) {
      home.detail += "; it is used all the same, so answers may be wrong";
      search_.warn(home.verdict());
      search_.add_doubt(home.reason());
    }
    search_.record(std::move(home));
  }
  return file;
}

}  // namespace inspect
