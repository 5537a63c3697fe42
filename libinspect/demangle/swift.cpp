// Swift's mangling grows with each release, so the demangler of an installed toolchain has the last word. It cannot be
// metered, so it sees only names that are known to be cheap. The one that was compiled in shows which are, and serves
// systems that have no toolchain.
#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "demangle/meter.h"
#include "demangle/schemes.h"
#include "demangle/swift_built_in.h"
#include "support/error.h"
#include "support/input_limits.h"
#include "support/parallel.h"
#include "support/shared_library.h"

namespace inspect {
namespace {

/// From Apple's SwiftDemangle.h. It returns the whole length even if the buffer is shorter, and 0 for no Swift name.
using SimplifiedNameFunction = size_t(const char* name, char* buffer, size_t size);

#ifdef __APPLE__
constexpr const char* swift_library_name = "libswiftDemangle.dylib";
constexpr const char* usual_swift_libraries[] = {
    "/Applications/Xcode.app/Contents/Developer/Toolchains/XcodeDefault.xctoolchain/usr/lib/libswiftDemangle.dylib",
    "/Library/Developer/CommandLineTools/usr/lib/libswiftDemangle.dylib", "/usr/lib/swift/libswiftDemangle.dylib"};
#else
constexpr const char* swift_library_name = "libswiftDemangle.so";
constexpr const char* usual_swift_libraries[] = {swift_library_name, "/usr/libexec/swift/lib/libswiftDemangle.so"};
#endif

/// A toolchain keeps the library in `lib`, beside the `bin` that really holds `swift`.
std::vector<std::string> swift_library_candidates() {
  std::vector<std::string> paths;
  const char* setting = std::getenv("PATH");
  for (std::string_view rest = setting != nullptr ? setting : ""; !rest.empty();) {
    const std::filesystem::path folder = rest.substr(0, rest.find(':'));
    rest.remove_prefix(std::min(folder.native().size() + 1, rest.size()));
    // A relative entry could load code from the folder of an untrusted input.
    if (!folder.is_absolute()) continue;
    std::error_code error;
    const std::filesystem::path program = std::filesystem::canonical(folder / "swift", error);
    if (!error) paths.push_back(program.parent_path().parent_path() / "lib" / swift_library_name);
  }
  paths.insert(paths.end(), std::begin(usual_swift_libraries), std::end(usual_swift_libraries));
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
       swift_library_name);
}

}  // namespace inspect
