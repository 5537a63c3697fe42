// Apple ships binaries inside folders: .app, .framework, .dSYM and their relatives.
#pragma once

#include <string>

namespace inspect {

/// Whether `path` is a folder with a bundle's extension.
bool is_bundle(const std::string& path);

/// The main binary of a bundle, or `path` itself if it is no bundle. Throws if a bundle has none, or several.
std::string binary_in_bundle(const std::string& path);

}  // namespace inspect
