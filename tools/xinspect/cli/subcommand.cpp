#include "cli/subcommand.h"

#include <algorithm>

namespace xinspect {
namespace {

std::vector<Subcommand>& registry() {
  static std::vector<Subcommand> all;
  return all;
}

}  // namespace

Registration::Registration(Subcommand subcommand) {
  registry().insert(std::ranges::lower_bound(registry(), subcommand.name, {}, &Subcommand::name), subcommand);
}

const std::vector<Subcommand>& subcommands() { return registry(); }

const Subcommand* find_subcommand(std::string_view name) {
  const auto found = std::ranges::find(registry(), name, &Subcommand::name);
  return found == registry().end() ? nullptr : &*found;
}

}  // namespace xinspect
