#include "commands/junit.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "support/text.h"

namespace xinspect {
namespace {

/// XML has no way to spell a control character, invalid UTF-8, U+FFFE or U+FFFF.
std::string xml_text(std::string_view text) {
  const std::string plain = inspect::printable(text);
  std::string escaped;
  for (std::string_view rest = plain; !rest.empty(); rest.remove_prefix(1)) {
    if (rest.starts_with("\xef\xbf\xbe") || rest.starts_with("\xef\xbf\xbf")) {
      escaped += "&#xfffd;";
      rest.remove_prefix(2);
    } else if (std::string_view("<>&\"").find(rest[0]) != std::string_view::npos) {
      escaped += fmt::format("&#{};", int{rest[0]});
    } else {
      escaped += rest[0];
    }
  }
  return escaped;
}

}  // namespace

std::string junit_document(std::string_view suite, const std::vector<JunitCase>& cases) {
  using Result = JunitCase::Result;
  const auto count = [&](Result result) { return std::ranges::count(cases, result, &JunitCase::result); };
  std::string out = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n";
  out += fmt::format("  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\">\n", suite,
                     cases.size(), count(Result::failure), count(Result::error), count(Result::skipped));
  for (const JunitCase& test : cases) {
    out += fmt::format("    <testcase classname=\"{}\" name=\"{}\">\n", suite, xml_text(test.name));
    if (test.result == Result::passed) {
      out += fmt::format("      <system-out>{}</system-out>\n", xml_text(test.message));
    } else {
      constexpr std::array elements{"", "failure", "error", "skipped"};
      std::string body;
      for (const std::string& line : test.details) body += xml_text(line) + "\n";
      out += fmt::format("      <{0} message=\"{1}\">{2}</{0}>\n", elements[static_cast<size_t>(test.result)],
                         xml_text(test.message), body);
    }
    out += "    </testcase>\n";
  }
  return out + "  </testsuite>\n</testsuites>\n";
}

}  // namespace xinspect
