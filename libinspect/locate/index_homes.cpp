#include "locate/index_homes.h"

#include <algorithm>

#include "locate/debug_sources.h"
#include "locate/folder_index.h"
#include "locate/folders.h"
#include "locate/symbol_servers.h"
#include "object/breakpad_binary.h"
#include "object/open.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect {
namespace {

/// Keeps the most complete of the indexes that it is shown.
class IndexSearch {
 public:
  explicit IndexSearch(Search& search) : search_(search) {}

  /// Whether it is worth no more time to look for a better one.
  bool has_complete_index() const { return best_ != nullptr && provenance_.is_complete; }

  void try_path(const std::string& path) {
    if (!is_present(path) || is_folder(path)) return;
    try {
      try_file(open_one(path, {.origin = PathOrigin::recorded}));
    } catch (const Error& error) {
      turn_down_unreadable(path, error);
    }
  }

  /// `file` may be null.
  void try_file(const BinaryPtr& file) {
    if (file == nullptr || std::ranges::count(search_.homes(), file->name(), &Home::path) != 0) return;
    try {
      if (file->format() != Format::index) fail("it is another kind of file ({})", file->describe());
      if (const std::string difference = identity_difference(file->identity(), search_.binary().identity());
          !difference.empty())
        return turn_down(file->name(), HomeStatus::mismatch, "is from another build: " + difference);
      index::Provenance provenance = index::read_provenance(index_file_of(*file));
      const auto merit = [](const index::Provenance& one) { return std::pair(completeness_of(one), one.had_code); };
      if (best_ != nullptr && merit(provenance) <= merit(provenance_)) return;
      best_ = file;
      provenance_ = std::move(provenance);
    } catch (const Error& error) {
      turn_down_unreadable(file->name(), error);
    }
  }

  /// Puts the best on record, and returns it unless debug info at hand differs from what it was made from.
  std::optional<FoundIndex> choose() {
    if (best_ == nullptr) return std::nullopt;
    const InfoAtHand at_hand = compare_info_at_hand(search_, provenance_);
    Home home{.kind = HomeKind::index, .path = best_->name(), .detail = "was " + describe_origin(provenance_)};
    std::optional<FoundIndex> found;
    if (at_hand.differing_file.empty()) {
      home.status = HomeStatus::found;
      home.file = best_.get() == &search_.binary() ? best_.get() : &search_.keep(best_);
      found = {home.file, std::move(provenance_), at_hand.exists};
    } else {
      home.status = HomeStatus::mismatch;
      home.detail += fmt::format(", and is passed over because {} differs from that", at_hand.differing_file);
    }
    search_.record(std::move(home));
    return found;
  }

 private:
  void turn_down(const std::string& path, HomeStatus status, std::string detail) {
    Home home{.kind = HomeKind::index, .path = path, .status = status, .detail = std::move(detail)};
    search_.warn("the index " + home.verdict());
    search_.record(std::move(home));
  }

  void turn_down_unreadable(const std::string& path, const Error& error) {
    turn_down(path, HomeStatus::unreadable, fmt::format("cannot be read: {}", without_context(path, error.what())));
  }

  Search& search_;
  BinaryPtr best_;
  index::Provenance provenance_;
};

/// Walking folders and asking servers are slow, so they wait until it is clear that a lookup would have to do both
/// anyway.
void try_far_places(IndexSearch& indexes, Search& search) {
  const SearchOptions& options = search.options();
  const Identity& identity = search.binary().identity();
  if (indexes.has_complete_index() || (options.debug_dirs.empty() && !has_symbol_servers(options, identity))) return;
  const ServerRequest request{identity, store::Part::index, image_names_of(search.binary())};
  indexes.try_file(ask_symbol_servers(request, search.context(), /*is_offline=*/true).file);
  if (indexes.has_complete_index() || compare_info_at_hand(search, {}).exists) return;

  for (const BinaryPtr& file : search.context().folders().find(options.debug_dirs, identity)) {
    if (file->format() == Format::index) indexes.try_file(file);
  }
  if (indexes.has_complete_index() || search.is_offline()) return;
  ServerResult result = ask_symbol_servers(request, search.context());
  indexes.try_file(result.file);
  for (Home& home : news_for(search, request, std::move(result))) search.record(std::move(home));
}

}  // namespace

std::optional<FoundIndex> find_index(Search& search) {
  const Binary& binary = search.binary();
  const SearchOptions& options = search.options();
  if (!options.use_indexes || !binary.identity()) return std::nullopt;
  IndexSearch indexes(search);
  if (binary.format() == Format::index) indexes.try_file(search.shared_binary());
  if (!options.debug_file.empty() && holds_format(options.debug_file, is_index)) indexes.try_path(options.debug_file);
  const bool is_named_by_user = binary.format() != Format::index && indexes.has_complete_index();
  for (const std::string& folder : is_named_by_user ? std::vector<std::string>() : options.debug_dirs) {
    indexes.try_path(join_path(folder, store::path_of(binary.identity(), store::Part::index)));
  }
  try_far_places(indexes, search);
  return indexes.choose();
}

Completeness completeness_of(const index::Provenance& provenance) {
  if (provenance.sources.empty()) return {};
  const SourceKind kind = provenance.sources[0].kind;
  const bool has_everything = kind == SourceKind::dwarf || kind == SourceKind::debug_map || kind == SourceKind::pdb;
  // The kinds are numbered best first.
  return {has_everything ? 2 : 1, provenance.is_complete, -static_cast<int>(kind)};
}

std::string describe_origin(const index::Provenance& provenance) {
  if (provenance.sources.empty()) return "made from a symbol table alone";
  const index::SourceFile& best = provenance.sources.front();
  const auto others = static_cast<u64>(std::ranges::count(provenance.sources, best.kind, &index::SourceFile::kind)) - 1;
  return fmt::format("made from {}{} ({}{})", best.path, others == 0 ? "" : " and " + count_of(others, "other file"),
                     name_of(best.kind), provenance.is_complete ? "" : ", incomplete");
}

}  // namespace inspect
