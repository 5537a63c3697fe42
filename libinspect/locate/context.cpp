#include "locate/context.h"

#include "locate/folder_index.h"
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

}  // namespace inspect
