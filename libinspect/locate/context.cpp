#include "locate/context.h"

#include <algorithm>

#include "locate/folder_index.h"
#include "locate/folders.h"
#include "locate/servers.h"

namespace inspect {

SearchContext::SearchContext(SearchOptions options)
    : options_(std::make_shared<const SearchOptions>(std::move(options))),
      folders_(std::make_shared<FolderIndexes>()),
      servers_(std::make_shared<Servers>()) {}

SearchContext SearchContext::with(SearchOptions options) const {
  SearchContext other = *this;
  other.options_ = std::make_shared<const SearchOptions>(std::move(options));
  return other;
}

SearchContext SearchContext::confined_to(const std::vector<std::string>& places) const {
  std::vector<std::string> confines;
  for (const std::string& place : places) {
    std::string& path = confines.emplace_back(real_path(place));
    if (!path.ends_with('/')) path += '/';
  }
  SearchContext other = *this;
  other.confines_ = std::make_shared<const std::vector<std::string>>(std::move(confines));
  return other;
}

bool SearchContext::admits(const std::string& path) const {
  if (confines_ == nullptr) return true;
  const std::string real = real_path(path) + '/';
  return std::ranges::any_of(*confines_, [&](const std::string& place) { return real.starts_with(place); });
}

}  // namespace inspect
