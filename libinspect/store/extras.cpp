#include "store/extras.h"

#include <algorithm>
#include <set>

#include "base/source_files.h"
#include "locate/folders.h"
#include "locate/recorded_path.h"
#include "object/open.h"
#include "shipping/symbol_file.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect::store {

std::optional<StoreOrigin> store_origin_of(const Binary& file) {
  const std::string real = real_path(file.path());
  // Each layout has its files two folders below the root.
  const std::string root(directory_of(directory_of(directory_of(real))));
  if (root.size() <= 1 || !file.origin().member.empty() || !is_store(root)) return std::nullopt;
  std::optional<StoreOrigin> origin;
  const std::string key = file.identity() ? key_of(file.identity()) : std::string(base_name(directory_of(real)));
  ignoring_damage([&] { origin = {root, real.substr(root.size() + 1), read_manifest(root, key)}; });
  const bool is_in_layout = origin && (origin->path.starts_with(builds_folder) ||
                                       origin->path.starts_with(gdb_folder) || is_named_path(origin->path));
  return is_in_layout ? origin : std::nullopt;
}

BinaryPtr make_breakpad_file(const std::string& root, const Module& module, const ImageNames& names, unsigned threads) {
  // A file that is in a store is called by its part there.
  std::string name = shipping::symbol_file_name(module.binary());
  if (name == image_names_of(module.binary()).file && names.pdb.empty()) name = names.file;
  NewFile file(root);
  shipping::write_symbol_file(module, name, threads, [&](Bytes text) { file.append(text); });
  const auto text = MappedFile::open(file.readable_path(), PathOrigin::recorded);
  return open_binary({.file = text, .bytes = text->bytes(), .path = module.binary().name() + ".sym"});
}

std::vector<Filing> source_filings_of(const Module& module) {
  enum class Verdict { unchecked, missing, changed, kept };
  std::map<std::string, Verdict> verdicts;
  std::set<std::pair<std::string, std::string>> seen;
  std::vector<Filing> filings;
  module.list_source_files({}, [&](const SourceRecord& record) {
    std::string name = source_name(record.path);
    if (name.empty() || !seen.emplace(name, as_text(record.checksum)).second) return;
    Verdict& verdict = verdicts[module.search().remap(record.path)];
    if (record.checksum.empty() || verdict == Verdict::kept) return;
    std::shared_ptr<const MappedFile> file;
    const std::string place = place_of_recorded(module.search().options(), record.path);
    ignoring_damage([&] { file = MappedFile::open(place, PathOrigin::recorded); });
    verdict = file == nullptr ? Verdict::missing : Verdict::changed;
    if (file == nullptr || !has_checksum(record, file->bytes())) return;
    verdict = Verdict::kept;
    // A copy, because an editor may overwrite the file before it is stored.
    if (std::ranges::count(filings, name, &Filing::name) == 0)
      filings.push_back({.name = std::move(name),
                         .text = MappedFile::from_memory(file->path(), {file->bytes().begin(), file->bytes().end()})});
  });

  const auto warn_of = [&](Verdict verdict, std::string_view why) {
    const auto has_it = [&](const auto& entry) { return entry.second == verdict; };
    if (const auto count = static_cast<u64>(std::ranges::count_if(verdicts, has_it))) {
      module.search().warn(fmt::format("{}: {} left out for {}, such as {}", module.binary().name(),
                                       count_of(count, "source file"), why,
                                       std::ranges::find_if(verdicts, has_it)->first));
    }
  };
  warn_of(Verdict::unchecked, "having no checksum in the debug info");
  warn_of(Verdict::missing, "not being here");
  warn_of(Verdict::changed, "having changed since the build");
  return filings;
}

std::vector<Filing> source_filings_from(const StoreOrigin& origin, const BuildFolder& folder, Search& search) {
  std::vector<Filing> filings;
  for (const auto& [name, file] : origin.manifest.files) {
    if (part_of(name) != StorePart::source || folder.is_intact(name)) continue;
    const std::string path = join_path(origin.root, file.path);
    std::shared_ptr<const MappedFile> text;
    ignoring_damage([&] { text = MappedFile::open(path, PathOrigin::recorded); });
    if (text != nullptr && checksum_of(text->bytes()) == file.checksum) {
      filings.push_back({.name = name, .text = text});
    } else {
      search.warn(path + " is damaged or gone, and is left out");
    }
  }
  return filings;
}

}  // namespace inspect::store
