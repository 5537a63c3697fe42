#include "locate/search.h"

#include <algorithm>
#include <array>
#include <utility>

#include "support/path.h"

namespace inspect {

std::string_view name_of(HomeKind kind) {
  constexpr std::array names{"embedded",      "dsym",  "debug-map",     "debuglink", "build-id", "debuginfod",
                             "dwz",           "dwo",   "dwp",           "pdb",       "stabs",    "pclntab",
                             "minidebuginfo", "index", "symbol-server", "breakpad"};
  return names[static_cast<size_t>(kind)];
}

std::string_view name_of(HomeStatus status) {
  constexpr std::array names{"found", "missing", "mismatch", "unreadable"};
  return names[static_cast<size_t>(status)];
}

Reason Home::reason() const {
  if (status == HomeStatus::mismatch) return {ReasonCode::other_build, verdict()};
  if (status == HomeStatus::unreadable) {
    const bool is_server = kind == HomeKind::debuginfod || kind == HomeKind::symbol_server;
    return {is_server ? ReasonCode::server_failed : ReasonCode::bad_input, verdict()};
  }
  return {kind == HomeKind::debug_map ? ReasonCode::object_missing : ReasonCode::debug_file_missing, verdict()};
}

Home found_home(HomeKind kind, const Binary& file) {
  Home home{.kind = kind, .path = file.name(), .status = HomeStatus::found, .file = &file};
  // Tools leave a section plain if packing would not shrink it, so any packed section speaks for the file.
  for (const auto& section : file.debug_sections().all()) {
    if (section->compression() != Compression::none) home.compression = section->compression();
  }
  return home;
}

Home outside_home(HomeKind kind, std::string path) {
  return {.kind = kind,
          .path = std::move(path),
          .detail = "is outside the folders that were named",
          .objection = Home::Objection::outside};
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
  if (warned_.insert(text).second) warnings_.push_back(std::move(text));
}

void Search::add_doubt(Reason doubt) {
  const std::lock_guard lock(mutex_);
  if (has_doubt_) return;
  doubt_ = std::move(doubt);
  has_doubt_ = true;
}

std::vector<std::string> Search::take_warnings() {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> fresh = std::exchange(warnings_, {});
  std::ranges::sort(fresh);  // Threads add them in any order.
  return fresh;
}

Search::Search(BinaryPtr binary, SearchContext context) : binary_(std::move(binary)), context_(std::move(context)) {
  if (binary_->origin().file != nullptr) files_.add(*binary_->origin().file);
}

const Binary& Search::keep(BinaryPtr binary) {
  if (binary->origin().file != nullptr) files_.add(*binary->origin().file);
  const std::lock_guard lock(mutex_);
  return *kept_.emplace_back(std::move(binary));
}

std::string remap_path(const SearchOptions& options, std::string_view path) {
  for (const PrefixMapping& mapping : options.prefix_map) {
    if (path.starts_with(mapping.from)) return mapping.to + std::string(path.substr(mapping.from.size()));
  }
  return std::string(path);
}

Reason Search::why_no_lines() const {
  if (binary().is_managed())
    return {ReasonCode::unsupported, "this is a .NET assembly, whose lines only .NET's own tools can give"};
  std::vector<Home> tried = homes();
  // Names are looked for apart from lines, so whether this one is on record yet depends on the threads.
  std::erase_if(tried, [](const Home& home) { return home.kind == HomeKind::minidebuginfo; });
  if (const Home* home = most_telling_failure(tried)) {
    if (home->is_turned_down()) return home->reason();
    return make_reason(ReasonCode::debug_file_missing, "the debug file {} was not found", base_name(home->path));
  }
  return {ReasonCode::no_debug_info, "no debug info was found"};
}

const Home* most_telling_failure(std::span<const Home> homes) {
  // A place that was empty tells nothing once the file has turned up in another.
  const bool has_pdb =
      std::ranges::any_of(homes, [](const Home& home) { return home.kind == HomeKind::pdb && home.file != nullptr; });
  const auto weight = [&](const Home& home) {
    if (has_pdb && home.kind == HomeKind::pdb) return 0;
    if (home.is_turned_down()) return home.status == HomeStatus::mismatch ? 3 : 2;
    const bool is_named_by_binary = home.kind == HomeKind::debuglink || home.kind == HomeKind::pdb;
    return is_named_by_binary && home.status == HomeStatus::missing && !home.path.empty() ? 1 : 0;
  };
  const auto best = std::ranges::max_element(homes, {}, weight);
  return best == homes.end() || weight(*best) == 0 ? nullptr : &*best;
}

}  // namespace inspect
