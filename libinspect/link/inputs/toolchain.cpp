#include "link/inputs/toolchain.h"

#include "support/files.h"
#include "support/name_set.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect::link {
namespace {

// These lists hold names in lower case and with no extension.
constexpr auto start_up_objects =
    name_set("crt0", "crt1", "crt2", "crt1u", "crt2u", starting("crtbegin"), starting("crtend"), "crtfastmath", "crti",
             "crtn", "dllcrt1", "dllcrt2", "gcrt0", "gcrt1", "gcrt2", "grcrt1", "rcrt1", "rdimon-crt0", "scrt1",
             "clang_rt", "libasan_preinit", "liblsan_preinit", "libtsan_preinit");
constexpr auto unix_runtimes =
    name_set(starting("ld-linux"), "libasan", "libatomic", "libc", "libc++", "libc++abi", "libc++experimental",
             "libc_nano", "libc_nonshared", "libclang_rt", "libdl", "libg", "libg_nano", "libgcc", "libgcc_eh",
             "libgcc_s", "libgcov", "libgfortran", "libgnarl", "libgnat", "libgomp", "libhwasan", "libitm", "liblsan",
             "libm", "libm-2", "libmvec", "libnosys", "libobjc", "libomp", "libpthread", "libquadmath", "librdimon",
             "librdimon_nano", "libresolv", "librt", "libsemihost", "libssp", "libssp_nonshared", "libstdc++",
             "libstdc++_nano", "libstdc++exp", "libstdc++fs", "libsupc++", "libsupc++_nano",
             starting("libswiftcompatibility"), "libsystem", "libtsan", "libubsan", "libunwind", "libutil");
constexpr auto windows_runtimes = name_set(
    "delayimp", "libcmt", "libcmtd", starting("libconcrt"), starting("libcpmt"), "libkernel32", "libmingw32",
    "libmingwex", "libmingwthrd", "libmoldname", starting("libmsvcrt"), starting("libucrt"), starting("libvcruntime"),
    "libwinpthread", starting("msvcprt"), "msvcrt", "msvcrtd", "oldnames", "ucrt", "ucrtd", starting("vcruntime"));

/// Homebrew, MacPorts and Nix keep their packages outside /usr.
constexpr auto system_folders =
    name_set(starting("/usr/lib"), starting("/lib/"), starting("/lib32/"), starting("/lib64/"),
             starting("/usr/local/Cellar/"), starting("/opt/homebrew/"), starting("/opt/local/lib"),
             starting("/nix/store/"), starting("/Library/Developer/"), starting("/Applications/Xcode"));

/// `llvm-config --libs` names whole components, of which a program uses a few. Most have constructors for options.
constexpr auto llvm_libraries = name_set(starting("libLLVM"), starting("LLVM"), starting("libclang"),
                                         starting("liblld"), starting("libMLIR"), starting("libPolly"));

}  // namespace

bool is_toolchain_file(std::string_view path) {
  const std::string_view name = base_name(path);
  const std::string stem = to_lower(name.substr(0, name.find('.')));
  return is_among(stem, start_up_objects) || is_among(stem, unix_runtimes) || is_among(stem, windows_runtimes) ||
         path.find("/lib/rustlib/") != path.npos;
}

bool is_installed_library(const std::string& path) {
  return is_among(base_name(path), llvm_libraries) || is_among(real_path(path), system_folders);
}

}  // namespace inspect::link
