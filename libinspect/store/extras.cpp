#include "store/extras.h"

#include "locate/folders.h"
#include "support/path.h"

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

Extras::Extras(const std::string& /*root*/, const Module& module, const ImageNames& /*names*/,
               const std::optional<StoreOrigin>& origin, const BuildFolder& folder, const AddOptions& options) {
  if (origin && (options.sources || !options.index_only)) add_sources_from(*origin, folder, module.search());
}

void Extras::add_sources_from(const StoreOrigin& origin, const BuildFolder& folder, Search& search) {
  for (const auto& [name, file] : origin.manifest.files) {
    if (part_of(name) != StorePart::source || folder.is_intact(name)) continue;
    const std::string path = join_path(origin.root, file.path);
    std::shared_ptr<const MappedFile> text;
    ignoring_damage([&] { text = MappedFile::open(path, PathOrigin::recorded); });
    if (text != nullptr && checksum_of(text->bytes()) == file.checksum) {
      filings_.push_back({.name = name, .text = text});
    } else {
      search.warn(path + " is damaged or gone, and is left out");
    }
  }
}

}  // namespace inspect::store
