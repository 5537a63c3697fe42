#include "demangle/swift_built_in.h"

#ifdef INSPECT_HAVE_SWIFT_SOURCES

#include "swift/Demangling/Demangle.h"

#include <cassert>
#include <cstring>

#include "demangle/meter.h"

namespace inspect::swift_built_in {
namespace {

struct GivingUp {};

/// With these a name stops at 4 million looks at its nodes, or at 4 MiB of text.
constexpr size_t cost_of_look = 16;
constexpr size_t cost_of_letter = 16;

}  // namespace

void give_up() { throw GivingUp(); }

void charge(size_t work) {
  if (!charge_meter(work)) give_up();
}

void print(size_t size) { charge(cost_of_letter * size); }

void look_at(const void* node) {
  if (node == nullptr) give_up();
  charge(cost_of_look);
}

bool is_available() { return true; }

char* demangle(const char* name) {
  try {
    const auto options = swift::Demangle::DemangleOptions::SimplifiedUIDemangleOptions();
    const std::string readable = swift::Demangle::demangleSymbolAsString(name, std::strlen(name), options);
    // A name that it cannot read comes back as it was.
    return readable == name ? nullptr : strdup(readable.c_str());
  } catch (const GivingUp&) {
    return nullptr;
  }
}

}  // namespace inspect::swift_built_in

#else

namespace inspect::swift_built_in {

bool is_available() { return false; }
char* demangle(const char* /*name*/) { return nullptr; }

}  // namespace inspect::swift_built_in

#endif
