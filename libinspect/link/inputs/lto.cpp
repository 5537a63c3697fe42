#include "link/inputs/lto.h"

#include <algorithm>
#include <unordered_set>

#include "support/error.h"

namespace inspect::link {

void retire_compiled_atoms(Graph& graph, size_t first_compiled) {
  // A static variable may gain a suffix, such as `.1` or `.llvm.123`.
  const auto stem = [](const Label& label) { return label.name.substr(0, label.name.find('.')); };
  std::unordered_set<std::string_view> compiled;
  for (const LinkedFile& file : std::span(graph.files).subspan(first_compiled)) {
    for (const Label& label : file.object->read_labels()) compiled.insert(stem(label));
  }
  for (const LinkedFile& file : graph.files) {
    if (!file.is_loaded() || !file.object->is_bitcode()) continue;
    for (const Label& label : file.object->read_labels()) {
      Atom& atom = graph.atoms[file.first_atom + label.atom];
      if (atom.has(trait::retain) || compiled.contains(stem(label))) atom.traits |= trait::bookkeeping;
    }
  }
}

void add_unreadable_inputs(const Graph& graph, bool is_compiled, Gaps& gaps) {
  const auto bitcode = std::ranges::find_if(
      graph.files, [](const LinkedFile& file) { return file.is_loaded() && file.object->is_bitcode(); });
  if (bitcode != graph.files.end() && !is_compiled) {
    gaps.push_back(bitcode->name() + " is bitcode, which has no sections until the linker compiles it");
  }
  for (const LinkedFile& file : graph.files) {
    if (!file.object->gap.empty() && (file.is_loaded() || file.object->is_bitcode())) {
      gaps.push_back(fmt::format("{}: {}", file.name(), file.object->gap));
    }
  }
}

}  // namespace inspect::link
