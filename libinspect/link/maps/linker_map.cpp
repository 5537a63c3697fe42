#include "link/maps/linker_map.h"

#include "link/maps/map_text.h"
#include "support/mapped_file.h"
#include "support/text_input.h"

namespace inspect::link {

std::optional<LinkerMap> parse_linker_map(std::string text, std::string path) {
  LinkerMap map{.path = std::move(path), .text = std::make_shared<const std::string>(std::move(text))};
  const std::string_view clean = without_bom(*map.text);
  if (!read_lld_map(clean, map) && !read_ld64_map(clean, map) && !read_gnu_map(clean, map)) return std::nullopt;
  if (map.sections.empty()) map.problems.emplace_back("the map lists no section");
  return map;
}

std::optional<LinkerMap> read_linker_map(const std::string& path) {
  constexpr u64 largest_map = u64{2} << 30;
  return with_context(path, [&] {
    const auto file = MappedFile::open(path, PathOrigin::user);
    return parse_linker_map(TextInput(file->bytes()).read_all(largest_map), path);
  });
}

std::string_view archive_of(std::string_view object) {
  const size_t open = object.rfind('(');
  if (!object.ends_with(')') || open == object.npos) return {};
  object = object.substr(0, open);
  // Apple's newer linker numbers the member: `lib.a[3](x.o)`.
  return object.ends_with(']') ? object.substr(0, object.rfind('[')) : object;
}

}  // namespace inspect::link
