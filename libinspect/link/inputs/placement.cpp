#include "link/inputs/placement.h"

#include <algorithm>
#include <map>

namespace inspect::link {
namespace {

/// `archive:member`, `archive:` and `:file` are patterns too.
bool matches_file(std::string_view pattern, const LinkedFile& file, const Rules& rules) {
  if (pattern == "*") return true;
  const bool is_member = !file.member.empty();
  const size_t colon = pattern.find(':');
  if (colon == pattern.npos) {
    if (!is_member) return matches_glob(pattern, file.path);
    return matches_glob(pattern, rules.patterns_see_archive ? file.path + ":" + file.member : file.member);
  }
  const std::string_view archive = pattern.substr(0, colon);
  const std::string_view member = pattern.substr(colon + 1);
  if (archive.empty()) return !is_member && matches_glob(member, file.path);
  return is_member && matches_glob(archive, file.path) && (member.empty() || matches_glob(member, file.member));
}

/// GNU ld also excludes each member of an archive that is named.
bool is_excluded(const Globs& patterns, const LinkedFile& file, const Rules& rules) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return matches_file(pattern, file, rules) || (!rules.patterns_see_archive && matches_glob(pattern, file.path));
  });
}

/// Finds the patterns that could match a name by the text before their first wildcard, so that a script with a
/// pattern for each function costs no more than a short one.
class PatternIndex {
 public:
  struct Entry {
    u32 placement = 0;
    const SectionPattern* pattern = nullptr;
  };

  explicit PatternIndex(const Script& script) {
    for (u32 index = 0; index < script.placements.size(); ++index) {
      for (const SectionPattern& pattern : script.placements[index].sections) {
        const auto prefix = std::string_view(pattern.glob).substr(0, pattern.glob.find_first_of("*?[\\"));
        u32 node = 0;
        for (const char letter : prefix) {
          const auto [child, is_new] = nodes_[node].children.try_emplace(letter, static_cast<u32>(nodes_.size()));
          node = child->second;
          if (is_new) nodes_.emplace_back();
        }
        nodes_[node].entries.push_back({index, &pattern});
      }
    }
  }

  template <typename Visit>
  void for_each_match(std::string_view name, const Visit& visit) const {
    const TrieNode* node = nodes_.data();
    for (size_t length = 0;; ++length) {
      for (const Entry& entry : node->entries) {
        if (matches_glob(entry.pattern->glob, name)) visit(entry);
      }
      const auto child = length < name.size() ? node->children.find(name[length]) : node->children.end();
      if (child == node->children.end()) return;
      node = &nodes_[child->second];
    }
  }

 private:
  struct TrieNode {
    std::map<char, u32> children;
    std::vector<Entry> entries;
  };

  std::vector<TrieNode> nodes_{1};
};

}  // namespace

void place_sections(const Script& script, const Rules& rules, Graph& graph) {
  if (script.placements.empty()) return;
  const PatternIndex index(script);
  for (Atom& atom : graph.atoms) {
    if (atom.has(trait::bookkeeping | trait::assignment)) continue;
    const LinkedFile& file = graph.files[atom.file];
    index.for_each_match(atom.section, [&](const PatternIndex::Entry& entry) {
      const Placement& placement = script.placements[entry.placement];
      if (!matches_file(placement.file, file, rules)) return;
      const bool is_placed = !is_excluded(placement.excluded_files, file, rules) &&
                             !is_excluded(entry.pattern->excluded_files, file, rules);
      if (is_placed) atom.placement = std::min(atom.placement, entry.placement);
      if (placement.is_kept && (is_placed || rules.keep_ignores_excluded_files)) atom.traits |= trait::script_keep;
    });
  }
}

}  // namespace inspect::link
