#include "support/path.h"

#include <algorithm>
#include <cctype>

namespace inspect {
namespace {

bool is_separator(char character) { return character == '/' || character == '\\'; }

bool starts_with_drive(std::string_view path) {
  return path.size() >= 3 && std::isalpha(static_cast<unsigned char>(path[0])) != 0 && path[1] == ':' &&
         is_separator(path[2]);
}

}  // namespace

bool is_absolute_path(std::string_view path) {
  return (!path.empty() && is_separator(path[0])) || starts_with_drive(path);
}

std::string_view base_name(std::string_view path) { return path.substr(path.find_last_of("/\\") + 1); }

std::string_view directory_of(std::string_view path) {
  const size_t separator = path.find_last_of("/\\");
  if (separator == std::string_view::npos) return {};
  return path.substr(0, separator == 0 ? 1 : separator);
}

std::string join_path(std::string_view directory, std::string_view path) {
  if (directory.empty() || is_absolute_path(path)) return std::string(path);
  std::string joined;
  joined.reserve(directory.size() + 1 + path.size());
  joined += directory;
  if (path.empty()) return joined;
  if (!is_separator(joined.back())) joined += starts_with_drive(directory) && directory[2] == '\\' ? '\\' : '/';
  joined += path;
  return joined;
}

std::string path_in(std::string_view folder, std::string_view name) {
  std::string path(folder);
  if (!folder.empty() && !name.empty() && !folder.ends_with('/')) path += '/';
  return path += name;
}

std::string_view extension_of(std::string_view path) {
  const std::string_view name = base_name(path);
  const size_t dot = name.rfind('.');
  return dot == 0 || dot == std::string_view::npos || name == ".." ? std::string_view() : name.substr(dot);
}

std::string_view without_extension(std::string_view path) {
  return path.substr(0, path.size() - extension_of(path).size());
}

bool is_same_but_for_spelling(std::string_view one, std::string_view other) {
  const auto plain = [](char character) {
    return std::isalnum(static_cast<unsigned char>(character)) != 0
               ? std::tolower(static_cast<unsigned char>(character))
               : '_';
  };
  return std::ranges::equal(one, other, {}, plain, plain);
}

bool is_file_called(std::string_view file, std::string_view name) {
  const bool ends_at_dot = file.size() == name.size() || (file.size() > name.size() && file[name.size()] == '.');
  return ends_at_dot && is_same_but_for_spelling(file.substr(0, name.size()), name);
}

}  // namespace inspect
