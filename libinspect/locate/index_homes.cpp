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

class IndexHunt {
 public:
  explicit IndexHunt(Search& search) : search_(search) {}

  /// Whether an index has been accepted, or debug info at hand has won over one.
  bool is_over() const { return found.has_value() || is_outranked_; }

  void try_path(const std::string& path) {
    if (is_over() || !FileStamp::of(path)) return;
    try {
      try_file(open_one(path, {.origin = PathOrigin::recorded}));
    } catch (const Error& error) {
      turn_down(path, HomeStatus::unreadable, fmt::format("cannot be read: {}", without_context(path, error.what())));
    }
  }

  /// Throws Error on damage.
  void try_file(const BinaryPtr& file) {
    if (file->format() != Format::index) fail("it is another kind of file ({})", file->describe());
    if (const std::string difference = identity_difference(file->identity(), search_.binary().identity());
        !difference.empty())
      return turn_down(file->name(), HomeStatus::mismatch, "is from another build: " + difference);

    index::Provenance provenance = index::read_provenance(index_file_of(*file));
    const InfoAtHand at_hand = compare_info_at_hand(search_, provenance);
    Home home{.kind = HomeKind::index, .path = file->name(), .detail = "was " + describe_origin(provenance)};
    if (at_hand.differing_file.empty()) {
      home.status = HomeStatus::found;
      home.file = file.get() == &search_.binary() ? file.get() : &search_.keep(file);
      found = {home.file, std::move(provenance), at_hand.exists};
    } else {
      home.status = HomeStatus::mismatch;
      home.detail += fmt::format(", and is passed over because {} differs from that", at_hand.differing_file);
      is_outranked_ = true;
    }
    search_.record(std::move(home));
  }

  void turn_down(const std::string& path, HomeStatus status, std::string detail) {
    Home home{.kind = HomeKind::index, .path = path, .status = status, .detail = std::move(detail)};
    search_.warn("the index " + home.verdict());
    search_.record(std::move(home));
  }

  std::optional<FoundIndex> found;

 private:
  Search& search_;
  bool is_outranked_ = false;
};

/// Walking folders and asking servers are slow, so they wait until it is clear that a lookup would have to do both
/// anyway.
void try_far_places(IndexHunt& hunt, Search& search) {
  const SearchOptions& options = search.options();
  const Identity& identity = search.binary().identity();
  if (hunt.is_over() || (options.debug_dirs.empty() && !has_symbol_servers(options, identity))) return;
  const ServerRequest request{identity, store::Part::index, image_names_of(search.binary())};
  hunt.try_path(ask_symbol_servers(request, search.context(), /*is_offline=*/true).path);
  if (hunt.is_over() || compare_info_at_hand(search, {}).exists) return;

  for (const BinaryPtr& file : search.context().folders().find(options.debug_dirs, identity)) {
    const bool is_new = std::ranges::count(search.homes(), file->name(), &Home::path) == 0;
    if (file->format() == Format::index && is_new) hunt.try_path(file->name());
  }
  if (hunt.is_over() || search.is_offline()) return;
  ServerResult result = ask_symbol_servers(request, search.context());
  for (Home& home : result.homes) {
    if (!is_verdict_on_file(home)) continue;
    if (home.is_turned_down()) search.warn(home.verdict());
    search.record(std::move(home));
  }
  hunt.try_path(result.path);
}

}  // namespace

std::optional<FoundIndex> find_index(Search& search) {
  const Binary& binary = search.binary();
  const SearchOptions& options = search.options();
  if (!options.use_indexes || !binary.identity()) return std::nullopt;
  IndexHunt hunt(search);
  if (binary.format() == Format::index) {
    try {
      hunt.try_file(search.shared_binary());
    } catch (const Error& error) {
      hunt.turn_down(binary.name(), HomeStatus::unreadable, fmt::format("cannot be read: {}", error.what()));
    }
    return hunt.found;
  }
  if (!options.debug_file.empty() && holds_format(options.debug_file, is_index)) hunt.try_path(options.debug_file);
  for (const std::string& folder : options.debug_dirs) {
    hunt.try_path(join_path(folder, store::path_of(binary.identity(), store::Part::index)));
  }
  try_far_places(hunt, search);
  return hunt.found;
}

std::string describe_origin(const index::Provenance& provenance) {
  if (provenance.sources.empty()) return "made from a symbol table alone";
  const index::SourceFile& best = provenance.sources.front();
  const auto others = static_cast<u64>(std::ranges::count(provenance.sources, best.kind, &index::SourceFile::kind)) - 1;
  return fmt::format("made from {}{} ({}{})", best.path, others == 0 ? "" : " and " + count_of(others, "other file"),
                     name_of(best.kind), provenance.is_complete ? "" : ", incomplete");
}

}  // namespace inspect
