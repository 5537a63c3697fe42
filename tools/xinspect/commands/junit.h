// The XML that CI systems read as a list of tests.
#pragma once

#include <string>
#include <vector>

namespace xinspect {

struct JunitCase {
  enum class Result { passed, failure, error, skipped };

  std::string name;
  Result result = Result::passed;
  std::string message;
  /// Further lines, such as the fixes.
  std::vector<std::string> details;
};

std::string junit_document(std::string_view suite, const std::vector<JunitCase>& cases);

}  // namespace xinspect
