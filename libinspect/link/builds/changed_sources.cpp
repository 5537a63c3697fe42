#include "link/builds/changed_sources.h"

#include <algorithm>
#include <chrono>

#include "support/error.h"
#include "support/file_age.h"
#include "support/files.h"
#include "support/name_set.h"
#include "support/path.h"

namespace inspect::link {
namespace {

bool is_object(std::string_view target) { return is_among(extension_of(target), {".o", ".obj"}); }

}  // namespace

ChangedSources::ChangedSources(std::string folder) : folder_(std::move(folder)) {
  if (const std::string path = join_path(folder_, ".ninja_deps"); is_file(path)) {
    deps_file_ = with_context(path, [&] { return MappedFile::open(path, PathOrigin::recorded); });
    deps_ = NinjaDeps(deps_file_->bytes());
  }
  last_build_ = date_of(".ninja_log");
  // CMake's Makefiles keep no log, but each run makes and removes a folder for its progress in this one.
  if (const auto age = seconds_since_written(join_path(folder_, "CMakeFiles")); age && last_build_ == 0) {
    const auto written = std::chrono::system_clock::now() - std::chrono::seconds(*age - 1);
    last_build_ = std::chrono::nanoseconds(written.time_since_epoch()).count();
  }
}

i64 ChangedSources::date_of(std::string_view path) {
  const auto [known, is_new] = dates_.try_emplace(std::string(path));
  if (is_new) known->second = FileStamp::of(join_path(folder_, path)).modified_nanoseconds;
  return known->second;
}

FilePaths ChangedSources::headers_in_depfile(const std::string& object) const {
  const std::string path = join_path(folder_, object + ".d");
  BuildGraph rules;
  if (is_file(path)) rules.add_make_rules(read_text_file(path));
  return rules.inputs.empty() ? FilePaths() : std::move(rules.inputs.begin()->second);
}

std::string ChangedSources::newer_input(const std::string& target, const FilePaths& inputs, i64 last_run) {
  if (date_of(target) == 0) return "";
  // A generator may leave its output untouched, so only a change after its last run is sure to be unbuilt.
  const i64 built = is_object(target) ? date_of(target) : std::max(date_of(target), last_run);
  const auto newer_in = [&](const auto& paths) {
    const auto newer = std::ranges::find_if(paths, [&](std::string_view path) { return date_of(path) > built; });
    return newer == paths.end() ? std::string() : std::string(*newer);
  };
  std::string newer = newer_in(inputs);
  if (newer.empty()) newer = newer_in(deps_.inputs_of(with_forward_slashes(target)));
  return newer.empty() && is_object(target) ? newer_in(headers_in_depfile(target)) : newer;
}

std::map<std::string_view, std::string> ChangedSources::in(const BuildGraph& graph, const std::string& build_file) {
  std::map<std::string_view, std::string> changes;
  std::multimap<std::string_view, std::string_view> users;
  std::vector<std::string_view> pending;
  for (const auto& [target, inputs] : graph.inputs) {
    for (const std::string& input : inputs) users.emplace(input, target);
    const auto logged = graph.last_runs.find(target);
    const LastRun run = logged != graph.last_runs.end() ? logged->second : LastRun{.date = last_build_};
    std::string newer = newer_input(target, inputs, run.date);
    if (run.has_new_command && date_of(target) != 0 && date_of(build_file) > date_of(target)) newer = build_file;
    if (newer.empty()) continue;
    changes.emplace(target, std::move(newer));
    pending.emplace_back(target);
  }
  while (!pending.empty()) {
    const std::string_view target = pending.back();
    pending.pop_back();
    for (auto [user, end] = users.equal_range(target); user != end; ++user) {
      if (changes.try_emplace(user->second, changes[target]).second) pending.push_back(user->second);
    }
  }
  return changes;
}

bool ChangedSources::is_started(const BuildGraph& graph) {
  return std::ranges::any_of(graph.inputs,
                             [&](const auto& rule) { return is_object(rule.first) && date_of(rule.first) != 0; });
}

}  // namespace inspect::link
