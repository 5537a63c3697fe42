#include "locate/store_manifest.h"

#include <algorithm>

#include "base/decompress.h"
#include "locate/folders.h"
#include "object/open.h"
#include "support/new_file.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect::store {
namespace {

constexpr std::string_view manifest_heading = "xinspect build";

std::optional<Part> part_called(std::string_view name) {
  const auto* part = std::ranges::find(all_parts, name, [](Part one) { return name_of(one); });
  return part == all_parts.end() ? std::nullopt : std::optional(*part);
}

std::string text_of(const Manifest& manifest) {
  std::string text = fmt::format("{}\n", manifest_heading);
  const auto add = [&](std::string_view word, std::string_view value) {
    if (!value.empty()) text += fmt::format("{}\t{}\n", word, value);
  };
  add("kind", kind_word_of(manifest.identity));
  for (const std::string& name : manifest.names) add("name", name);
  add("image", manifest.image_key);
  add(manifest.is_download ? "downloaded" : "added", fmt::format("{}", manifest.added));
  for (const std::string& label : manifest.labels) add("label", label);
  for (const auto& [name, file] : manifest.files) {
    if (name == dwz_name) {
      add("needs", file.path);
    } else if (file.checksum) {
      add("file", fmt::format("{}\t{}\t{}\t{:08x}", name, file.path, file.checksum->size, file.checksum->checksum));
    }
  }
  return fmt::format("{}end\t{:08x}\n", text, crc32_of(as_bytes(text)));
}

/// Removing a build follows these paths, so none may lead out of the layouts or into another build's folder.
bool is_path_of_build(std::string_view path, const std::string& key) {
  const std::string folder = path_of(key) + "/";
  return path.starts_with(folder) ? is_safe_path(path.substr(folder.size())) : is_named_path(path);
}

bool is_path_of_supplement(std::string_view path) {
  const std::vector<std::string_view> parts = split_at(path, '/');
  return parts.size() == 3 && parts[0] == builds_folder && is_key(parts[1]) && parts[2] == name_of(Part::debuginfo);
}

/// A word that is not known is skipped, so that a later release can add some.
void parse_fields(const std::vector<std::string_view>& fields, Manifest& manifest) {
  if (fields.size() < 2) return;
  const std::string_view word = fields[0];
  const std::string value(fields[1]);
  if (word == "kind") manifest.identity = identity_of_key(value, manifest.key);
  if (word == "name") manifest.names.push_back(value);
  if (word == "image") manifest.image_key = value;
  if (word == "label") manifest.labels.push_back(value);
  if (word == "added" || word == "downloaded") {
    constexpr u64 year_9999 = 253'370'764'800;
    manifest.added = static_cast<i64>(std::min(parse_decimal(value).value_or(0), year_9999));
    manifest.is_download = word == "downloaded";
  }
  if (word == "needs") {
    if (!is_path_of_supplement(value)) fail("it needs {}, which is no build's debug file", value);
    manifest.files[std::string(dwz_name)] = {value};
  }
  if (word != "file") return;
  const std::optional<u64> size = fields.size() >= 5 ? parse_decimal(fields[3]) : std::nullopt;
  const std::optional<u64> crc = fields.size() >= 5 ? parse_hex(fields[4]) : std::nullopt;
  if (!size || !crc) fail("it gives no size or checksum for {}", value);
  if (!is_safe_path(value) || !is_path_of_build(fields[2], manifest.key))
    fail("it puts {} at {}, which is no place of this build", value, fields[2]);
  manifest.files[value] = {std::string(fields[2]), Checksum{*size, static_cast<u32>(*crc)}};
}

/// The name under which a manifest would list a file that an index records.
std::string name_for_recorded(const std::string& root, const Manifest& manifest, const std::string& path) {
  const std::string folder = path_of(manifest.key) + "/";
  if (path.starts_with(folder)) return path.substr(folder.size());
  if (path.starts_with(builds_folder)) return std::string(dwz_name);
  if (path.ends_with(".sym")) return std::string(name_of(Part::breakpad));
  if (base_name(directory_of(path)) == manifest.image_key) return std::string(name_of(Part::executable));
  const std::string debuginfo = folder + std::string(name_of(Part::debuginfo));
  const std::string target = target_of_link(root, debuginfo);
  const bool has_dwarf_too = manifest.find(Part::debuginfo) != nullptr || (!target.empty() && target != path);
  return std::string(has_dwarf_too ? pdb_name : name_of(Part::debuginfo));
}

/// The first release wrote no manifest. Its index lists the files that were stored with it.
void infer_from_index(const std::string& root, Manifest& manifest) {
  const std::string path = fmt::format("{}/{}", path_of(manifest.key), name_of(Part::index));
  const BinaryPtr index = open_one(join_path(root, path), {.origin = PathOrigin::recorded});
  if (index->format() != Format::index || key_of(index->identity()) != manifest.key) return;
  const ImageNames names = image_names_of(*index);
  manifest.identity = index->identity();
  manifest.image_key = image_key(names);
  manifest.added = index->origin().modified;
  for (const std::string& name : {names.file, names.pdb}) {
    if (is_safe_name(name) && std::ranges::count(manifest.names, name) == 0) manifest.names.push_back(name);
  }
  for (const index::StoredFile& file : index::read_provenance(index_file_of(*index)).stored_files) {
    if (is_path_of_build(file.path, manifest.key) || is_path_of_supplement(file.path))
      manifest.files[name_for_recorded(root, manifest, file.path)] = {file.path, file.fingerprint};
  }
}

void add_unrecorded(const std::string& root, std::string_view name, Manifest& manifest) {
  const std::string own = fmt::format("{}/{}", path_of(manifest.key), name);
  const std::string target = target_of_link(root, own);
  Manifest::File file{is_path_of_build(target, manifest.key) ? target : own};
  for (const auto& [other_name, other] : manifest.files) {
    if (other.path == file.path) file.checksum = other.checksum;
  }
  manifest.files.emplace(name, std::move(file));
}

}  // namespace

Checksum checksum_of(Bytes bytes) { return {bytes.size(), crc32_of(bytes)}; }

Checksum checksum_of_file(const std::string& path) {
  return checksum_of(MappedFile::open(path, PathOrigin::recorded)->bytes());
}

const Manifest::File* Manifest::find(std::string_view name) const {
  const auto found = files.find(name);
  return found == files.end() ? nullptr : &found->second;
}

std::vector<std::string> Manifest::places_of(std::string_view name) const {
  const std::string& path = find(name)->path;
  std::vector<std::string> places{path};
  const std::optional<Part> part = part_called(name);
  if (!part) return places;
  if (std::string own = fmt::format("{}/{}", path_of(key), name); own != path) places.push_back(std::move(own));
  // gdb takes the GUID of a MinGW program, without its age, for a build ID. A PDB is of no use to it.
  const bool is_for_gdb = identity.kind != Identity::Kind::guid || path.starts_with(builds_folder);
  if (std::string link = gdb_path_of(identity ? identity.digits : key, *part); is_for_gdb && !link.empty())
    places.push_back(std::move(link));
  return places;
}

bool fits_on_a_line(std::string_view text) {
  return std::ranges::none_of(text, [](char character) { return static_cast<u8>(character) < ' '; });
}

void parse_manifest(std::string_view text, Manifest& manifest) {
  if (text.size() > longest_list) fail(ReasonCode::over_limit, "it has over {} bytes", longest_list);
  std::vector<std::string_view> lines = split_at(without_bom(text), '\n');
  // Version control can give a store's text files the line ends of Windows.
  for (std::string_view& line : lines) line.remove_suffix(line.ends_with('\r') ? 1 : 0);
  std::erase(lines, "");
  if (lines.size() < 2 || lines.front() != manifest_heading) fail("it is not a manifest");
  const std::string_view last = lines.back();
  lines.pop_back();
  if (last != fmt::format("end\t{:08x}", crc32_of(as_bytes(join(lines, "\n") + "\n"))))
    fail("it does not match its own checksum");
  for (const std::string_view line : lines) parse_fields(split_at(line, '\t'), manifest);
}

Manifest read_manifest(const std::string& root, const std::string& key) {
  const std::string folder = join_path(root, path_of(key));
  Manifest manifest{.key = key};
  if (!is_present(folder)) return manifest;
  Problems problems;
  const std::vector<std::string> entries = entries_of(folder, problems);
  if (!problems.empty()) fail(ReasonCode::unreadable_file, "{}", without_context(folder, problems.front()));

  if (const std::string path = join_path(folder, manifest_name); is_present(path)) {
    try {
      parse_manifest(as_text(MappedFile::open(path, PathOrigin::recorded)->bytes()), manifest);
      manifest.is_written = true;
    } catch (const Error& error) {
      manifest = {.key = key, .problem = error.reason()};
    }
  }
  if (!manifest.is_written) ignoring_damage([&] { infer_from_index(root, manifest); });
  for (const std::string& entry : entries) {
    const std::string_view name = base_name(entry);
    if (name != manifest_name && is_safe_name(name) && !manifest.files.contains(name) && !is_folder(entry))
      add_unrecorded(root, name, manifest);
  }
  return manifest;
}

void write_manifest(const std::string& root, const Manifest& manifest) {
  write_text_file(root, fmt::format("{}/{}", path_of(manifest.key), manifest_name), text_of(manifest));
}

}  // namespace inspect::store
