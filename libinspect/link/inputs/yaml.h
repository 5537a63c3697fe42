#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace inspect::link {

struct YamlDocument {
  /// Such as `!tapi-tbd-v3`. Empty if it has none.
  std::string tag;
  /// Every scalar is a string.
  nlohmann::json root;
};

/// Through libyaml, which is loaded on demand. Throws an Error that gives the line.
std::vector<YamlDocument> read_yaml(std::string_view text);

}  // namespace inspect::link
