// What `start-stop` reports: the sections that bounds can enclose, seen without a link command.
#pragma once

#include "link/text_lists.h"
#include "object/binary.h"

namespace inspect::link {

struct SurveyedInput {
  std::string file;
  std::string section;
  /// Its symbols, or its section's name.
  std::string name;
  u64 size = 0;
  /// The linker keeps it though nothing refers to it.
  bool is_retained = false;
  /// Empty if nothing protects it.
  Sentences protections;
};

enum class BoundsFlaw { none, undefined, weak, equal };

struct SurveyedSection {
  std::string name;
  std::string arch;
  /// The linked image that it is in. Empty for a section that is gathered from objects.
  std::string image;
  std::vector<SurveyedInput> inputs;
  Names readers;
  /// Only in an image.
  BoundsFlaw flaw = BoundsFlaw::none;
};

/// Objects of one format and architecture are taken together, as if all were linked. Unreadable ones join `problems`.
std::vector<SurveyedSection> survey_objects(const std::vector<BinaryPtr>& objects, Problems& problems);

std::vector<SurveyedSection> survey_image(const Binary& image);

}  // namespace inspect::link
