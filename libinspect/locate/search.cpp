#include "locate/search.h"

#include <algorithm>
#include <array>

namespace inspect {

std::string_view name_of(HomeKind kind) {
  constexpr std::array names{"embedded", "dsym", "debug-map", "debuglink", "build-id", "debuginfod",   "dwz",
                             "dwo",      "dwp",  "pdb",       "stabs",     "pclntab",  "minidebuginfo"};
  return names[static_cast<size_t>(kind)];
}

std::string_view name_of(HomeStatus status) {
  constexpr std::array names{"found", "missing", "mismatch", "unreadable"};
  return names[static_cast<size_t>(status)];
}

Home found_home(HomeKind kind, const Binary& file) {
  Home home{.kind = kind, .path = file.name(), .status = HomeStatus::found, .file = &file};
  // Tools leave a section plain if packing would not shrink it, so any packed section speaks for the file.
  for (const auto& section : file.debug_sections().all()) {
    if (section->compression() != Compression::none) home.compression = section->compression();
  }
  return home;
}

void Search::record(Home home) {
  const std::lock_guard lock(mutex_);
  homes_.push_back(std::move(home));
}

std::vector<Home> Search::homes() const {
  const std::lock_guard lock(mutex_);
  return homes_;
}

void Search::warn(std::string text) {
  const std::lock_guard lock(mutex_);
  if (std::ranges::find(warnings_, text) == warnings_.end()) warnings_.push_back(std::move(text));
}

std::vector<std::string> Search::take_warnings() {
  const std::lock_guard lock(mutex_);
  const auto first = static_cast<std::ptrdiff_t>(std::exchange(warnings_taken_, warnings_.size()));
  std::vector<std::string> fresh(warnings_.begin() + first, warnings_.end());
  std::ranges::sort(fresh);  // Threads add them in any order.
  return fresh;
}

const Binary& Search::keep(BinaryPtr binary) {
  const std::lock_guard lock(mutex_);
  return *kept_.emplace_back(std::move(binary));
}

std::string Search::remap(std::string_view path) const {
  for (const PrefixMapping& mapping : options_.prefix_map) {
    if (path.starts_with(mapping.from)) return mapping.to + std::string(path.substr(mapping.from.size()));
  }
  return std::string(path);
}

std::string Search::why_no_lines() const {
  for (const Home& home : homes()) {
    if (home.status == HomeStatus::mismatch || home.status == HomeStatus::unreadable) {
      return home.path + " " + home.detail;
    }
  }
  return "no debug info was found";
}

}  // namespace inspect
