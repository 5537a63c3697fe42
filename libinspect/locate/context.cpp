#include "locate/context.h"

#include <algorithm>

#include "locate/folder_index.h"
#include "locate/folders.h"
#include "locate/servers.h"

namespace inspect {

namespace {

/// A URL that was given for a path would be quoted in reasons, or become the name of a folder.
std::shared_ptr<const SearchOptions> without_credentials_in_paths(SearchOptions options) {
  const auto hide = [](std::string& path) { path = http::hide_credentials(path, ""); };
  std::ranges::for_each(options.debug_dirs, hide);
  hide(options.debug_file);
  hide(options.download_store);
  return std::make_shared<const SearchOptions>(std::move(options));
}

}  // namespace

SearchContext::SearchContext(SearchOptions options)
    : options_(without_credentials_in_paths(std::move(options))),
      folders_(std::make_shared<FolderIndexes>()),
      servers_(std::make_shared<Servers>()) {}

SearchContext SearchContext::with(SearchOptions options) const {
  SearchContext other = *this;
  other.options_ = without_credentials_in_paths(std::move(options));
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
