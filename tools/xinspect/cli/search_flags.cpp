#include "cli/search_flags.h"

#include <algorithm>

#include "cli/download_progress.h"
#include "cli/output.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/files.h"
#include "support/http.h"
#include "support/text.h"

namespace xinspect {

using namespace inspect;

namespace {

std::string setting_of(const char* variable) { return environment_value(variable).value_or(""); }

std::vector<std::string> entries_in(std::string_view value, const char* separators) {
  std::vector<std::string> entries;
  for (std::string_view rest = value; !rest.empty();) {
    const std::string_view entry = rest.substr(0, rest.find_first_of(separators));
    if (!entry.empty()) entries.emplace_back(entry);
    rest.remove_prefix(std::min(entry.size() + 1, rest.size()));
  }
  return entries;
}

void add_environment(SearchOptions& options) {
  // A URL that was put here by mistake would be cut at the colon before its password.
  const std::string folders = http::hide_credentials(setting_of("XINSPECT_DEBUG_DIRS"), "");
  std::ranges::move(split_path_list(folders), std::back_inserter(options.debug_dirs));
  std::ranges::move(entries_in(setting_of("XINSPECT_SYMBOL_SERVERS"), " \t\r\n;"),
                    std::back_inserter(options.symbol_servers));
  if (const auto path = environment_value("_NT_SYMBOL_PATH")) options.nt_symbol_path = *path;
  if (const std::string text = setting_of("XINSPECT_SERVER_TIMEOUT"); !text.empty()) {
    constexpr u64 longest = 3600;
    const u64 seconds = parse_decimal(text).value_or(0);
    if (seconds == 0 || seconds > longest)
      fail("XINSPECT_SERVER_TIMEOUT must be a number of seconds from 1 to {}", longest);
    options.server_timeout_seconds = static_cast<unsigned>(seconds);
  }
  if (const std::string size = setting_of("XINSPECT_CACHE_MB"); !size.empty() && !parse_decimal(size))
    fail("XINSPECT_CACHE_MB must be a number of megabytes");
}

}  // namespace

void SearchFlags::declare(Parser& parser) {
  declare_places(parser);
  parser.flag("--allow-mismatch", options_.allow_mismatch, "Use a debug file from another build, with a warning");
  parser.flag("--no-index", ignores_indexes_, "Read the debug info itself, and no index of it");
}

void SearchFlags::declare_places(Parser& parser) {
  parser.repeated("--debug-dir", "DIR", options_.debug_dirs, "Also look here, by build ID, UUID or GUID (repeatable)");
  parser.text("--debug-file", "FILE", options_.debug_file, "Use this debug file; its identity is still checked");
  parser.repeated("--prefix-map", "OLD=NEW", mappings_, "Rewrite recorded paths (repeatable)");
  parser.repeated("--symbol-server", "URL", options_.symbol_servers,
                  "Ask this server for what is not here (repeatable)");
}

SearchOptions SearchFlags::options() const {
  SearchOptions options = options_;
  options.on_download = show_download_progress;
  options.use_indexes = !ignores_indexes_;
  add_environment(options);
  for (const std::string& server : options.symbol_servers) {
    if (!http::is_url(server) && !is_folder(server))
      fail("the symbol server {} is neither an http or https URL nor a folder", http::without_credentials(server));
  }
  for (const std::string& mapping : mappings_) {
    const size_t equals = mapping.find('=');
    if (equals == std::string::npos) fail("--prefix-map {}: write it as OLD=NEW", mapping);
    options.prefix_map.push_back({mapping.substr(0, equals), mapping.substr(equals + 1)});
  }
  for (const std::string& folder : options.debug_dirs) {
    if (is_present(folder)) continue;
    warn(fmt::format("--debug-dir {}: {}", folder,
                     http::is_url(folder) ? "a URL is for --symbol-server" : "no such folder"));
  }
  if (!options.debug_file.empty() && !path_exists(options.debug_file)) {
    fail("--debug-file {}: no such file", options.debug_file);
  }
  return options;
}

}  // namespace xinspect
