#include "locate/pdb_homes.h"

#include <algorithm>

#include "formats/coff/directories.h"
#include "locate/candidates.h"
#include "locate/folders.h"
#include "locate/recorded_path.h"
#include "locate/server_paths.h"
#include "locate/symbol_servers.h"
#include "object/pdb_binary.h"
#include "support/files.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect {
namespace {

/// The entries of `folder` that Windows would take for `name`.
std::vector<std::string> entries_called(const std::string& folder, std::string_view name) {
  Problems ignored;
  std::vector<std::string> paths = entries_of(folder, ignored);
  std::erase_if(paths,
                [wanted = to_lower(name)](const std::string& path) { return to_lower(base_name(path)) != wanted; });
  return paths;
}

void try_folder(Candidates& candidates, const std::string& folder, std::string_view name) {
  candidates.try_if_present(HomeKind::pdb, join_path(folder, name));
  if (candidates.has_match()) return;
  for (const std::string& path : entries_called(folder, name)) candidates.try_path(HomeKind::pdb, path);
}

/// A store may hold many thousands of files, so its layout is tried before it is walked.
void try_symbol_store(Candidates& candidates, const std::string& store, const ServerRequest& request) {
  for (const ServerPath& place : server_paths_for(request, /*is_folder=*/false)) {
    if (!place.is_pointer && !place.path.starts_with(store::builds_folder))
      candidates.try_if_present(HomeKind::pdb, join_path(store, place.path));
  }
}

/// A relative path, or one that --prefix-map has brought here, still has Windows' separators.
std::string local_spelling(std::string path) {
  const bool is_network_or_drive = path.starts_with("\\\\") || path.find(':') == 1;
  if (!is_network_or_drive) std::ranges::replace(path, '\\', '/');
  return path;
}

}  // namespace

const Binary* find_pdb(Search& search) {
  const Binary& binary = search.binary();
  if (binary.format() == Format::pdb) {
    search.record(found_home(HomeKind::pdb, binary));
    return &binary;
  }
  if (binary.identity().kind != Identity::Kind::guid || binary.format() == Format::breakpad) return nullptr;

  const ImageNames names = image_names_of(binary);
  const std::string_view recorded =
      binary.coff() != nullptr ? coff::read_pdb_reference(*binary.coff())->path : names.pdb;
  const std::string_view name = base_name(recorded);
  const std::string folder(directory_of(binary.path()));

  Candidates candidates(search, {.format = Format::pdb, .identity = binary.identity()});
  candidates.try_debug_file(HomeKind::pdb);
  // MinGW's linker gives a build ID this way, and names no PDB.
  if (name.empty()) return candidates.choose();
  if (const std::string stored = store::debug_file_beside(binary); !stored.empty() && holds_format(stored, is_pdb))
    candidates.try_path(HomeKind::pdb, stored);
  candidates.try_path(HomeKind::pdb, join_path(folder, local_spelling(place_of_recorded(search.options(), recorded))));
  try_folder(candidates, folder, name);
  candidates.try_path(HomeKind::pdb, join_path(folder, name));
  // A pair that was renamed, and a binary that was reached through a link.
  candidates.try_if_present(HomeKind::pdb, fmt::format("{}.pdb", without_extension(binary.path())));
  if (!candidates.has_match()) try_folder(candidates, std::string(directory_of(real_path(binary.path()))), name);
  const ServerRequest request{binary.identity(), store::Part::debuginfo, names, /*wants_pdb=*/true};
  for (const std::string& debug_dir : search.options().debug_dirs) {
    try_symbol_store(candidates, debug_dir, request);
    // In a store this name is a folder.
    const std::string plain = join_path(debug_dir, name);
    if (is_file(plain)) candidates.try_path(HomeKind::pdb, plain);
  }
  candidates.try_debug_dirs(HomeKind::pdb);
  try_symbol_servers(candidates, HomeKind::pdb, request);
  return candidates.choose();
}

}  // namespace inspect
