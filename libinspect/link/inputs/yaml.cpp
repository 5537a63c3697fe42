#include "link/inputs/yaml.h"

#include <yaml.h>

#include <memory>
#include <optional>
#include <utility>

#include "link/limits.h"
#include "support/error.h"
#include "support/shared_library.h"

namespace inspect::link {
namespace {

/// Builds the documents from libyaml's events. Its own tree would expand aliases, and has no bound on its depth.
class YamlBuilder {
 public:
  void add(const yaml_event_t& event) {
    if (event.type == YAML_ALIAS_EVENT) fail("line {}: aliases are not read", event.start_mark.line + 1);
    if (event.type == YAML_DOCUMENT_START_EVENT) documents.emplace_back();
    if (event.type == YAML_MAPPING_END_EVENT || event.type == YAML_SEQUENCE_END_EVENT) open_.pop_back();
    if (event.type == YAML_SCALAR_EVENT) {
      std::string text(reinterpret_cast<const char*>(event.data.scalar.value), event.data.scalar.length);
      if (awaits_key()) {
        key_ = std::move(text);
      } else {
        next_place() = std::move(text);
      }
    }
    if (event.type != YAML_MAPPING_START_EVENT && event.type != YAML_SEQUENCE_START_EVENT) return;
    if (awaits_key()) fail("line {}: a key is not text", event.start_mark.line + 1);
    if (open_.size() == max_stub_depth)
      fail(ReasonCode::over_limit, "line {}: it is nested too deeply", event.start_mark.line + 1);
    const bool is_mapping = event.type == YAML_MAPPING_START_EVENT;
    if (open_.empty() && is_mapping && event.data.mapping_start.tag != nullptr) {
      documents.back().tag = reinterpret_cast<const char*>(event.data.mapping_start.tag);
    }
    open_.push_back(&(next_place() = is_mapping ? nlohmann::json::object() : nlohmann::json::array()));
  }

  std::vector<YamlDocument> documents;

 private:
  bool awaits_key() const { return !open_.empty() && open_.back()->is_object() && !key_; }

  nlohmann::json& next_place() {
    if (open_.empty()) return documents.back().root;
    if (open_.back()->is_array()) return open_.back()->emplace_back();
    return (*open_.back())[*std::exchange(key_, std::nullopt)];
  }

  std::vector<nlohmann::json*> open_;
  std::optional<std::string> key_;
};

}  // namespace

std::vector<YamlDocument> read_yaml(std::string_view text) {
  const SharedLibrary yaml = SharedLibrary::first_of(
      {"libyaml-0.so.2", "/opt/homebrew/lib/libyaml-0.2.dylib", "/usr/local/lib/libyaml-0.2.dylib", "yaml.dll"},
      "reading a text stub needs libyaml; install libyaml-0-2 or libyaml");
  const auto parse = INSPECT_FUNCTION_IN(yaml, yaml_parser_parse);
  const auto delete_event = INSPECT_FUNCTION_IN(yaml, yaml_event_delete);
  yaml_parser_t parser;
  if (INSPECT_FUNCTION_IN(yaml, yaml_parser_initialize)(&parser) == 0) throw std::bad_alloc();
  const std::unique_ptr<yaml_parser_t, decltype(&yaml_parser_delete)> owned_parser(
      &parser, INSPECT_FUNCTION_IN(yaml, yaml_parser_delete));
  const auto set_input = INSPECT_FUNCTION_IN(yaml, yaml_parser_set_input_string);
  set_input(&parser, reinterpret_cast<const unsigned char*>(text.empty() ? "" : text.data()), text.size());
  for (YamlBuilder builder;;) {
    yaml_event_t event;
    if (parse(&parser, &event) == 0) {
      fail("line {}: {}", parser.problem_mark.line + 1, parser.problem != nullptr ? parser.problem : "it is not YAML");
    }
    const std::unique_ptr<yaml_event_t, decltype(&yaml_event_delete)> owned_event(&event, delete_event);
    if (event.type == YAML_STREAM_END_EVENT) return std::move(builder.documents);
    builder.add(event);
  }
}

}  // namespace inspect::link
