#include "symbolize/module.h"

namespace inspect {

std::optional<FunctionCalls> Module::calls_of(ImageAddress address) const {
  std::optional<FunctionCalls> calls;
  ignoring_damage([&] {
    const size_t best = best_source();
    if (const auto* described = dynamic_cast<const CallSource*>(best < source_count ? source(best) : nullptr))
      calls = described->calls_of(address);
  });
  return calls;
}

}  // namespace inspect
