#include "locate/store_layout.h"

#include <algorithm>

#include "locate/folders.h"
#include "object/breakpad_binary.h"
#include "object/open.h"
#include "support/files.h"
#include "support/name_set.h"
#include "support/new_file.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect::store {
namespace {

constexpr std::string_view marker_text = "xinspect symbol store, version 1";

constexpr size_t digits_of_guid = 32;

/// In the order of Identity::Kind.
constexpr std::array<std::string_view, 4> kind_words{"", "build-id", "uuid", "guid"};

std::string with_age_in_lower_case(const std::string& id) {
  return id.size() <= digits_of_guid ? id : id.substr(0, digits_of_guid) + to_lower(id.substr(digits_of_guid));
}

std::string named_path(std::string_view folder, std::string_view key, std::string_view name) {
  return is_safe_name(folder) && is_safe_name(name) ? fmt::format("{}/{}/{}", folder, key, name) : "";
}

bool has_windows_suffix(std::string_view name) {
  return name.size() > 4 && is_among(to_lower(name.substr(name.size() - 4)), {".pdb", ".exe", ".dll"});
}

}  // namespace

std::string_view name_of(Part part) {
  constexpr std::array names{"index", "debuginfo", "executable", "breakpad"};
  return names[static_cast<size_t>(part)];
}

std::string key_of(const Identity& identity) {
  return identity.kind == Identity::Kind::guid ? to_lower(identity.text()) : identity.digits;
}

bool is_key(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::string_view kind_word_of(const Identity& identity) { return kind_words[static_cast<size_t>(identity.kind)]; }

Identity identity_of_key(std::string_view kind_word, std::string_view key) {
  const auto* word = std::ranges::find(kind_words, kind_word);
  if (word == kind_words.end() || !is_key(key)) return {};
  Identity identity{static_cast<Identity::Kind>(word - kind_words.begin()), std::string(key)};
  if (identity.kind == Identity::Kind::build_id) return identity;
  if (!identity || key.size() < digits_of_guid) return {};
  identity.digits.resize(digits_of_guid);
  identity.age = static_cast<u32>(parse_hex(key.substr(digits_of_guid)).value_or(0));
  return key_of(identity) == key ? identity : Identity();
}

std::string path_of(std::string_view key) { return fmt::format("{}/{}", builds_folder, key); }

std::string path_of(const Identity& identity, Part part) {
  return fmt::format("{}/{}", path_of(key_of(identity)), name_of(part));
}

std::string gdb_path_of(std::string_view key, Part part) {
  if (key.size() <= 2 || (part != Part::debuginfo && part != Part::executable)) return {};
  return fmt::format("{}/{}/{}{}", gdb_folder, key.substr(0, 2), key.substr(2),
                     part == Part::debuginfo ? ".debug" : "");
}

std::string image_key(const ImageNames& names) {
  return names.image_size == 0 ? "" : fmt::format("{:08X}{:x}", names.timestamp, names.image_size);
}

std::string pdb_path(std::string_view name, const Identity& identity) {
  return named_path(name, with_age_in_lower_case(identity.text()), name);
}

std::string image_path(const ImageNames& names) {
  return names.image_size == 0 ? "" : named_path(names.file, image_key(names), names.file);
}

std::string breakpad_path(std::string_view module, const Identity& identity) {
  const std::string_view stem = module.substr(0, module.size() - (has_windows_suffix(module) ? 4 : 0));
  return named_path(module, with_age_in_lower_case(breakpad_id(identity)), fmt::format("{}.sym", stem));
}

std::string source_name(std::string_view recorded_path) {
  std::string path(recorded_path);
  // A drive's colon can be in no file's name on Windows.
  if (path.find(':') == 1) path.erase(1, 1);
  std::ranges::replace(path, '\\', '/');
  // A web server takes dot segments out of the path that a client asks for.
  std::vector<std::string_view> parts{"source"};
  for (const std::string_view part : split_at(path, '/')) {
    if (part == ".." && parts.size() > 1) parts.pop_back();
    if (!part.empty() && part != "." && part != "..") parts.push_back(part);
  }
  const std::string_view last = base_name(path);
  if (last.empty() || last == "." || last == "..") return {};
  const std::string name = join(parts, "/");
  return is_safe_path(name) ? name : "";
}

std::string debug_file_beside(const Binary& file) {
  const std::string_view folder = directory_of(file.path());
  if (!file.identity() || base_name(folder) != key_of(file.identity())) return {};
  const std::string path = join_path(folder, name_of(Part::debuginfo));
  return FileStamp::of(path) ? path : "";
}

std::vector<std::string> stored_parts(const std::string& root, const Identity& identity) {
  std::vector<std::string> folders{join_path(root, path_of(key_of(identity)))};
  // Older minidumps record only the first 16 bytes of a build ID.
  if (identity.kind == Identity::Kind::build_id && identity.digits == build_key(identity) && !is_present(folders[0])) {
    Problems ignored;
    folders = entries_of(join_path(root, builds_folder), ignored);
    std::erase_if(folders, [&](const std::string& folder) { return !base_name(folder).starts_with(identity.digits); });
  }
  std::vector<std::string> paths;
  for (const std::string& folder : folders) {
    for (const Part part : {Part::executable, Part::debuginfo, Part::index, Part::breakpad}) {
      if (std::string path = join_path(folder, name_of(part)); FileStamp::of(path)) paths.push_back(std::move(path));
    }
  }
  return paths;
}

Reason why_unreadable(const std::string& root, const Identity& identity) {
  for (const Part part : all_parts) {
    const std::string path = join_path(root, path_of(identity, part));
    if (!is_present(path)) continue;
    try {
      open_one(path, {.origin = PathOrigin::recorded});
    } catch (const Error& error) {
      return make_reason(error.code(), "{} cannot be read: {}", path, without_context(path, error.what()));
    }
  }
  return {};
}

bool is_safe_name(std::string_view name) {
  constexpr size_t longest_name = 250;
  const auto is_special = [](char character) {
    return static_cast<u8>(character) < ' ' || character == '/' || character == '\\' || character == ':';
  };
  if (name.empty() || name.size() > longest_name || name[0] == '.' || std::ranges::any_of(name, is_special))
    return false;
  // The store may be on a disk that ignores case.
  const std::string lower = to_lower(name);
  return lower != builds_folder && lower != marker_name && lower != names_folder;
}

bool is_safe_path(std::string_view path) {
  return std::ranges::none_of(split_at(path, '/'), [](std::string_view part) {
    const auto is_special = [](char character) { return static_cast<u8>(character) < ' ' || character == '\\'; };
    return part.empty() || part == "." || part == ".." || std::ranges::any_of(part, is_special);
  });
}

bool is_named_path(std::string_view path) {
  const std::vector<std::string_view> parts = split_at(path, '/');
  return parts.size() == 3 && std::ranges::all_of(parts, is_safe_name) && is_key(to_lower(parts[1]));
}

bool is_store(const std::string& folder) { return static_cast<bool>(FileStamp::of(join_path(folder, marker_name))); }

void require_store(const std::string& folder) {
  if (!is_store(folder)) {
    fail(ReasonCode::unreadable_file, "{}: {}", folder,
         is_present(folder) ? fmt::format("not a symbol store: it has no file called {}", marker_name)
                            : "no such folder");
  }
  const std::string path = join_path(folder, marker_name);
  const auto marker = with_context(path, [&] { return MappedFile::open(path, PathOrigin::recorded); });
  const std::string_view text = without_bom(as_text(marker->bytes())).substr(0, 2 * marker_text.size());
  if (const std::string_view line = trim(text.substr(0, text.find('\n'))); line != marker_text)
    fail(ReasonCode::unsupported, R"({} says "{}", and this release knows only "{}")", path, line, marker_text);
}

void create_store(const std::string& folder) {
  if (!is_store(folder)) {
    NewFile marker(folder);
    marker.append(as_bytes(fmt::format("{}\n", marker_text)));
    marker.publish(join_path(folder, marker_name));
  }
  require_store(folder);
}

void write_text_file(const std::string& root, const std::string& path, std::string_view text) {
  const std::string whole = join_path(root, path);
  bool is_same = false;
  ignoring_damage([&] { is_same = as_text(MappedFile::open(whole, PathOrigin::recorded)->bytes()) == text; });
  if (is_same) return;
  NewFile file(root);
  file.append(as_bytes(text));
  file.publish_over(whole);
}

std::string target_of_link(const std::string& root, const std::string& link) {
  const std::string text = with_forward_slashes(symbolic_link_text(join_path(root, link)));
  if (!text.starts_with(way_to_root)) return {};
  const std::string target = text.substr(way_to_root.size());
  const std::vector<std::string_view> parts = split_at(target, '/');
  const auto is_plain = [](std::string_view name) { return name == builds_folder || is_safe_name(name); };
  return parts.size() == 3 && std::ranges::all_of(parts, is_plain) ? target : "";
}

std::vector<std::string> files_outside_layout(const std::string& root, Problems& problems) {
  std::vector<std::string> files;
  for (const std::string& entry : entries_of(root, problems)) {
    const std::string_view name = base_name(entry);
    if (name == builds_folder || name == gdb_folder || name == names_folder) continue;
    if (has_windows_suffix(name) && is_folder(entry)) continue;
    std::ranges::move(files_under(entry, problems), std::back_inserter(files));
  }
  return files;
}

std::vector<std::string_view> split_at(std::string_view text, char separator) {
  std::vector<std::string_view> fields;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    fields.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return fields;
}

}  // namespace inspect::store
