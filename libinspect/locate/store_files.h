// Putting a build's files in their places in a store, and taking them out. Each function throws Error if it cannot.
#pragma once

#include "locate/store_manifest.h"

namespace inspect::store {

/// The folders of the builds, sorted.
std::vector<std::string> list_keys(const std::string& root);

/// Makes the links by which the other layouts lead to the file of this name. A sound copy may stand for a link.
void make_links(const std::string& root, const Manifest& manifest, std::string_view name);

/// Removes a file or link, and the folders above it that are then empty.
void remove_file(const std::string& root, const std::string& path);

/// Removes the build's folder and every place that its manifest gives, be it a link or a copy.
void remove_files(const std::string& root, const Manifest& manifest);

}  // namespace inspect::store
