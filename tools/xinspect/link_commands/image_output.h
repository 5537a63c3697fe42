// The findings about a link's image, as text and as JSON.
#pragma once

#include "link/image/finding.h"
#include "link_commands/failure_output.h"

namespace xinspect::gc_sections_command {

void print_image_finding(const inspect::link::ImageFinding& finding);
Json image_finding_json(const inspect::link::ImageFinding& finding);

}  // namespace xinspect::gc_sections_command
