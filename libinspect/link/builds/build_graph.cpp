#include "link/builds/build_graph.h"

#include "support/text.h"

namespace inspect::link {

void BuildGraph::add_make_rules(std::string text) {
  for (const std::string_view continuation : {"\\\r\n", "\\\n"}) replace_everywhere(text, continuation, " ");
  // CMake puts a space before the colon of a one-letter target, which Make on Windows would take for a drive.
  replace_everywhere(text, " : ", ": ");
  replace_everywhere(text, "$$", "$");
  // To Make an apostrophe is a plain letter.
  replace_everywhere(text, "'", "\\'");
  for (const std::string& line : split_lines(text)) {
    const Words words = split_words(line);
    if (words.size() < 2 || !words[0].ends_with(':')) continue;
    FilePaths& list = inputs[words[0].substr(0, words[0].size() - 1)];
    list.insert(list.end(), words.begin() + 1, words.end());
  }
}

std::set<std::string_view> BuildGraph::default_targets() const {
  std::set<std::string_view> reached;
  std::vector<const std::string*> pending;
  for (const std::string& target : defaults) pending.push_back(&target);
  for (const auto& [target, list] : inputs) {
    if (defaults.empty()) reached.insert(target);
  }
  while (!pending.empty()) {
    const auto rule = inputs.find(*pending.back());
    pending.pop_back();
    if (rule == inputs.end() || !reached.insert(rule->first).second) continue;
    for (const std::string& input : rule->second) pending.push_back(&input);
  }
  return reached;
}

}  // namespace inspect::link
