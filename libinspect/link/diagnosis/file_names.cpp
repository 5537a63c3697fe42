#include "link/diagnosis/file_names.h"

#include <algorithm>
#include <set>

namespace inspect::link {

std::unordered_map<std::string_view, u32> bitcode_origins(const Graph& graph) {
  std::unordered_map<std::string_view, u32> origins;
  for (u32 index = 0; index < graph.files.size(); ++index) {
    const LinkedFile& file = graph.files[index];
    if (!file.is_loaded() || !file.object->is_bitcode()) continue;
    const auto add = [&](std::string_view name) {
      u32& origin = origins.try_emplace(name_before_lto(name), index).first->second;
      if (origin != index) origin = none;
    };
    for (const Label& label : file.object->read_labels()) add(label.name);
    for (const FileSymbol& symbol : file.object->symbols) {
      if (symbol.definition != Definition::undefined) add(symbol.name);
    }
  }
  return origins;
}

void name_temporary_files(Link& link, const SourceNames& sources, const FilePaths& compiled) {
  std::vector<LinkedFile>& files = link.graph.files;
  for (LinkedFile& file : files) {
    if (const auto source = sources.find(file.path); source != sources.end()) file.path = source->second;
  }
  if (compiled.empty()) return;
  const std::unordered_map<std::string_view, u32> origins = bitcode_origins(link.graph);
  const auto bitcode_count = std::ranges::count_if(
      files, [](const LinkedFile& file) { return file.is_loaded() && file.object->is_bitcode(); });
  for (LinkedFile& file : files) {
    if (!file.storage || !std::ranges::binary_search(compiled, file.storage->path())) continue;
    std::set<u32> inputs;
    for (const Label& label : file.object->read_labels()) {
      const auto origin = origins.find(name_before_lto(label.name));
      if (origin != origins.end() && origin->second != none) inputs.insert(origin->second);
    }
    // ThinLTO compiles each input by itself. Otherwise one object holds several, and static variables of any other.
    const bool is_alone = inputs.size() == 1 && (compiled.size() > 1 || bitcode_count == 1);
    file.is_merged = !is_alone;
    file.path = is_alone ? files[*inputs.begin()].name() : "the objects that LTO merged";
  }
}

}  // namespace inspect::link
