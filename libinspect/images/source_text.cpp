#include "images/source_text.h"

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace inspect {

SourceText::File SourceText::load(const std::string& path) {
  constexpr size_t largest_source = 256 << 20;
  File file;
  try {
    file.mapping = MappedFile::open(path, PathOrigin::recorded);
    if (file.mapping->bytes().size() > largest_source) fail("it is too large to be source text");
  } catch (const Error& error) {
    return {.problem = make_reason(ReasonCode::unreadable_file, "no source: {}", error.what())};
  }
  for (std::string_view text = without_bom(as_text(file.mapping->bytes())); !text.empty();) {
    const std::string_view line = text.substr(0, text.find('\n'));
    file.lines.push_back(line.ends_with('\r') ? line.substr(0, line.size() - 1) : line);
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return file;
}

SourceExcerpt SourceText::around(std::string_view path, u32 line, unsigned radius) {
  const std::lock_guard lock(mutex_);
  auto entry = files_.find(path);
  if (entry == files_.end()) entry = files_.emplace(path, load(std::string(path))).first;
  const File& file = entry->second;
  if (file.problem) return {.problem = file.problem};
  if (line > file.lines.size())
    return {.problem = {ReasonCode::other_build, "the source is shorter than this; it has changed since the build"}};

  SourceExcerpt excerpt{.line = line, .first_line = line > radius ? line - radius : 1};
  const size_t last = std::min<size_t>(size_t{line} + radius, file.lines.size());
  for (size_t number = excerpt.first_line; number <= last; ++number) excerpt.lines.emplace_back(file.lines[number - 1]);
  return excerpt;
}

}  // namespace inspect
