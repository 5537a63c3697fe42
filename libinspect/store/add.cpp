#include "store/add.h"

#include <algorithm>
#include <set>

#include "debug_report/report.h"
#include "debug_report/summary.h"
#include "debuginfo/breakpad/file.h"
#include "debuginfo/dwarf/source.h"
#include "locate/debug_sources.h"
#include "locate/folders.h"
#include "locate/index_homes.h"
#include "locate/store_layout.h"
#include "object/breakpad_binary.h"
#include "object/open.h"
#include "store/indexer.h"
#include "support/new_file.h"
#include "support/parallel.h"
#include "support/path.h"

namespace inspect::store {
namespace {

/// One file that is to be in the store.
struct Filing {
  const Binary* file = nullptr;
  std::string_view label;
  std::string path;
  /// The parts of the build with this identity that the file is. Split DWARF is none of them.
  Identity identity;
  std::vector<Part> parts;
  bool is_present = false;
};

/// Null if nothing is there, or it cannot be read.
BinaryPtr open_stored(const std::string& path) {
  BinaryPtr file;
  if (FileStamp::of(path)) ignoring_damage([&] { file = open_one(path, {.origin = PathOrigin::recorded}); });
  return file;
}

bool holds_bytes(const std::string& path, Bytes bytes) {
  if (FileStamp::of(path).size != bytes.size()) return false;
  return as_text(with_context(path, [&] { return MappedFile::open(path, PathOrigin::recorded); })->bytes()) ==
         as_text(bytes);
}

/// Whether one is the other with its DWARF stripped. A release often has both.
bool is_stripped_twin(const Binary& one, const Binary& other) {
  return one.has_dwarf() != other.has_dwarf() && std::ranges::all_of(one.sections(), [&](const Section& section) {
           if (!section.is_code || section.size == 0) return true;
           const Section* twin = other.section_at({section.address});
           return twin != nullptr && as_text(one.contents(section)) == as_text(other.contents(*twin));
         });
}

std::multiset<index::Fingerprint> fingerprints_in(const index::Provenance& provenance, SourceKind kind) {
  std::multiset<index::Fingerprint> fingerprints;
  for (const index::SourceFile& source : provenance.sources) {
    if (source.kind == kind) fingerprints.insert(source.fingerprint);
  }
  return fingerprints;
}

/// Whether two sets of debug info cannot both be of one build: each has a file of some kind that the other lacks.
bool contradicts(const index::Provenance& one, const index::Provenance& other) {
  for (const SourceKind kind : {SourceKind::dwarf, SourceKind::debug_map, SourceKind::pdb, SourceKind::stabs,
                                SourceKind::pclntab, SourceKind::breakpad}) {
    const auto ours = fingerprints_in(one, kind);
    const auto theirs = fingerprints_in(other, kind);
    if (!std::ranges::includes(ours, theirs) && !std::ranges::includes(theirs, ours)) return true;
  }
  return false;
}

/// An index is replaced only by one that was made from more.
auto merit_of(const index::Provenance& provenance) {
  const int kind = provenance.sources.empty() ? -100 : -static_cast<int>(provenance.sources[0].kind);
  return std::tuple(kind, provenance.is_complete, provenance.had_code, provenance.sources.size());
}

class Addition {
 public:
  Addition(const std::string& root, const BinaryPtr& binary, const AddOptions& options)
      : root_(root),
        binary_(*binary),
        options_(options),
        module_(std::make_unique<Module>(binary, SearchContext(search_options(root, options)))) {}

  AddResult run() {
    if (const Binary* holder = module_->dwarf_homes().main()) {
      dwarf::unpack_ahead(holder->debug_sections(), options_.threads, [&] {
        indexer_.emplace(*module_);
        module_->symbols().named("main");  // This builds the table of names, which the report needs.
      });
    }
    const DebugReport report = make_debug_report(*module_, options_.threads);
    provenance_ = {.had_code = has_code(binary_),
                   .is_complete = report.is_usable() && report.damage.empty() &&
                                  report.split_units.lost() + report.supplements.lost() == 0,
                   .abilities = report.abilities,
                   .sources = describe_sources(module_->search())};
    if (!provenance_.is_complete) result_.shortfall = summary_of(report);
    if (!options_.index_only) plan_files(report);
    for (const Home& home : report.homes) {
      if (home.file != nullptr) result_.files_read.emplace_back(home.file->name(), home.file->identity());
    }

    create_store(root_);
    {
      const FolderLock lock(in_store(path_of(key_of(binary_.identity()))));
      for (Filing& filing : filings_) compare_with_stored(filing);
      const bool needs_index = weigh_stored_index();
      if (result_.conflict.empty()) write_files(needs_index);
    }
    close_module();
    return std::move(result_);
  }

 private:
  static SearchOptions search_options(const std::string& root, const AddOptions& options) {
    SearchOptions search = options.search;
    search.use_indexes = false;
    search.allow_mismatch = false;
    // A binary may come after its debug file.
    if (is_store(root)) search.debug_dirs.push_back(root);
    return search;
  }

  std::string in_store(const std::string& path) const { return join_path(root_, path); }

  /// `named_path` is the place in Microsoft's or Breakpad's layout, if the file has one.
  void plan(const Binary& file, Part part, const std::string& named_path = {}) {
    const Identity& identity = binary_.identity();
    const auto same = std::ranges::find(filings_, &file, &Filing::file);
    if (same != filings_.end()) return same->parts.push_back(part);
    // Timestamps can repeat, so another build may have taken that place.
    const BinaryPtr occupant = named_path.empty() ? nullptr : open_stored(in_store(named_path));
    const bool is_free = !named_path.empty() && (occupant == nullptr || is_same_build(occupant->identity(), identity));
    filings_.push_back({&file, name_of(part), is_free ? named_path : path_of(identity, part), identity, {part}});
  }

  void plan_files(const DebugReport& report) {
    const Identity& identity = binary_.identity();
    const ImageNames names = image_names_of(binary_);
    const bool is_pe = binary_.format() == Format::pe;
    if (is_pe && has_code(binary_)) plan(binary_, Part::executable, image_path(names));
    if (report.dwarf) plan(*report.dwarf->file, Part::debuginfo);
    if (!is_pe && has_code(binary_)) plan(binary_, Part::executable);

    const std::string folder = path_of(key_of(identity));
    for (const Home& home : report.homes) {
      if (home.file == nullptr) continue;
      const Binary& file = *home.file;
      if (home.kind == HomeKind::pdb) {
        plan(file, Part::debuginfo, pdb_path(names.pdb, identity));
        // With DWARF too, the PDB is found by its name alone.
        if (report.dwarf) filings_.back().parts.clear();
      } else if (home.kind == HomeKind::breakpad) {
        plan(file, Part::breakpad, breakpad_path(breakpad_file_of(file).header().name, identity));
      } else if (home.kind == HomeKind::dwz && file.identity()) {
        filings_.push_back(
            {&file, "dwz", path_of(file.identity(), Part::debuginfo), file.identity(), {Part::debuginfo}});
      } else if (home.kind == HomeKind::dwz) {
        module_->search().warn(file.name() + " has no build ID to be filed by, so only the index has its names");
      } else if (home.kind == HomeKind::dwp) {
        filings_.push_back({&file, "dwp", folder + "/debuginfo.dwp"});
      } else if (home.kind == HomeKind::dwo && std::ranges::count(filings_, &file, &Filing::file) == 0) {
        const std::vector<u64> ids = dwarf::split_unit_ids(file.debug_sections());
        filings_.push_back({&file, "dwo", fmt::format("{}/{:016x}.dwo", folder, ids.at(0))});
      }
    }
    // A debug file with no DWARF still has the symbols.
    if (filings_.empty()) plan(binary_, Part::debuginfo);
  }

  void note_conflict(const Filing& filing, const std::string& path) {
    if (!result_.conflict.empty()) return;
    result_.conflict =
        fmt::format("{} has the same identity as {}, and other contents", in_store(path), filing.file->name());
  }

  void compare_with_stored(Filing& filing) {
    const Bytes bytes = filing.file->origin().bytes;
    for (const Part part : std::vector(filing.parts)) {
      const std::string path = path_of(filing.identity, part);
      if (!FileStamp::of(in_store(path))) continue;
      if (holds_bytes(in_store(path), bytes)) {
        // It may have been filed under another name.
        const std::string target = target_of_link(root_, path);
        filing.path = target.empty() ? path : target;
        continue;
      }
      const BinaryPtr stored = open_stored(in_store(path));
      if (part != Part::executable || stored == nullptr || !is_stripped_twin(*filing.file, *stored))
        return note_conflict(filing, path);
      std::erase(filing.parts, part);
      if (filing.parts.empty()) filing.file = nullptr;
      if (filing.parts.empty()) return;
      filing.path = path_of(filing.identity, filing.parts[0]);
    }
    filing.is_present = static_cast<bool>(FileStamp::of(in_store(filing.path)));
    if (filing.is_present && !holds_bytes(in_store(filing.path), bytes)) note_conflict(filing, filing.path);
  }

  /// Returns whether a new index is needed.
  bool weigh_stored_index() {
    const std::string path = in_store(path_of(binary_.identity(), Part::index));
    // An index must also agree with a debug file that is stored, even if nothing else is to be added.
    if (const BinaryPtr stored =
            options_.index_only ? open_stored(in_store(path_of(binary_.identity(), Part::debuginfo))) : nullptr) {
      const SourceKind kind = stored->format() == Format::pdb ? SourceKind::pdb : SourceKind::dwarf;
      if (contradicts(provenance_, {.sources = {describe_source(kind, *stored)}}))
        result_.conflict = stored->path() + " has the same identity, and other debug info";
    }
    if (!FileStamp::of(path)) return true;
    index::Provenance stored;
    try {
      const BinaryPtr file = open_one(path, {.origin = PathOrigin::recorded});
      if (file->format() != Format::index || file->identity() != binary_.identity())
        fail("it is not this build's index");
      stored = index::read_provenance(index_file_of(*file));
      if (contradicts(provenance_, stored)) {
        if (result_.conflict.empty())
          result_.conflict =
              fmt::format("{} has the same identity, and was {}, which differs", path, describe_origin(stored));
        return false;
      }
      index_file_of(*file).check_all();
    } catch (const Error& error) {
      if (error.code() == ReasonCode::unsupported || error.code() == ReasonCode::unreadable_file) throw;
      module_->search().warn(path + " was damaged, and is made again");
      return true;
    }
    const bool is_better = merit_of(provenance_) > merit_of(stored);
    if (!is_better && stored.is_complete) result_.shortfall.clear();
    return is_better;
  }

  /// A file that was rewritten while it was being read may have given parts of two builds.
  void require_unchanged() const {
    const FileWatch::Finding finding = module_->search().files().check_now();
    if (finding.change == FileChange::overwritten)
      fail(ReasonCode::file_changed, "{} was overwritten while it was being read", finding.path);
  }

  void write_file(const Filing& filing) {
    if (!filing.is_present) {
      NewFile file(root_);
      file.append(filing.file->origin().bytes);
      require_unchanged();
      // Where the disk has no locks, another writer may have come first.
      if (!file.publish(in_store(filing.path)) && !holds_bytes(in_store(filing.path), filing.file->origin().bytes))
        return note_conflict(filing, filing.path);
    }
    for (const Part part : filing.parts) add_links(root_, filing.identity, part, filing.path);
    result_.files.push_back({filing.label, filing.path, !filing.is_present});
  }

  /// The checksums are for verifying. The marks spare a lookup from reading a stored source to see that it is the same.
  void record_stored_files() {
    for (const Filing& filing : filings_) {
      if (filing.file == nullptr) continue;
      const Bytes bytes = filing.file->origin().bytes;
      provenance_.stored_files.push_back({filing.path, {bytes.size(), crc32_of(bytes)}});
      for (index::SourceFile& source : provenance_.sources) {
        const bool is_copy = source.kind != SourceKind::debug_map && source.path == source_path_of(*filing.file);
        if (const u64 mark = is_copy ? settled_change_mark(in_store(filing.path)) : 0)
          source.change_marks.push_back(mark);
      }
    }
  }

  /// This is the last use of the module.
  void write_index(const std::string& path) {
    record_stored_files();
    NewFile file(root_);
    if (!indexer_) indexer_.emplace(*module_);
    const std::string damage = indexer_->add_rows(options_.threads);
    require_unchanged();
    provenance_.is_complete &= damage.empty();
    if (result_.shortfall.empty() && !damage.empty())
      result_.shortfall = "Part of the debug info is damaged: " + damage;
    // Giving back the unpacked sections takes about as long as writing the file.
    parallel_for(2, options_.threads, [&](size_t task, unsigned /*worker*/) {
      if (task == 1) return close_module();
      indexer_->write(provenance_, options_.threads, [&](Bytes bytes) { file.append(bytes); });
      file.publish_over(path);
    });
  }

  void close_module() {
    if (module_ != nullptr) result_.warnings = module_->search().take_warnings();
    module_.reset();
  }

  /// The index goes last, so a build that has one is whole.
  void write_files(bool needs_index) {
    for (const Filing& filing : filings_) {
      if (filing.file != nullptr && result_.conflict.empty()) write_file(filing);
    }
    if (!result_.conflict.empty()) return;
    const std::string path = path_of(binary_.identity(), Part::index);
    if (needs_index) write_index(in_store(path));
    result_.files.push_back({name_of(Part::index), path, needs_index});
  }

  const std::string& root_;
  const Binary& binary_;
  const AddOptions& options_;
  std::unique_ptr<Module> module_;
  std::optional<Indexer> indexer_;
  index::Provenance provenance_;
  std::vector<Filing> filings_;
  AddResult result_;
};

/// An index that was made elsewhere is filed as it is.
AddResult add_index(const std::string& root, const Binary& file) {
  with_context(file.name(), [&] { index_file_of(file).check_all(); });
  create_store(root);
  const std::string path = path_of(file.identity(), Part::index);
  NewFile copy(root);
  copy.append(file.origin().bytes);
  const bool is_new = copy.publish(join_path(root, path));
  if (is_new || holds_bytes(join_path(root, path), file.origin().bytes))
    return {.files = {{name_of(Part::index), path, is_new}}};
  return {.conflict =
              fmt::format("{} has the same identity as {}, and other contents", join_path(root, path), file.name())};
}

}  // namespace

AddResult add(const std::string& root, const BinaryPtr& binary, const AddOptions& options) {
  constexpr size_t longest_identity = 128;
  if (!binary->identity()) {
    const Format format = binary->image_format();
    fail(ReasonCode::no_identity, "it has no {} to be filed by{}",
         format == Format::elf     ? "build ID"
         : format == Format::macho ? "UUID"
                                   : "GUID",
         binary->kind() == FileKind::object ? "; store the program that it is linked into"
         : format == Format::elf            ? "; link it with -Wl,--build-id"
         : format == Format::macho          ? "; link it without -no_uuid"
                                            : "; link it with /DEBUG, or MinGW's -Wl,--build-id");
  }
  if (binary->identity().digits.size() > longest_identity)
    fail(ReasonCode::over_limit, "its build ID has over {} digits", longest_identity);
  if (binary->kind() == FileKind::core) fail(ReasonCode::crash_file, "it is a core dump");
  return binary->format() == Format::index ? add_index(root, *binary) : Addition(root, binary, options).run();
}

}  // namespace inspect::store
