#include "locate/debug_files.h"

#include <algorithm>

#include "locate/debuginfod.h"
#include "locate/folder_index.h"
#include "locate/folders.h"
#include "locate/recorded_path.h"
#include "locate/symbol_servers.h"
#include "object/bundle.h"
#include "object/open.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect {
namespace {

/// All that is left to compare when a build recorded no identity. A debug file keeps its binary's section headers.
std::string layout_difference(const Binary& binary, const Binary& file) {
  if (file.arch() != binary.arch())
    return fmt::format("it is for {}, not {}", file.arch().name(), binary.arch().name());
  for (const Section& section : binary.sections()) {
    if (!section.is_code || !section.is_loaded || section.size == 0) continue;
    const Section* twin = file.section_at({section.address});
    if (twin == nullptr || twin->range() != section.range()) {
      return fmt::format("it has no {} of {} bytes at {:#x}", section.name, section.size, section.address);
    }
  }
  return {};
}

std::string under(std::string_view root, std::string_view absolute_path) {
  return join_path(root, absolute_path.substr(absolute_path.starts_with('/') ? 1 : 0));
}

std::vector<std::string> with_real_path(const std::string& path, const std::string& real) {
  return path == real ? std::vector{path} : std::vector{path, real};
}

/// gdb's rules. The link may repeat the binary's own name, which then means the copy in another folder.
void try_link_places(Candidates& candidates, const Search& search, std::string_view name) {
  const std::string real = real_path(search.binary().path());
  const auto try_in = [&](std::string_view folder) {
    const std::string path = join_path(folder, name);
    if (!is_present(path) || real_path(path) != real) candidates.try_path(HomeKind::debuglink, path);
  };
  for (const std::string& path : with_real_path(search.binary().path(), real)) {
    const std::string_view folder = directory_of(path);
    try_in(folder);
    try_in(join_path(folder, ".debug"));
  }
  for (const std::string& folder : search.options().debug_dirs) {
    try_in(folder);
    candidates.try_if_present(HomeKind::debuglink, join_path(under(folder, directory_of(real)), name));
  }
}

/// A dSYM under another name is judged only if it holds the UUID: most are simply those of other programs.
void try_dsyms_in(Candidates& candidates, std::string_view folder, const Identity& uuid) {
  if (candidates.has_match()) return;
  for (const BinaryPtr& file : candidates.context().folders().find_in_dsyms(std::string(folder), uuid)) {
    candidates.try_path(HomeKind::dsym, file->path());
  }
}

void try_dsym_beside(Candidates& candidates, const std::string& path, const Identity& uuid) {
  if (candidates.has_match()) return;
  const std::string dsym = path + ".dSYM";
  const std::vector<BinaryPtr> inside = candidates.context().folders().find({dsym}, uuid);
  candidates.try_path(HomeKind::dsym, inside.empty() ? dsym : inside.front()->path());
  try_dsyms_in(candidates, directory_of(path), uuid);
}

}  // namespace

Wanted debug_file_of(const Binary& binary, const std::optional<DebugLink>& link) {
  const auto difference = [&binary, link](const Binary& file) -> std::string {
    // Packing a debug file, or running dwz on it, changes its CRC and not its build.
    if (binary.identity() && (file.identity() || !link)) return identity_difference(file.identity(), binary.identity());
    if (!link) return layout_difference(binary, file);
    const u32 crc = crc32_of(file.origin().bytes);
    return crc == link->crc ? "" : fmt::format("it has CRC {:08x}, not CRC {:08x}", crc, link->crc);
  };
  const auto defect = [](const Binary& file) -> std::string {
    if (file.has_dwarf()) return {};
    if (file.kind() != FileKind::debug_info) return "has no DWARF";
    return file.format() == Format::macho
               ? "has no DWARF: dsymutil was given no objects that have any, or could not open them"
               : "has no DWARF: the code was compiled without -g";
  };
  return {binary.image_format(), binary.identity(), difference, defect};
}

void try_gnu_places(Candidates& candidates, const Search& search, const std::optional<DebugLink>& link) {
  const Binary& binary = search.binary();
  const Identity& identity = binary.identity();
  if (link) try_link_places(candidates, search, kept_off_network(link->name));
  if (identity.kind == Identity::Kind::build_id) {
    for (const std::string& folder : search.options().debug_dirs) {
      candidates.try_if_present(HomeKind::build_id, build_id_path(folder, identity));
    }
    candidates.try_path(HomeKind::build_id, build_id_path(system_debug_folder, identity));
    candidates.try_if_present(HomeKind::build_id, binary.path() + ".debug");
  }
  if (link && binary.format() == Format::elf) {
    const std::string mirror = under(system_debug_folder, directory_of(real_path(binary.path())));
    candidates.try_path(HomeKind::debuglink, join_path(mirror, kept_off_network(link->name)));
  }
  // A GUID with no link is a PDB's, and the search for that one reports on the folders.
  if (link || binary.image_format() == Format::elf || (identity && image_names_of(binary).pdb.empty())) {
    candidates.try_debug_dirs(HomeKind::build_id);
    try_symbol_servers(candidates, HomeKind::build_id, {identity});
  }
  try_debuginfod(candidates, HomeKind::debuginfod, identity);
}

void try_dsym_places(Candidates& candidates, const Binary& binary) {
  const Identity& uuid = binary.identity();
  for (const std::string& path : with_real_path(binary.path(), real_path(binary.path()))) {
    try_dsym_beside(candidates, path, uuid);
    candidates.try_if_present(HomeKind::dsym, path + ".dwarf");  // dsymutil --flat
    for (std::string folder(directory_of(path)); folder.size() > 1; folder = std::string(directory_of(folder))) {
      if (is_bundle(folder) && !is_dsym(folder)) try_dsym_beside(candidates, folder, uuid);
      if (folder.ends_with(".xcarchive")) try_dsyms_in(candidates, join_path(folder, "dSYMs"), uuid);
    }
  }
  candidates.try_debug_dirs(HomeKind::dsym);
  try_symbol_servers(candidates, HomeKind::dsym, {uuid});
}

void try_supplement_places(Candidates& candidates, const Search& search, const Binary& referrer,
                           const SupplementLink& link) {
  constexpr HomeKind kind = HomeKind::dwz;
  const std::string path = place_of_recorded(search.options(), link.path);
  const std::string_view name = base_name(path);
  // A relative path counts from the file itself, not from the `.build-id` link that led to it.
  candidates.try_path(kind, join_path(directory_of(real_path(referrer.path())), path));
  candidates.try_if_present(kind, join_path(directory_of(referrer.path()), path));
  candidates.try_if_present(kind, join_path(directory_of(referrer.path()), name));
  candidates.try_if_present(kind, join_path(directory_of(search.binary().path()), name));
  for (const std::string& folder : search.options().debug_dirs) {
    candidates.try_if_present(kind, join_path(folder, name));
    const bool is_installed = path.starts_with(system_debug_folder);
    candidates.try_if_present(kind, under(folder, path.substr(is_installed ? system_debug_folder.size() : 0)));
  }
  if (link.identity) candidates.try_if_present(kind, build_id_path(system_debug_folder, link.identity));
  candidates.try_debug_dirs(kind);
  try_symbol_servers(candidates, kind, {link.identity});
  try_debuginfod(candidates, kind, link.identity);
}

}  // namespace inspect
