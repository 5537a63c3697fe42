#include "link/diagnosis/member_remedies.h"

#include <algorithm>

#include "link/inputs/atom_names.h"
#include "link/limits.h"
#include "support/error.h"

namespace inspect::link {
namespace {

/// The entry's own symbol if it has one, since `-u` then keeps the entry too. Empty if the member offers none.
std::string symbol_that_extracts(const Graph& graph, WantedMember member) {
  const LinkedFile& file = graph.files[member.file];
  std::string_view chosen;
  for (const FileSymbol& symbol : file.object->symbols) {
    const u32 global = symbol.definition == Definition::undefined ? none : graph.find(symbol.name);
    if (global == none || graph.globals[global].definition != Definition::undefined) continue;
    if (member.atom != none && symbol.atom == member.atom - file.first_atom) return std::string(symbol.name);
    // An inline function is a poor handle, since another file may come to define it.
    const bool is_own = symbol.definition == Definition::strong &&
                        (symbol.atom == none || !file.object->atoms[symbol.atom].has(trait::grouped));
    if (chosen.empty() && is_own) chosen = symbol.name;
  }
  return std::string(chosen);
}

FilePaths archives_of(const Graph& graph, const std::vector<WantedMember>& members) {
  std::set<std::string> paths;
  for (const WantedMember& member : members) paths.insert(graph.files[member.file].path);
  return {paths.begin(), paths.end()};
}

std::optional<Words> take_by_symbol(const Collection& before, const std::vector<WantedMember>& members,
                                    Options& options) {
  if (members.size() > max_named_symbols) return std::nullopt;
  Words flags;
  std::set<std::string> named;
  for (const WantedMember& member : members) {
    const std::string symbol = symbol_that_extracts(before.link.graph, member);
    if (symbol.empty()) return std::nullopt;
    if (!named.insert(symbol).second) continue;
    options.undefined.push_back(symbol);
    options.required.push_back(symbol);
    std::ranges::move(flags_that_ask_for(before.linker, symbol), back_inserter(flags));
  }
  return flags;
}

std::optional<Words> append_archives(const Collection& before, const FilePaths& archives, Options& options) {
  const bool is_microsoft = before.linker.has_microsoft_options();
  // Naming an archive again would link twice each member that has been taken already.
  const auto is_taken = [&](const LinkedFile& file) {
    return (file.is_loaded() || file.member.empty()) && std::ranges::binary_search(archives, file.path);
  };
  if (!is_microsoft && std::ranges::any_of(before.link.graph.files, is_taken)) return std::nullopt;
  const bool is_macho = before.link.format() == Format::macho;
  Words flags;
  for (const std::string& archive : archives) {
    options.inputs.push_back({.name = archive, .state = {.is_whole = true}});
    if (is_macho) flags.emplace_back("-force_load");
    flags.push_back(is_microsoft ? "/WHOLEARCHIVE:" + archive : archive);
  }
  if (is_macho || is_microsoft) return flags;
  flags.insert(flags.begin(), "--whole-archive");
  flags.emplace_back("--no-whole-archive");
  return flags;
}

}  // namespace

std::optional<Words> take_members(Extracting way, const Collection& before, const std::vector<WantedMember>& members,
                                  Options& options) {
  const Graph& graph = before.link.graph;
  if (way == Extracting::by_symbol) return take_by_symbol(before, members, options);
  if (way == Extracting::whole_archive_appended) return append_archives(before, archives_of(graph, members), options);
  for (const WantedMember& member : members) {
    const LinkedFile& file = graph.files[member.file];
    if (way == Extracting::as_objects) {
      options.forced_members.insert(file.name());
    } else if (file.input != none && !file.member.empty()) {
      options.inputs[file.input].state.is_whole = true;
    }
  }
  return Words();
}

Edit extraction_edit(Extracting way, const Collection& before, const std::vector<WantedMember>& members) {
  const Graph& graph = before.link.graph;
  if (way == Extracting::as_objects) {
    std::set<std::string> names;
    for (const WantedMember& member : members) names.insert(graph.files[member.file].name());
    return {Change::link_as_objects, Names(names.begin(), names.end())};
  }
  const FilePaths archives = archives_of(graph, members);
  if (before.link.format() == Format::macho) return {Change::put_option_before, archives, "-force_load"};
  if (before.linker.has_microsoft_options()) return {Change::put_option_before, archives, "/WHOLEARCHIVE:"};
  return {Change::wrap_in_whole_archive, archives};
}

Words flags_that_ask_for(const Linker& linker, std::string_view symbol) {
  if (linker.has_microsoft_options()) return {"/INCLUDE:" + std::string(symbol)};
  if (linker.rules().undefined_option_only_extracts) return {"--require-defined=" + std::string(symbol)};
  return {"-u", std::string(symbol)};
}

}  // namespace inspect::link
