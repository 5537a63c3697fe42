// Swift's mangling grows with each release, so the demangler of an installed toolchain has the last word. It cannot be
// metered, so it sees only names that are known to be cheap. The one that was compiled in shows which are, and serves
// systems that have no toolchain.
#include <algorithm>
#include <atomic>
#include <vector>

#include "demangle/meter.h"
#include "demangle/schemes.h"
#include "demangle/swift_built_in.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/files.h"
#include "support/input_limits.h"
#include "support/parallel.h"
#include "support/path.h"
#include "support/shared_library.h"

namespace inspect {
namespace {

/// From Apple's SwiftDemangle.h. It returns the whole length even if the buffer is shorter, and 0 for no Swift name.
using SimplifiedNameFunction = size_t(const char* name, char* buffer, size_t size);

constexpr const char* usual_swift_folders[] = {
    "/Applications/Xcode.app/Contents/Developer/Toolchains/XcodeDefault.xctoolchain/usr/lib",
    "/Library/Developer/CommandLineTools/usr/lib", "/usr/lib/swift", "/usr/libexec/swift/lib"};

/// A toolchain keeps the library in `lib`, beside the `bin` that really holds `swift`, or on Windows in that `bin`.
std::vector<std::string> swift_library_candidates() {
  const std::string name = library_file_name("swiftDemangle");
  std::vector<std::string> paths;
  for (const std::string& folder : path_folders()) {
    const std::string program = path_in(folder, program_file_name("swift"));
    if (!is_file(program)) continue;
    const std::string bin(directory_of(real_path(program)));
    paths.push_back(path_in(path_in(directory_of(bin), "lib"), name));
    paths.push_back(path_in(bin, name));
  }
  paths.push_back(name);
  for (const char* folder : usual_swift_folders) paths.push_back(path_in(folder, name));
  return paths;
}

/// Null if no toolchain is installed. A static's guard would stay locked in a child that the host forks meanwhile, so
/// threads that come at once each search.
SimplifiedNameFunction* toolchain_demangler() {
  static constinit std::atomic<SimplifiedNameFunction*> function = nullptr;
  static constinit std::atomic<bool> has_searched = false;
  if (has_searched) return function;
  for (const std::string& path : swift_library_candidates()) {
    const auto load = [&] {
      function =
          SharedLibrary(path.c_str()).function<SimplifiedNameFunction>("swift_demangle_getSimplifiedDemangledName");
    };
    if (ignoring_damage(load)) break;
  }
  has_searched = true;
  return function;
}

/// For a name that the built-in demangler cannot weigh. A substitution is `A`, and then letters, of which the last is a
/// capital; a number before a letter repeats it. One that has n references makes the text at worst n + 1 times as long.
bool is_cheap_for_any_demangler(std::string_view name) {
  const auto most = static_cast<double>(limits::demangling_work);
  auto cost = static_cast<double>(name.size());
  for (size_t start = name.find('A'); start != std::string_view::npos && cost <= most;) {
    double references = 0;
    double repeats = 0;
    size_t end = start + 1;
    for (bool is_last = false; end < name.size() && !is_last; ++end) {
      if (name[end] >= '0' && name[end] <= '9') {
        repeats = 10 * repeats + (name[end] - '0');
      } else {
        // The number before `_` chooses a substitution.
        references += name[end] == '_' ? 1 : std::max(repeats, 1.0);
        repeats = 0;
        is_last = name[end] < 'a' || name[end] > 'z';
      }
    }
    cost *= references + 1;
    start = name.find('A', start + 1);
  }
  return cost <= most;
}

char* demangle_with_toolchain(const char* name) {
  const size_t length = toolchain_demangler()(name, nullptr, 0);
  if (length == 0 || length > limits::demangled_name_length) return nullptr;
  auto* text = static_cast<char*>(std::calloc(length + 1, 1));
  if (text != nullptr) toolchain_demangler()(name, text, length + 1);
  return text;
}

}  // namespace

std::string demangle_swift(const std::string& name) {
  std::optional<std::string> readable = call_metered(swift_built_in::demangle, name);
  if (!readable) return {};
  const bool has_toolchain = toolchain_demangler() != nullptr;
  if (has_toolchain && (!readable->empty() || is_cheap_for_any_demangler(name))) {
    run_on_large_stack([&] {
      if (std::string newer = call_demangler(demangle_with_toolchain, name); !newer.empty())
        readable = std::move(newer);
    });
  }
  if (has_toolchain || swift_built_in::is_available()) return std::move(*readable);
  fail(ReasonCode::unsupported,
       "Swift names are not demangled, because {} was not found; install a Swift toolchain, and put `swift` on PATH",
       library_file_name("swiftDemangle"));
}

}  // namespace inspect
