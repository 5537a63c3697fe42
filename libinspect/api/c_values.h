// What the C API's files share: errors that must not be thrown, option structs that can grow, and reports as plain
// structs.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>
#include <tuple>
#include <vector>

#include "base/arena.h"
#include "inspect/c.h"
#include "inspect/process.h"

// NOLINTBEGIN(readability-identifier-naming): these are C's names.
struct inspect_error {
  std::string code;
  std::string text;
};

struct inspect_session {
  inspect::Session session;
};
// NOLINTEND(readability-identifier-naming)

namespace inspect::c {

void store_error(inspect_error** error, ReasonCode code, const char* text) noexcept;

/// No exception may reach a caller in C.
template <typename Action>
auto or_error(inspect_error** error, const Action& action) noexcept -> decltype(action()) {
  try {
    return action();
  } catch (const Error& failure) {
    store_error(error, failure.code(), failure.what());
  } catch (const std::bad_alloc&) {
    store_error(error, ReasonCode::over_limit, "out of memory");
  } catch (const std::exception& failure) {
    store_error(error, ReasonCode::bad_input, failure.what());
  }
  return {};
}

/// The fields that an older caller lacks are 0. A newer caller may not set one that this release lacks.
template <typename Options>
Options read_options(const Options* given) {
  Options options{};
  if (given == nullptr) return options;
  if (given->size < sizeof(given->size)) throw Error("the options' `size` is not set");
  std::memcpy(&options, given, std::min(given->size, sizeof(Options)));
  const auto* bytes = reinterpret_cast<const char*>(given);
  if (given->size > sizeof(Options) &&
      std::any_of(bytes + sizeof(Options), bytes + given->size, [](char byte) { return byte != 0; }))
    throw Error(Reason{ReasonCode::unsupported, "this release does not know one of the options"});
  return options;
}

inline std::string read_text(const char* text) { return text != nullptr ? text : ""; }
std::vector<std::string> read_list(const char* const* list);

/// Builds a report, all of which one call of inspect_free() frees.
class Report {
 public:
  const char* text(std::string_view text);
  const uint64_t* number(std::optional<u64> number) { return number ? arena_->make(*number) : nullptr; }
  const inspect_reason* reason(const Reason& reason);

  template <typename Value>
  const Value* value(const Value& value) {
    return arena_->make(value);
  }

  /// `convert(item)` for each item, as a list of pointers that ends with null.
  template <typename Items, typename Convert>
  auto list(const Items& items, const Convert& convert) {
    std::vector<decltype(convert(*std::begin(items)))> pointers;
    pointers.reserve(std::size(items) + 1);
    for (const auto& item : items) pointers.push_back(convert(item));
    pointers.push_back(nullptr);
    return arena_->copy(pointers).data();
  }

  const char* const* texts(const std::vector<std::string>& texts) {
    return list(texts, [&](const std::string& each) { return text(each); });
  }
  const inspect_reason* const* reasons(const std::vector<Reason>& reasons) {
    return list(reasons, [&](const Reason& each) { return reason(each); });
  }
  const inspect_answer* answer(const Result& result);

  /// Hands all that was built to the caller. The arena's address lies just before the value, for inspect_free().
  template <typename Value>
  const Value* finish(const Value& value) {
    struct Owned {
      Arena* arena;
      Value value;
    };
    static_assert(offsetof(Owned, value) == sizeof(Arena*));
    const Owned* owned = arena_->make(Owned{arena_.get(), value});
    std::ignore = arena_.release();
    return &owned->value;
  }

 private:
  std::unique_ptr<Arena> arena_ = std::make_unique<Arena>();
};

}  // namespace inspect::c
