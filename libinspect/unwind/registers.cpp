#include "unwind/registers.h"

#include "support/error.h"

namespace inspect::unwind {

u64 Registers::get(u64 number) const {
  const auto value = find(number);
  if (!value) fail(ReasonCode::no_unwind_info, "its unwind rules need register {}, whose value is not known", number);
  return *value;
}

void Registers::update(const Registers& other) {
  for (unsigned number = 0; number < count; ++number) {
    if (const auto value = other.find(number)) set(number, value);
  }
}

}  // namespace inspect::unwind
