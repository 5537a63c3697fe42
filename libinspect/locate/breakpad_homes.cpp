#include "locate/breakpad_homes.h"

#include <algorithm>

#include "locate/candidates.h"
#include "locate/folder_index.h"
#include "locate/folders.h"
#include "locate/symbol_servers.h"
#include "object/breakpad_binary.h"
#include "support/path.h"

namespace inspect {
namespace {

/// Breakpad knows a Windows image by the name of its PDB.
std::string breakpad_module_name(const Binary& binary) {
  const ImageNames names = image_names_of(binary);
  return names.pdb.empty() ? names.file : names.pdb;
}

}  // namespace

const Binary* find_breakpad_file(Search& search) {
  constexpr HomeKind kind = HomeKind::breakpad;
  const Binary& binary = search.binary();
  if (binary.format() == Format::breakpad) {
    search.record(found_home(kind, binary));
    return &binary;
  }
  const Identity& identity = binary.identity();
  Candidates candidates(search,
                        {.format = Format::breakpad, .identity = identity, .difference = [&](const Binary& file) {
                           if (!identity) return std::string("the binary has no identity to compare with its own");
                           return identity_difference(file.identity(), identity);
                         }});
  candidates.try_debug_file(kind);
  if (!identity) return candidates.choose();

  // Other toolchains use the same suffix, for a copy of the binary with its symbols and for lists of addresses.
  const auto try_if_symbol_file = [&](const std::string& path) {
    if (holds_format(path, is_breakpad_file)) candidates.try_path(kind, path);
  };
  const std::string stored = store::breakpad_path(breakpad_module_name(binary), identity);
  const std::string_view name = base_name(stored);
  try_if_symbol_file(binary.path() + ".sym");
  try_if_symbol_file(join_path(directory_of(binary.path()), name));
  for (const std::string& folder : search.options().debug_dirs) {
    try_if_symbol_file(join_path(folder, stored));
    try_if_symbol_file(join_path(folder, name));
  }
  // Walking the folders is slow, and the file would only repeat the debug info that it was made from.
  const bool has_other_home = std::ranges::any_of(search.homes(), [](const Home& home) {
    return home.file != nullptr && home.kind != HomeKind::minidebuginfo && home.kind != HomeKind::index;
  });
  if (candidates.has_match() || has_other_home) return candidates.choose();
  for (const BinaryPtr& file : search.context().folders().find(search.options().debug_dirs, identity)) {
    if (file->format() == Format::breakpad && !candidates.has_match())
      candidates.try_unpacked(kind, file, Compression::none);
  }
  try_symbol_servers(candidates, kind, {identity, store::Part::breakpad, image_names_of(binary)});
  return candidates.choose();
}

}  // namespace inspect
