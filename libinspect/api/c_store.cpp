// Stores for C.
#include "api/c_values.h"
#include "images/session_state.h"
#include "inspect/store.h"

namespace inspect::c {
namespace {

const inspect_store_file* const* store_files(Report& report, const std::vector<StoreFile>& files) {
  return report.list(files, [&](const StoreFile& file) {
    return report.value(inspect_store_file{report.text(name_of(file.part)), report.text(file.path), file.size});
  });
}

const inspect_reason* const* store_faults(Report& report, const std::vector<StoreFault>& faults) {
  return report.list(faults, [&](const StoreFault& fault) {
    return report.value(
        inspect_reason{report.text(name_of(fault.kind)), report.text(fault.path + ": " + fault.detail)});
  });
}

const inspect_builds* stored_builds(const std::vector<StoredBuild>& builds,
                                    const std::vector<StoreFault>& faults = {}) {
  Report report;
  const auto convert = [&](const StoredBuild& build) {
    return report.value(inspect_build{report.text(build.id), report.text(build.name), report.text(build.arch),
                                      static_cast<u64>(build.added), report.texts(build.labels),
                                      store_files(report, build.files), store_faults(report, build.faults)});
  };
  return report.finish(inspect_builds{report.list(builds, convert), store_faults(report, faults)});
}

}  // namespace
}  // namespace inspect::c

const inspect_additions* inspect_store_add(const inspect_session* session, const char* store, const char* const* paths,
                                           const inspect_add_options* options, inspect_error** error) {
  using namespace inspect;
  return c::or_error(error, [&] {
    const inspect_add_options given = c::read_options(options);
    const AddOptions settings{.search = ApiAccess::unwrap(session->session)->options().search,
                              .index_only = given.index_only,
                              .breakpad = given.breakpad,
                              .sources = given.sources,
                              .labels = c::read_list(given.labels),
                              .threads = static_cast<unsigned>(given.threads)};
    c::Report report;
    const auto convert = [&](const AddedBuild& build) {
      return report.value(inspect_addition{report.text(build.path), report.text(build.id),
                                           report.text(name_of(build.status)), c::store_files(report, build.files),
                                           report.reason(build.problem), report.texts(build.warnings)});
    };
    return report.finish(inspect_additions{report.list(Store(store).add(c::read_list(paths), settings), convert)});
  });
}

const inspect_builds* inspect_store_list(const char* store, inspect_error** error) {
  return inspect::c::or_error(error, [&] { return inspect::c::stored_builds(inspect::Store(store).list()); });
}

const inspect_builds* inspect_store_verify(const char* store, inspect_error** error) {
  return inspect::c::or_error(error, [&] {
    const inspect::StoreCheck check = inspect::Store(store).verify();
    return inspect::c::stored_builds(check.builds, check.faults);
  });
}

const inspect_builds* inspect_store_remove(const char* store, const char* identity, inspect_error** error) {
  return inspect::c::or_error(error, [&] {
    const std::optional<inspect::StoredBuild> removed = inspect::Store(store).remove(identity);
    return inspect::c::stored_builds(removed ? std::vector{*removed} : std::vector<inspect::StoredBuild>());
  });
}

const inspect_builds* inspect_store_prune(const char* store, const inspect_prune_options* options,
                                          inspect_error** error) {
  using namespace inspect;
  return c::or_error(error, [&] {
    const inspect_prune_options given = c::read_options(options);
    PruneRule rule{.labels = c::read_list(given.labels)};
    if (given.older_than_seconds != nullptr) rule.older_than_seconds = *given.older_than_seconds;
    if (given.keep != nullptr) rule.keep = static_cast<unsigned>(std::min<u64>(*given.keep, ~0U));
    return c::stored_builds(given.dry_run ? Store(store).prunable(rule) : Store(store).prune(rule));
  });
}
