#include "link/inputs/graph.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace inspect::link {
namespace {

u32 hash_of(std::string_view name) { return static_cast<u32>(std::hash<std::string_view>()(name)); }

}  // namespace

void Graph::reserve_globals(size_t count) {
  global_indices_.reserve(count);
  if (count > globals.capacity()) globals.reserve(std::bit_ceil(count));
}

u32 Graph::intern_hashed(std::string_view name, u32 hash) {
  const auto is_match = [&](u32 index) { return globals[index].name == name; };
  return global_indices_.find_or_add(hash, is_match, [&] {
    globals.push_back({name});
    return static_cast<u32>(globals.size() - 1);
  });
}

u32 Graph::intern(std::string_view name) { return intern_hashed(name, hash_of(name)); }

[[gnu::flatten]] std::vector<u32> Graph::intern_all(std::span<const FileSymbol> symbols) {
  reserve_globals(globals.size() + symbols.size());
  // Nearly every new name's slot misses the cache, so all are asked for before the first is needed.
  std::vector<u32> hashes(symbols.size());
  for (size_t index = 0; index < symbols.size(); ++index) {
    hashes[index] = hash_of(symbols[index].name);
    global_indices_.prefetch(hashes[index]);
  }
  std::vector<u32> indices(symbols.size());
  for (size_t index = 0; index < symbols.size(); ++index) {
    indices[index] = intern_hashed(symbols[index].name, hashes[index]);
  }
  return indices;
}

u32 Graph::intern_copy(const std::string& name) {
  const u32 known = find(name);
  return known != none ? known : intern(*copied_names_.emplace_back(std::make_shared<const std::string>(name)));
}

u32 Graph::find(std::string_view name) const {
  const u32* found = global_indices_.find(hash_of(name), [&](u32 index) { return globals[index].name == name; });
  return found != nullptr ? *found : none;
}

bool Graph::has_loaded(ObjectKind kind) const {
  return std::ranges::any_of(files,
                             [&](const LinkedFile& file) { return file.is_loaded() && file.object->kind == kind; });
}

std::string_view Graph::global_name_of(u32 atom) const {
  const LinkedFile& file = file_of(atom);
  const auto found = std::ranges::find(file.object->symbols, atom - file.first_atom, &FileSymbol::atom);
  return found != file.object->symbols.end() ? found->name : "";
}

}  // namespace inspect::link
