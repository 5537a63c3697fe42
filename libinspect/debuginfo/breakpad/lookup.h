// From an address to its frames. A function's line and INLINE records are read when it is first asked for, and kept.
#pragma once

#include <map>

#include "debuginfo/breakpad/file.h"

namespace inspect::breakpad {

/// A record must have a name, and this is dump_syms's word for none.
inline constexpr std::string_view omitted_name = "<name omitted>";

/// Safe to use from several threads.
class Lookup {
 public:
  explicit Lookup(const File& file) : file_(file) {}

  /// Adds the frames at `offset`, innermost first, and returns where the outermost function starts.
  std::optional<u64> find(u64 offset, std::vector<Frame>& frames) const;

  /// The lowest offset above this one at which find() may give something else.
  u64 next_change(u64 offset) const;

 private:
  struct Place {
    std::string_view file;
    u32 line = 0;
  };
  struct InlinedCall {
    u64 depth = 0;
    std::string_view function;
    Place call;
    /// Only the first form of the record has this, and its `call` has no file.
    std::optional<std::string_view> function_file;
  };
  struct Body {
    RangeIndex<Place> lines;
    RangeIndex<InlinedCall> calls;
    /// The file of the first line that is not inlined.
    std::string_view file;
  };

  const Body& body_of(const Function& function) const;
  Body read_body(const Function& function) const;

  const File& file_;
  mutable std::mutex bodies_mutex_;
  mutable std::map<const Function*, Lazy<Body>> bodies_;
};

}  // namespace inspect::breakpad
