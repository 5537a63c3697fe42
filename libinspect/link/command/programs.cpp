#include "link/command/programs.h"

#include <algorithm>

#include "link/script/patterns.h"
#include "support/name_set.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect::link {
namespace {

constexpr auto known_drivers = name_set("cc", "c++", "gcc", "g++", "clang", "clang++", "clang-cl", "gfortran", "flang",
                                        "flang-new", "icc", "icpc", "icx", "icpx", "mpicc", "mpic++", "mpicxx");
constexpr auto known_linkers =
    name_set("ld", "ld.bfd", "ld.gold", "ld.lld", "ld.mold", "ld64", "ld64.lld", "lld-link", "mold");
/// Cross toolchains whose prefix is one word, where the others have a triple.
constexpr auto short_targets = name_set("avr", "llvm", "mingw32", "msp430", "musl", "xc16", "xc32");

bool has_name_like(std::string_view program, std::initializer_list<std::string_view> patterns) {
  return std::ranges::any_of(patterns, [&](std::string_view glob) { return matches_glob(glob, base_name(program)); });
}

/// Drops the `-12` of `gcc-12`, the `-mp-13` of MacPorts, and the thread model of Debian's MinGW.
std::string_view without_version(std::string_view name) {
  if (name.ends_with(".exe")) name.remove_suffix(4);
  for (size_t dash = name.rfind('-'); dash != name.npos; dash = name.rfind('-')) {
    const std::string_view suffix = name.substr(dash + 1);
    if (suffix.find_first_not_of("0123456789.") != suffix.npos && !is_among(suffix, {"mp", "posix", "win32"})) break;
    name = name.substr(0, dash);
  }
  return name;
}

bool is_one_of(std::string_view program, NameSet tools) {
  const std::string_view name = without_version(base_name(program));
  const size_t dash = name.rfind('-');
  if (is_among(name, tools)) return true;
  if (dash == name.npos || !is_among(name.substr(dash + 1), tools)) return false;
  const std::string_view target = name.substr(0, dash);
  return target.find('-') != target.npos || is_among(target, short_targets);
}

}  // namespace

bool is_clang_cl(std::string_view program) { return has_name_like(program, {"clang-cl*"}); }

std::string_view tool_name(std::string_view program) {
  const std::string_view name = without_version(base_name(program));
  for (const std::string_view dashed : {"clang-cl", "flang-new", "lld-link"}) {
    if (name.ends_with(dashed)) return dashed;
  }
  return name.substr(name.rfind('-') + 1);
}

bool is_microsoft_linker(std::string_view program) {
  return is_among(to_lower(base_name(program)), {"link", "link.exe", starting("lld-link")});
}

bool is_linker(std::string_view program) {
  // The dynamic loader is called ld.so or ld-linux.so, and runs whatever it is given.
  if (has_name_like(program, {"*.so", "*.so.*"})) return false;
  return is_one_of(program, known_linkers) || is_microsoft_linker(program) ||
         has_name_like(program, {"ld[-.6]*", "*-ld", "*-ld.*", "gold", "*[-.]gold", "lld", "lld-[0-9]*", "collect2"});
}

bool is_driver(std::string_view program) {
  return is_one_of(program, known_drivers) ||
         has_name_like(program, {"*cc", "*cc-*", "*++*", "*clang*", "*fortran*", "*flang*", "ic*x"});
}

bool is_known_program(std::string_view program) {
  return is_one_of(program, known_drivers) || is_one_of(program, known_linkers);
}

}  // namespace inspect::link
