#include "formats/macho/export_trie.h"

#include <algorithm>

namespace inspect::macho {
namespace {

std::optional<Bytes> find_export_trie(const File& file) {
  constexpr u32 dyld_info = 0x22, dyld_info_only = 0x80000022, dyld_exports_trie = 0x80000033;
  std::optional<Reader> command = file.find_command(dyld_exports_trie);
  if (!command) {
    command = file.find_command(dyld_info_only);
    if (!command) command = file.find_command(dyld_info);
    if (!command) return std::nullopt;
    command->skip(32);  // the places of the rebase and bind opcodes
  }
  const u32 offset = command->read_u32();
  return slice(file.bytes(), offset, command->read_u32(), "the export trie");
}

Export read_trie_terminal(Reader in, const std::string& name) {
  constexpr u64 kind_mask = 3, absolute = 2, weak = 4, reexport = 8;
  const u64 flags = in.read_uleb();
  Export entry{.name = name, .is_absolute = (flags & kind_mask) == absolute, .is_weak = (flags & weak) != 0};
  if ((flags & reexport) == 0) {
    entry.offset = in.read_uleb();
  } else {
    entry.library = in.read_uleb();
    entry.original_name = in.read_string();
  }
  return entry;
}

}  // namespace

std::optional<std::vector<Export>> read_export_trie(const File& file) {
  const std::optional<Bytes> bytes = find_export_trie(file);
  if (!bytes) return std::nullopt;
  struct Edge {
    u64 node = 0;
    size_t prefix_length = 0;
    std::string_view label;
  };
  std::vector<Export> exports;
  std::vector<Edge> pending(bytes->empty() ? 0 : 1);
  std::vector<bool> is_visited(bytes->size() + 1);
  // Names share their prefixes, so a small trie can spell far more text than it holds.
  constexpr u64 most_expansion = 256;
  u64 work = 0;
  for (std::string name; !pending.empty();) {
    const Edge edge = pending.back();
    pending.pop_back();
    name.resize(edge.prefix_length);
    name += edge.label;
    Reader in = file.reader(*bytes, "export trie").at(edge.node);
    if (is_visited[edge.node]) in.fail_here("two edges lead to one node");
    is_visited[edge.node] = true;
    work += name.size();
    if (work > most_expansion * bytes->size()) in.fail_here("its names are too long for its size");
    if (const u64 size = in.read_uleb()) exports.push_back(read_trie_terminal(in.take(size), name));
    for (u8 children = in.read_u8(); children > 0; --children) {
      const std::string_view label = in.read_string();
      pending.push_back({in.read_uleb(), name.size(), label});
    }
  }
  std::ranges::sort(exports, {}, &Export::name);
  return exports;
}

}  // namespace inspect::macho
