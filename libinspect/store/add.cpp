#include "store/add.h"

#include <algorithm>
#include <ctime>
#include <utility>

#include "debug_report/summary.h"
#include "debuginfo/dwarf/source.h"
#include "locate/debug_sources.h"
#include "locate/file_keys.h"
#include "locate/folder_index.h"
#include "locate/folders.h"
#include "store/extras.h"
#include "store/index_choice.h"
#include "store/indexer.h"
#include "support/parallel.h"
#include "support/path.h"

namespace inspect::store {
namespace {

constexpr std::string_view index_name = "index";

void append_new(std::vector<std::string>& list, std::string_view text) {
  if (!text.empty() && fits_on_a_line(text) && std::ranges::count(list, text) == 0) list.emplace_back(text);
}

/// Throws if the file is one that a store has recorded, and has been damaged there. Adding it would vouch for it.
void require_intact_at_origin(const StoreOrigin& origin, const Binary& file) {
  const std::string real = real_path(file.path());
  for (const auto& [name, recorded] : origin.manifest.files) {
    if (!recorded.checksum || part_of(name) == StorePart::source) continue;
    const auto is_file = [&](const std::string& place) { return real_path(join_path(origin.root, place)) == real; };
    if (std::ranges::any_of(origin.manifest.places_of(name), is_file) &&
        recorded.checksum != checksum_of(file.origin().bytes))
      fail("{} has changed since it was stored; add the build from its original files", file.path());
  }
}

class Addition {
 public:
  Addition(const std::string& root, const BinaryPtr& binary, const AddOptions& options, const SearchContext& context)
      : root_(root), binary_(*binary), options_(options), origin_(store_origin_of(*binary)) {
    names_ = image_names_of(binary_);
    // A store calls its files by their parts, and remembers their names.
    const bool is_named_by_store = origin_ && !is_named_path(origin_->path);
    if (is_named_by_store && !is_index() && !origin_->manifest.names.empty()) names_.file = origin_->manifest.names[0];
    module_ = is_index() ? stored_module(root, binary) : std::make_unique<Module>(binary, context);
  }

  AddedBuild run(FilesRead& files_read) {
    if (is_supplement(binary_)) {
      if (origin_) require_intact_at_origin(*origin_, binary_);
      if (!options_.index_only) file_supplement({.file = &binary_});
      return finish();
    }
    if (is_index()) {
      with_context(binary_.name(), [&] { index_file_of(binary_).check_all(); });
      provenance_ = index::read_provenance(index_file_of(binary_));
    } else {
      survey(files_read);
    }
    {
      BuildFolder folder(root_, binary_.identity());
      const IndexChoice choice(root_, folder, *module_, provenance_, options_.threads);
      const std::string conflict = choice.conflict().empty() ? code_conflict(folder) : choice.conflict();
      if (conflict.empty()) {
        store(folder, choice);
      } else {
        result_ = {.status = AddStatus::conflict, .problem = {ReasonCode::other_build, conflict}};
      }
    }
    return finish();
  }

  /// The stored binary, if the index was left to be made from that. It has what a debug file lacks.
  const BinaryPtr& binary_to_index() const { return binary_to_index_; }

 private:
  bool is_index() const { return binary_.format() == Format::index; }

  AddedBuild finish() {
    result_.id = binary_.identity().text();
    close_module();
    if (result_.status != AddStatus::conflict)
      result_.status = std::ranges::any_of(result_.files, &StoreFile::is_new) ? AddStatus::added : AddStatus::present;
    return std::move(result_);
  }

  void survey(FilesRead& files_read) {
    if (const Binary* holder = module_->dwarf_homes().main()) {
      dwarf::unpack_ahead(holder->debug_sections(), options_.threads, [&] {
        indexer_.emplace(*module_, names_);
        module_->symbols().named("main");  // This builds the table of names, which the report needs.
      });
    }
    const DebugReport report = make_debug_report(*module_, options_.threads);
    provenance_ = {.had_code = has_code(binary_),
                   .is_complete = report.is_usable() && report.damage.empty() &&
                                  report.split_units.lost() + report.supplements.lost() == 0,
                   .abilities = report.abilities,
                   .sources = describe_sources(module_->search())};
    if (!provenance_.is_complete) result_.problem = {ReasonCode::debug_file_missing, summary_of(report)};
    std::vector<Filing> found = filings_of(report, names_, module_->search());
    for (const Filing& filing : found) {
      if (const auto origin = store_origin_of(*filing.file)) require_intact_at_origin(*origin, *filing.file);
    }
    if (!options_.index_only) filings_ = std::move(found);
    for (const Home& home : report.homes) {
      if (home.file != nullptr) files_read.emplace_back(home.file->name(), home.file->identity());
    }
  }

  std::string code_conflict(const BuildFolder& folder) const {
    const BinaryPtr stored = has_code(binary_) ? folder.open(name_of(Part::executable)) : nullptr;
    if (stored == nullptr || !has_other_code(binary_, *stored)) return {};
    return stored->path() + " has the same identity, and other code";
  }

  void add_extra_filings(const BuildFolder& folder) {
    if (options_.breakpad && !is_index() && binary_.format() != Format::breakpad) {
      breakpad_file_ = make_breakpad_file(root_, *module_, names_, options_.threads);
      std::erase_if(filings_, [](const Filing& filing) { return filing.name == name_of(Part::breakpad); });
      filings_.push_back(breakpad_filing(*breakpad_file_));
    }
    if (origin_ && (options_.sources || !options_.index_only))
      std::ranges::move(source_filings_from(*origin_, folder, module_->search()), std::back_inserter(filings_));
    if (options_.sources && !origin_) std::ranges::move(source_filings_of(*module_), std::back_inserter(filings_));
  }

  void store(BuildFolder& folder, const IndexChoice& choice) {
    add_extra_filings(folder);
    for (const Filing& filing : filings_) {
      if (filing.name != dwz_name) {
        offer(folder, filing, choice.gain());
      } else if (filing.file->identity() != binary_.identity()) {
        file_supplement(filing);
        folder.manifest().files[filing.name] = {result_.files.back().path};
      }
    }
    const bool has_new_file = std::ranges::any_of(result_.files, &StoreFile::is_new);
    const bool has_better_lines = choice.needs_new_index() || choice.gain() > 0;
    if (has_new_file && has_better_lines && !is_index() && !has_code(binary_) && !options_.index_only)
      binary_to_index_ = folder.open(name_of(Part::executable));
    describe_build(folder.manifest());
    const auto is_source = [](const auto& entry) { return part_of(entry.first) == StorePart::source; };
    result_.lacks_sources = options_.sources && std::ranges::none_of(folder.manifest().files, is_source);
    if (binary_to_index_ == nullptr) file_index(folder, choice, has_new_file);
    folder.commit();
  }

  /// Keeps the better of the offered file and the stored one.
  void offer(BuildFolder& folder, const Filing& filing, int gain) {
    const Manifest::File* recorded = folder.manifest().find(filing.name);
    bool is_new = false;
    if (folder.holds(filing.name, filing.bytes())) {
      folder.record(filing.name, std::string(recorded->path), checksum_of(filing.bytes()));
    } else if (const BinaryPtr stored = filing.file != nullptr ? folder.open(filing.name) : nullptr;
               stored != nullptr && !is_better(filing, *stored, gain)) {
      folder.record(filing.name, std::string(recorded->path), checksum_of(stored->origin().bytes));
    } else {
      if (stored == nullptr && recorded != nullptr && filing.file != nullptr)
        module_->search().warn(folder.path_to(filing.name) + " was damaged or gone, and is stored again");
      folder.put(filing.name, filing.bytes(), filing.named_path, [&] { require_unchanged(); });
      is_new = true;
    }
    result_.files.push_back(folder.describe(filing.name, is_new));
    if (is_new && filing.file != nullptr) mark_stored_source(*filing.file, folder.path_to(filing.name));
  }

  bool is_better(const Filing& filing, const Binary& stored, int gain) const {
    const bool holds_the_lines = filing.name != name_of(Part::executable) && !provenance_.sources.empty() &&
                                 provenance_.sources[0].path == source_path_of(*filing.file);
    const bool is_compared = holds_the_lines && gain != 0 && kind_of_lines_in(stored) == provenance_.sources[0].kind;
    return is_compared ? gain > 0 : is_fuller_form(filing, stored);
  }

  /// Several programs share a dwz file, so it is a build of its own.
  void file_supplement(Filing filing) {
    BuildFolder folder(root_, filing.file->identity());
    filing.name = name_of(Part::debuginfo);
    offer(folder, filing, 0);
    result_.files.back().part = StorePart::dwz;
    if (folder.manifest().added == 0) folder.manifest().added = std::time(nullptr);
    folder.commit();
  }

  /// The mark spares a lookup from reading the stored copy of a source to see that it is the same.
  void mark_stored_source(const Binary& file, const std::string& copy) {
    for (index::SourceFile& source : provenance_.sources) {
      const bool is_copy = source.kind != SourceKind::debug_map && source.path == source_path_of(file);
      if (const u64 mark = is_copy ? settled_change_mark(copy) : 0) source.change_marks.push_back(mark);
    }
  }

  void describe_build(Manifest& manifest) const {
    constexpr i64 day = i64{24} * 60 * 60;
    const std::vector<std::string> known_names = std::exchange(manifest.names, {});
    const size_t known_labels = manifest.labels.size();
    // The first name is the one that is shown, and a binary's is better than its debug file's.
    const auto is_new_binary = [](const StoreFile& file) { return file.part == StorePart::executable && file.is_new; };
    if (!known_names.empty() && std::ranges::none_of(result_.files, is_new_binary))
      append_new(manifest.names, known_names[0]);
    for (const std::string_view name :
         {std::string_view(names_.file), soname_of(binary_), std::string_view(names_.pdb)}) {
      append_new(manifest.names, name.substr(0, name.size() - (name.ends_with(".debug") ? 6 : 0)));
    }
    for (const std::string& name : known_names) append_new(manifest.names, name);
    if (names_.image_size != 0) manifest.image_key = image_key(names_);
    for (const std::string& label : options_.labels) append_new(manifest.labels, label);

    i64 added = std::time(nullptr);
    if (origin_) {
      for (const std::string& name : origin_->manifest.names) append_new(manifest.names, name);
      for (const std::string& label : origin_->manifest.labels) append_new(manifest.labels, label);
      if (origin_->manifest.added != 0) added = origin_->manifest.added;
    }
    // A library that each release ships unchanged must not look old. Adding it twice in a day changes nothing.
    if (added >= manifest.added + day || manifest.labels.size() > known_labels)
      manifest.added = std::max(manifest.added, added);
    manifest.is_download = false;
  }

  /// A file that was rewritten while it was being read may have given parts of two builds.
  void require_unchanged() const {
    const FileWatch::Finding finding = module_->search().files().check_now();
    if (finding.change == FileChange::overwritten)
      fail(ReasonCode::file_changed, "{} was overwritten while it was being read", finding.path);
  }

  /// This is the last use of the module.
  void file_index(BuildFolder& folder, const IndexChoice& choice, bool has_new_file) {
    const bool is_new = choice.needs_new_index();
    if (!is_new && choice.stored_provenance().is_complete) result_.problem = {};
    index::Provenance kept = is_new ? provenance_ : choice.stored_provenance();
    const bool has_other_sources = add_equivalent_sources(kept, is_new ? choice.stored_provenance() : provenance_);
    // The index lists the other files too, so that their loss shows even if the manifest is lost with them.
    kept.stored_files.clear();
    for (const auto& [name, file] : folder.manifest().files) {
      const bool is_listed = file.checksum && name != index_name && part_of(name) != StorePart::source;
      if (is_listed && std::ranges::count(kept.stored_files, file.path, &index::StoredFile::path) == 0)
        kept.stored_files.push_back({file.path, *file.checksum});
    }

    const std::string path = path_of(binary_.identity(), Part::index);
    if (is_new && !is_index()) {
      write_new_index(kept, join_path(root_, path));
    } else if (is_new || (has_new_file && has_other_sources)) {
      NewFile file(root_);
      write_with_provenance(is_new ? binary_ : *choice.stored(), kept, options_.threads,
                            [&](Bytes bytes) { file.append(bytes); });
      file.publish_over(join_path(root_, path));
    }
    folder.record(std::string(index_name), path, checksum_of_file(join_path(root_, path)));
    result_.files.push_back(folder.describe(index_name, is_new));
  }

  void write_new_index(index::Provenance& provenance, const std::string& path) {
    NewFile file(root_);
    if (!indexer_) indexer_.emplace(*module_, names_);
    const std::string damage = indexer_->add_rows(options_.threads);
    require_unchanged();
    provenance.is_complete &= damage.empty();
    if (!result_.problem && !damage.empty())
      result_.problem = {ReasonCode::bad_input, "Part of the debug info is damaged: " + damage};
    // Giving back the unpacked sections takes about as long as writing the file.
    parallel_for(2, options_.threads, [&](size_t task, unsigned /*worker*/) {
      if (task == 1) return close_module();
      indexer_->write(provenance, options_.threads, [&](Bytes bytes) { file.append(bytes); });
      file.publish_over(path);
    });
  }

  void close_module() {
    if (module_ != nullptr) result_.warnings = module_->search().take_warnings();
    module_.reset();
  }

  const std::string& root_;
  const Binary& binary_;
  const AddOptions& options_;
  const std::optional<StoreOrigin> origin_;
  ImageNames names_;
  std::unique_ptr<Module> module_;
  std::optional<Indexer> indexer_;
  index::Provenance provenance_;
  std::vector<Filing> filings_;
  BinaryPtr breakpad_file_;
  BinaryPtr binary_to_index_;
  AddedBuild result_;
};

void require_identity(const Binary& binary) {
  constexpr size_t longest_identity = 128;
  if (!binary.identity()) {
    const Format format = binary.image_format();
    fail(ReasonCode::no_identity, "it has no {} to be filed by{}",
         format == Format::elf     ? "build ID"
         : format == Format::macho ? "UUID"
                                   : "GUID",
         binary.kind() == FileKind::object ? "; store the program that it is linked into"
         : format == Format::elf           ? "; link it with -Wl,--build-id"
         : format == Format::macho         ? "; link it without -no_uuid"
                                           : "; link it with /DEBUG, or MinGW's -Wl,--build-id");
  }
  if (binary.identity().digits.size() > longest_identity)
    fail(ReasonCode::over_limit, "its build ID has over {} digits", longest_identity);
  if (binary.kind() == FileKind::core) fail(ReasonCode::crash_file, "it is a core dump");
}

}  // namespace

bool is_supplement(const Binary& file) {
  return file.has_dwarf() && std::ranges::none_of(file.sections(), &Section::is_code);
}

AddedBuild add_build(const std::string& root, const BinaryPtr& binary, const AddOptions& options,
                     const SearchContext& context, FilesRead& files_read) {
  SearchOptions search = context.options();
  search.use_indexes = false;
  search.allow_mismatch = false;
  if (options.breakpad && binary->kind() != FileKind::object && text_hash_of(*binary)) {
    // Breakpad has an ID for a program that has no build ID, so its Breakpad file can be stored in its place.
    create_store(root);
    const Module module(binary, context.with(search));
    const BinaryPtr symbols = make_breakpad_file(root, module, image_names_of(*binary), options.threads);
    AddOptions whole = options;
    whole.index_only = false;
    AddedBuild result = add_build(root, symbols, whole, context, files_read);
    result.warnings.push_back(binary->name() + " has no build ID, so only its Breakpad file is stored");
    return result;
  }
  require_identity(*binary);
  // A binary may come after its debug file.
  if (is_store(root)) search.debug_dirs.push_back(root);
  Addition addition(root, binary, options, context.with(search));
  AddedBuild result = addition.run(files_read);
  const BinaryPtr& stored = addition.binary_to_index();
  if (stored == nullptr) return result;

  context.folders().expect_changes();
  // The stored binary may have poorer DWARF of its own.
  search.debug_file = stored->has_dwarf() ? join_path(root, path_of(stored->identity(), Part::debuginfo)) : "";
  const AddOptions only_index{.index_only = true, .breakpad = options.breakpad, .threads = options.threads};
  const AddedBuild indexed = Addition(root, stored, only_index, context.with(search)).run(files_read);
  std::ranges::copy(indexed.files, std::back_inserter(result.files));
  std::ranges::copy(indexed.warnings, std::back_inserter(result.warnings));
  result.problem = indexed.problem;
  return result;
}

}  // namespace inspect::store
