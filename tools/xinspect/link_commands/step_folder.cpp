#include "link_commands/step_folder.h"

#include <filesystem>

#include "support/error.h"

namespace xinspect {

using namespace inspect;

StepFolder::StepFolder(const link::LinkStep& step) {
  check_examinable(step);
  if (step.folder.empty()) return;
  std::error_code error;
  previous_ = std::filesystem::current_path(error);
  std::filesystem::current_path(step.folder, error);
  if (error) fail(ReasonCode::unreadable_file, "the link runs in {}: {}", step.folder, error.message());
}

StepFolder::~StepFolder() {
  std::error_code ignored;
  if (!previous_.empty()) std::filesystem::current_path(previous_, ignored);
}

}  // namespace xinspect
