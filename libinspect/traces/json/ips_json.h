// Reading a report's JSON, in which any member may be absent or of the wrong type.
#pragma once

#include <nlohmann/json.hpp>

#include "traces/log_context.h"

namespace inspect::ips {

/// Not ordered_json, whose objects take quadratic time to build.
using Json = nlohmann::json;

// Not in their functions, where a host's fork could leave the guard of a first use locked.
inline const Json no_value;
inline const Json empty_list = Json::array();

/// Null if there is no such member.
inline const Json& member(const Json& object, const char* key) {
  const auto found = object.find(key);
  return found != object.end() ? *found : no_value;
}

/// An empty list if the member is no list.
inline const Json& list_at(const Json& object, const char* key) {
  return member(object, key).is_array() ? member(object, key) : empty_list;
}

inline std::optional<u64> number_at(const Json& object, const char* key) {
  const Json& value = member(object, key);
  return value.is_number_unsigned() ? std::optional(value.get<u64>()) : std::nullopt;
}

/// A string or number as text; otherwise empty.
inline std::string text_of(const Json& value) {
  return value.is_string() ? value.get<std::string>() : value.is_number() ? value.dump() : "";
}

inline std::string text_at(const Json& object, const char* key) { return text_of(member(object, key)); }

/// The element of `usedImages` that a frame is in, or null.
inline const Json& image_of(const Json& body, const Json& frame) {
  const Json& images = list_at(body, "usedImages");
  const u64 index = number_at(frame, "imageIndex").value_or(images.size());
  return index < images.size() ? images[index] : no_value;
}

/// An image's name, path or UUID. Each frame repeats these, so they are cut to a sane length.
inline std::string label_at(const Json& image, const char* key) {
  constexpr size_t longest = 1024;
  const Json& value = member(image, key);
  return value.is_string() ? value.get_ref<const std::string&>().substr(0, longest) : "";
}

inline AddressRange range_of(const Json& image) {
  const u64 base = number_at(image, "base").value_or(0);
  return {base, base + number_at(image, "size").value_or(0)};
}

/// A member of our own, in the text view only: the lines of source to show below a frame.
inline constexpr const char* excerpt_key = "sourceText";

/// The readable report, in the layout of Apple's text reports.
std::string as_text(const Json& body);

}  // namespace inspect::ips
