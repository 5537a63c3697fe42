#include "link_commands/step_folder.h"

#include <tuple>

#include "support/error.h"
#include "support/files.h"

namespace xinspect {

using namespace inspect;

StepFolder::StepFolder(const link::LinkStep& step) {
  check_examinable(step);
  if (step.folder.empty()) return;
  previous_ = absolute_path(".");
  const std::error_code error = change_working_folder(step.folder);
  if (error) fail(ReasonCode::unreadable_file, "the link runs in {}: {}", step.folder, error.message());
}

StepFolder::~StepFolder() {
  if (!previous_.empty()) std::ignore = change_working_folder(previous_);
}

}  // namespace xinspect
