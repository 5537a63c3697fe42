#include "store/index_choice.h"

#include <algorithm>
#include <set>

#include "locate/debug_sources.h"
#include "locate/index_homes.h"
#include "object/open.h"

namespace inspect::store {
namespace {

SourceKind best_kind_of(const index::Provenance& provenance) {
  return provenance.sources.empty() ? SourceKind::none : provenance.sources[0].kind;
}

/// Whether every file of the best kind in `added` is one that `stored` was made from.
bool has_known_sources(const index::Provenance& added, const index::Provenance& stored) {
  std::set<index::Fingerprint> known;
  for (const index::SourceFile& source : stored.sources) known.insert(source.fingerprint);
  return std::ranges::all_of(added.sources, [&](const index::SourceFile& source) {
    return source.kind != best_kind_of(added) || known.contains(source.fingerprint);
  });
}

size_t count_kinds(const index::Provenance& provenance) {
  std::set<SourceKind> kinds;
  for (const index::SourceFile& source : provenance.sources) kinds.insert(source.kind);
  return kinds.size();
}

}  // namespace

std::unique_ptr<Module> stored_module(const std::string& root, const BinaryPtr& file) {
  const bool is_index = file->format() == Format::index;
  SearchOptions options{.use_indexes = is_index};
  if (!is_index) options.debug_dirs = {root};
  auto module = std::make_unique<Module>(file, SearchContext(std::move(options)));
  module->search().stay_offline();
  return module;
}

IndexChoice::IndexChoice(const std::string& root, const BuildFolder& folder, const Module& module,
                         const index::Provenance& provenance, unsigned threads) {
  open_stored(folder, module);
  compare(root, folder, module, provenance, threads);
  if (stored_ == nullptr || !conflict_.empty()) return;
  const auto merit = [](const index::Provenance& one, int gain) {
    return std::tuple(completeness_of(one), gain, one.had_code, count_kinds(one));
  };
  const auto order = merit(provenance, gain_) <=> merit(stored_provenance_, 0);
  needs_new_index_ =
      order != 0 ? order > 0 : module.symbols().all().size() > stored_module(root, stored_)->symbols().all().size();
}

void IndexChoice::open_stored(const BuildFolder& folder, const Module& module) {
  const std::string path = folder.path_to(name_of(Part::index));
  if (!FileStamp::of(path)) return;
  try {
    const BinaryPtr file = open_one(path, {.origin = PathOrigin::recorded});
    if (file->format() != Format::index || file->identity() != module.binary().identity())
      fail("it is not this build's index");
    index_file_of(*file).check_all();
    stored_provenance_ = index::read_provenance(index_file_of(*file));
    stored_ = file;
  } catch (const Error& error) {
    if (error.code() == ReasonCode::unsupported || error.code() == ReasonCode::unreadable_file) throw;
    module.search().warn(path + " was damaged, and is made again");
  }
}

/// Only debug info of one kind is compared: a Breakpad file, say, leaves out much of the DWARF that it came from.
void IndexChoice::compare(const std::string& root, const BuildFolder& folder, const Module& module,
                          const index::Provenance& provenance, unsigned threads) {
  const SourceKind kind = best_kind_of(provenance);
  if (kind == SourceKind::none) return;
  BinaryPtr witness = stored_;
  if (stored_ != nullptr && best_kind_of(stored_provenance_) == kind) {
    const bool may_gain = !stored_provenance_.is_complete && !provenance.is_complete;
    if (has_known_sources(provenance, stored_provenance_) && !may_gain) return;
  } else {
    witness = folder.open(name_of(kind == SourceKind::breakpad ? Part::breakpad : Part::debuginfo));
    if (witness == nullptr || kind_of_lines_in(*witness) != kind) return;
    if (has_known_sources(provenance, {.sources = {describe_source(kind, *witness)}})) return;
  }
  const LineComparison comparison = compare_lines(module, *stored_module(root, witness), threads);
  gain_ = comparison.gain;
  if (!comparison.difference.empty())
    conflict_ = fmt::format("{} has the same identity, and other lines: {}", witness->path(), comparison.difference);
}

bool add_equivalent_sources(index::Provenance& provenance, const index::Provenance& other) {
  bool has_changed = false;
  for (const index::SourceFile& source : other.sources) {
    if (source.kind != best_kind_of(provenance) || source.kind == SourceKind::debug_map) continue;
    auto known = std::ranges::find(provenance.sources, source.fingerprint, &index::SourceFile::fingerprint);
    if (known == provenance.sources.end()) {
      provenance.sources.push_back(source);
      has_changed = true;
      continue;
    }
    for (const u64 mark : source.change_marks) {
      if (std::ranges::count(known->change_marks, mark) != 0) continue;
      known->change_marks.push_back(mark);
      has_changed = true;
    }
  }
  std::ranges::stable_sort(provenance.sources, {}, &index::SourceFile::kind);
  return has_changed;
}

void write_with_provenance(const Binary& index, const index::Provenance& provenance, unsigned threads,
                           const index::ByteSink& sink) {
  std::array<Bytes, index::table_count> tables;
  for (size_t number = 0; number < tables.size(); ++number) {
    const index::Table& table = index_file_of(index).table(static_cast<index::TableId>(number));
    tables[number] = table.bytes(0, table.size());
  }
  const index::Encoder encoded = index::encode_provenance(provenance);
  tables[static_cast<size_t>(index::TableId::provenance)] = encoded.bytes();
  index::write_file(tables, threads, sink);
}

}  // namespace inspect::store
