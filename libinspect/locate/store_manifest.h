// What a store records of one build: its names, date and labels, and the checksum of each file.
// docs/store-format.md specifies the file.
#pragma once

#include <map>
#include <optional>

#include "debuginfo/index/provenance.h"
#include "locate/store_layout.h"

namespace inspect::store {

inline constexpr std::string_view manifest_name = "manifest";

// The names of files in a manifest, beside those of the parts.
inline constexpr std::string_view dwz_name = "dwz";
inline constexpr std::string_view pdb_name = "pdb";
inline constexpr std::string_view source_prefix = "source/";

/// The most bytes that a manifest, or a list of builds, may have.
inline constexpr size_t longest_list = size_t{64} << 20;

using Checksum = index::Fingerprint;

Checksum checksum_of(Bytes bytes);

/// Throws an Error with the cause alone.
Checksum checksum_of_file(const std::string& path);

struct Manifest {
  struct File {
    /// From the store's root, after links.
    std::string path;
    /// None for a file that nobody recorded, and for a dwz file, which is a build with a manifest of its own.
    std::optional<Checksum> checksum;
  };

  /// The name of the build's folder.
  std::string key;
  Identity identity;
  /// What a log may call it: the names of its file, its soname and its PDB. The image's own comes first.
  std::vector<std::string> names;
  /// PE only. See image_key().
  std::string image_key;
  /// Seconds since 1970.
  i64 added = 0;
  std::vector<std::string> labels;
  /// Its files came one by one from a server, so it need not have an index.
  bool is_download = false;
  /// By their names in the build's folder.
  std::map<std::string, File, std::less<>> files;

  /// The build has a manifest file. Otherwise all this was inferred from its index and its folder.
  bool is_written = false;
  /// Why its manifest file cannot be used, if it has one.
  Reason problem;

  const File* find(std::string_view name) const;
  const File* find(Part part) const { return find(name_of(part)); }

  /// Every path by which a reader reaches the file: its own first, and then those of its links.
  std::vector<std::string> places_of(std::string_view name) const;
};

/// Whether the text can be a value in a manifest.
bool fits_on_a_line(std::string_view text);

/// Fills in what the text says, and throws Error if it is damaged.
void parse_manifest(std::string_view text, Manifest& manifest);

/// The manifest, with whatever else lies in the build's folder. For a build that has none, what the index recorded.
/// Throws Error only if the folder is there and cannot be listed.
Manifest read_manifest(const std::string& root, const std::string& key);

/// Does nothing if the file already says the same.
void write_manifest(const std::string& root, const Manifest& manifest);

}  // namespace inspect::store
