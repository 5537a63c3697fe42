#include "link/builds/ninja.h"

#include <algorithm>
#include <deque>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "link/builds/limits.h"
#include "link/builds/ninja_log.h"
#include "support/error.h"
#include "support/files.h"
#include "support/input_limits.h"
#include "support/text.h"

namespace inspect::link {
namespace {

using Bindings = std::map<std::string, std::string, std::less<>>;

/// A file and those that it includes. `subninja` opens a scope within it.
struct Scope {
  const Scope* parent = nullptr;
  Bindings variables;
  /// A rule's bindings are expanded only when an edge uses them.
  std::map<std::string, Bindings, std::less<>> rules;
};

struct Statement {
  const Scope* scope = nullptr;
  std::string rule_name;
  /// Null for a phony statement.
  const Bindings* rule = nullptr;
  Bindings variables;
  FilePaths outputs;
  FilePaths inputs;
  FilePaths implicit_inputs;
  /// Ninja quotes `$in` and `$out` for the system that it runs on.
  bool is_for_windows = false;
};

/// Ninja takes `.` and `folder/..` out of each path.
std::string canonical_path(std::string_view path) {
  std::vector<std::string_view> parts;
  for (const auto letters : std::views::split(path, '/')) {
    const std::string_view part(letters.begin(), letters.end());
    if (part == ".." && !parts.empty() && parts.back() != ".." && !parts.back().empty()) {
      parts.pop_back();
    } else if (part != "." && (!part.empty() || parts.empty())) {
      parts.push_back(part);
    }
  }
  return parts.empty() ? "." : join(parts, "/");
}

constexpr std::string_view letters_of_paths = "+./abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
constexpr std::string_view letters_of_names = letters_of_paths.substr(3);

/// Exactly as Ninja spells them, since its log has a hash of the command.
std::string quoted_paths(const FilePaths& paths, std::string_view separator, bool is_for_windows) {
  Words quoted;
  for (const std::string& path : paths) {
    std::string& word = quoted.emplace_back(canonical_path(path));
    if (is_for_windows) {
      if (word.find(' ') != word.npos) word = fmt::format("\"{}\"", word);
    } else if (word.find_first_not_of(letters_of_paths) != word.npos) {
      replace_everywhere(word, "'", "'\\''");
      word = fmt::format("'{}'", word);
    }
  }
  return join(quoted, separator);
}

/// Takes one line, joined with those that a final `$` continues it on.
std::string take_logical_line(std::string_view& text) {
  std::string line;
  while (!text.empty()) {
    std::string_view part = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(part.size() + 1, text.size()));
    if (part.ends_with('\r')) part.remove_suffix(1);
    if (line.empty() && trim(part).starts_with('#')) continue;
    line += part;
    const size_t dollars = part.size() - (part.find_last_not_of('$') + 1);
    if (dollars % 2 == 0) break;
    line.pop_back();
    text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  }
  return line;
}

/// Splits a `build` line into paths, still escaped, and the marks `:`, `|`, `||` and `|@`.
std::vector<std::string_view> split_build_line(std::string_view line) {
  std::vector<std::string_view> parts;
  while (!line.empty()) {
    size_t length = 0;
    while (length < line.size() && line[length] != ' ' && line[length] != ':' && line[length] != '|') {
      length += line[length] == '$' ? 2 : 1;
    }
    if (length == 0) length = line.starts_with("||") || line.starts_with("|@") ? 2 : 1;
    if (line[0] != ' ') parts.push_back(line.substr(0, length));
    line.remove_prefix(std::min(length, line.size()));
  }
  return parts;
}

std::pair<std::string, std::string_view> split_binding(std::string_view line) {
  const size_t equals = line.find('=');
  if (equals == line.npos) fail("`{}` is not a statement of Ninja's", line.substr(0, 60));
  const std::string_view value = line.substr(equals + 1);
  return {std::string(trim(line.substr(0, equals))),
          value.substr(std::min(value.find_first_not_of(' '), value.size()))};
}

class NinjaReader {
 public:
  NinjaReader(const TextSource& read, BuildGraph& graph) : read_(read), graph_(graph) {}

  std::vector<NinjaEdge> run(const std::string& path) {
    ignoring_damage([&] { log_ = NinjaLog(read_(".ninja_log")); });
    read_file(path, scopes_.emplace_back(), 0);
    std::multimap<std::string_view, std::string_view> aliases;
    for (const auto& [name, inputs] : phonies_) {
      if (inputs.size() == 1) aliases.emplace(inputs[0], name);
    }
    std::vector<NinjaEdge> edges;
    for (const Statement& statement : statements_) {
      NinjaEdge& edge = edges.emplace_back(edge_of(statement));
      for (auto [alias, end] = aliases.equal_range(edge.output); alias != end; ++alias) {
        spend(alias->second.size() + 1);
        edge.aliases.emplace_back(alias->second);
      }
    }
    return edges;
  }

 private:
  void read_file(const std::string& path, Scope& scope, unsigned depth) {
    if (depth > limits::include_depth || ++files_read_ > max_ninja_files) {
      fail(ReasonCode::over_limit, "{}: Ninja files are nested too deeply; does one include itself?", path);
    }
    const std::string contents = read_(path);
    // A file that is included again earns nothing, or a few files could expand without end.
    if (paths_read_.insert(path).second) budget_ += max_ninja_growth * contents.size();
    spend(contents.size());
    for (std::string_view text = without_bom(contents); !text.empty();) {
      const std::string line = take_logical_line(text);
      const std::string_view keyword = std::string_view(line).substr(0, line.find(' '));
      const std::string_view rest = trim(std::string_view(line).substr(keyword.size()));
      if (keyword == "include" || keyword == "subninja") {
        Scope& inner = keyword == "include" ? scope : scopes_.emplace_back(Scope{&scope});
        read_file(expand(rest, {&scope}), inner, depth + 1);
      } else if (!trim(line).empty()) {
        with_context(path, [&] { read_statement(line, keyword, rest, take_bindings(text), scope); });
      }
    }
  }

  /// The indented lines that follow a statement.
  static Bindings take_bindings(std::string_view& text) {
    Bindings bindings;
    while (text.starts_with(' ')) {
      std::string_view ahead = text;
      const std::string line = take_logical_line(ahead);
      if (!line.starts_with(' ')) break;
      text = ahead;
      if (trim(line).empty()) break;
      const auto [name, value] = split_binding(line);
      bindings[name] = value;
    }
    return bindings;
  }

  void read_statement(std::string_view line, std::string_view keyword, std::string_view rest, Bindings bindings,
                      Scope& scope) {
    if (keyword == "rule") {
      scope.rules.emplace(rest, std::move(bindings));
    } else if (keyword == "build") {
      read_build(split_build_line(rest), bindings, scope);
    } else if (keyword == "default") {
      for (const std::string_view target : split_build_line(rest)) graph_.defaults.push_back(expand(target, {&scope}));
    } else if (keyword != "pool") {
      const auto [name, value] = split_binding(line);
      scope.variables.insert_or_assign(name, expand(value, {&scope}));
    }
  }

  static const Bindings* find_rule(const Scope* scope, std::string_view name) {
    for (; scope != nullptr; scope = scope->parent) {
      if (const auto found = scope->rules.find(name); found != scope->rules.end()) return &found->second;
    }
    if (name != "phony") fail("the rule {} is not defined", name);
    return nullptr;
  }

  static bool only_compiles(const Bindings& rule) {
    const auto command = rule.find("command");
    return command == rule.end() || command->second.find(" -c $") != std::string::npos;
  }

  void read_build(const std::vector<std::string_view>& parts, const Bindings& bindings, const Scope& scope) {
    const auto colon = std::ranges::find(parts, ":");
    if (colon == parts.begin() || parts.end() - colon < 2) fail("a build statement lacks an output or a rule");
    const Bindings* rule = find_rule(&scope, colon[1]);
    Statement statement{&scope, std::string(colon[1])};
    for (const auto& [name, value] : bindings) statement.variables[name] = expand(value, {&scope});
    FilePaths outputs;
    for (auto part = parts.begin(); part != colon && *part != "|"; ++part) outputs.push_back(expand(*part, statement));
    FilePaths inputs;
    FilePaths implicit_inputs;
    FilePaths* list = &inputs;
    for (auto part = colon + 2; part != parts.end() && *part != "||" && *part != "|@"; ++part) {
      if (*part == "|") {
        list = &implicit_inputs;
      } else {
        list->push_back(expand(*part, statement));
      }
    }
    if (!outputs.empty()) {
      FilePaths& all = graph_.inputs[outputs[0]] = inputs;
      all.insert(all.end(), implicit_inputs.begin(), implicit_inputs.end());
    }
    // CMake names a generated file again as an implicit output, by the absolute path that other statements use.
    for (auto part = parts.begin() + 1; part != colon && !outputs.empty(); ++part) {
      if (*part != "|") add_further_output(expand(*part, statement), outputs[0]);
    }
    if (rule == nullptr) {
      for (const std::string& output : outputs) phonies_[output] = inputs.size() == 1 ? inputs : FilePaths();
    } else if (!outputs.empty()) {
      add_statement({&scope, std::move(statement.rule_name), rule, std::move(statement.variables), std::move(outputs),
                     std::move(inputs), std::move(implicit_inputs)});
    }
  }

  void add_statement(Statement statement) {
    if (const std::string logged = canonical_path(with_forward_slashes(statement.outputs[0])); log_.has(logged))
      graph_.last_runs[statement.outputs[0]] = {log_.date_of(logged), has_new_command(statement, logged)};
    if (!only_compiles(*statement.rule)) statements_.push_back(std::move(statement));
  }

  /// Whether the log shows that another command made the output. Ninja lets a generator's command change.
  bool has_new_command(Statement& statement, const std::string& output) {
    if (!value_of("generator", statement, 0).empty()) return false;
    const auto is_logged = [&](bool is_for_windows) {
      statement.is_for_windows = is_for_windows;
      const std::string response = value_of("rspfile_content", statement, 0);
      const std::string command = value_of("command", statement, 0) + (response.empty() ? "" : ";rspfile=") + response;
      statement.is_for_windows = false;
      return log_.was_made_by(output, command);
    };
    // GN gives a target's options once for all of its sources. What is expanded here is not kept.
    const u64 budget = std::exchange(budget_, budget_ + ninja_command_allowance);
    const bool is_new = !is_logged(false) && !is_logged(true);
    budget_ = std::min(budget_, budget);
    return is_new;
  }

  /// A statement may have thousands of outputs and of inputs. So the further outputs follow the first, through a name
  /// that is no file's and has no date to compare.
  void add_further_output(const std::string& output, const std::string& first) {
    spend(first.size());
    graph_.inputs["|" + first] = {first};
    graph_.inputs[output].push_back("|" + first);
  }

  NinjaEdge edge_of(const Statement& statement) {
    NinjaEdge edge{.rule = statement.rule_name,
                   .output = statement.outputs[0],
                   .command = value_of("command", statement, 0),
                   .response_file = value_of("rspfile", statement, 0),
                   .response_text = value_of("rspfile_content", statement, 0)};
    for (const FilePaths* list : {&statement.inputs, &statement.implicit_inputs}) {
      for (const std::string& input : *list) {
        if (!phonies_.contains(input)) edge.inputs.push_back(input);
      }
    }
    return edge;
  }

  /// Ninja looks among the statement's own variables, then its rule's, and then those of each scope outwards.
  std::string value_of(std::string_view name, const Statement& statement, unsigned depth) {
    if (depth > limits::include_depth) fail(ReasonCode::over_limit, "the variable {} is defined by itself", name);
    if (name == "in" || name == "in_newline")
      return quoted_paths(statement.inputs, name == "in" ? " " : "\n", statement.is_for_windows);
    if (name == "out") return quoted_paths(statement.outputs, " ", statement.is_for_windows);
    if (const auto own = statement.variables.find(name); own != statement.variables.end()) return own->second;
    if (statement.rule != nullptr) {
      const auto found = statement.rule->find(name);
      if (found != statement.rule->end()) return expand(found->second, statement, depth + 1);
    }
    for (const Scope* scope = statement.scope; scope != nullptr; scope = scope->parent) {
      if (const auto found = scope->variables.find(name); found != scope->variables.end()) return found->second;
    }
    return "";
  }

  std::string expand(std::string_view text, const Statement& statement, unsigned depth = 0) {
    spend(text.size() + 1);
    std::string result;
    for (size_t dollar = text.find('$'); dollar != text.npos && dollar + 1 < text.size(); dollar = text.find('$')) {
      result += text.substr(0, dollar);
      text.remove_prefix(dollar + 1);
      const bool has_braces = text[0] == '{';
      const size_t end = std::min(has_braces ? text.find('}') : text.find_first_not_of(letters_of_names), text.size());
      // `$^` is a newline. `$$`, `$:` and an escaped space stand for themselves.
      const std::string value = end == 0     ? std::string(1, text[0] == '^' ? '\n' : text[0])
                                : has_braces ? value_of(text.substr(1, end - 1), statement, depth)
                                             : value_of(text.substr(0, end), statement, depth);
      spend(value.size());
      result += value;
      text.remove_prefix(std::min(end == 0 || has_braces ? end + 1 : end, text.size()));
    }
    return result.append(text);
  }

  void spend(u64 bytes) {
    if (bytes > budget_) fail(ReasonCode::over_limit, "Ninja variables expand to far more than any build needs");
    budget_ -= bytes;
  }

  const TextSource& read_;
  BuildGraph& graph_;
  NinjaLog log_;
  std::deque<Scope> scopes_;
  std::vector<Statement> statements_;
  /// Each phony target, with its input if it has just one.
  std::map<std::string, FilePaths> phonies_;
  std::set<std::string> paths_read_;
  unsigned files_read_ = 0;
  u64 budget_ = u64{1} << 20;
};

}  // namespace

std::vector<NinjaEdge> read_ninja_file(const std::string& path, const TextSource& read, BuildGraph& graph) {
  return NinjaReader(read, graph).run(path);
}

}  // namespace inspect::link
