#pragma once

#include <array>
#include <mutex>
#include <vector>

#include "base/arena.h"
#include "base/line_source.h"
#include "demangle/demangle.h"
#include "support/hash_table.h"

namespace inspect {

/// Remembers each name that it has demangled. Names are known by their address, so their source must outlive the cache.
/// Safe to use from several threads.
class NameCache {
 public:
  explicit NameCache(DemangleStyle style = DemangleStyle::standard);

  /// The readable form of `name`, or `name` itself.
  std::string_view readable(std::string_view name);

  /// As above, but with the debug info's name where the linker's cannot be demangled. The standard style gives it
  /// its scopes, as gdb does: `kitchen::Whisk::operator()`. The other tools show only `operator()`.
  std::string_view readable(const Frame& frame);

  /// Why names have stayed mangled so far, where the user could mend it. Each reason is listed once, in order of
  /// meeting.
  std::vector<Reason> problems() const;

 private:
  struct PlaceHash {
    u64 operator()(const char* name) const { return scatter(reinterpret_cast<std::uintptr_t>(name)); }
  };

  struct alignas(64) Shard {
    std::mutex mutex;
    /// Empty for a name that cannot be demangled.
    FlatMap<const char*, std::string_view, PlaceHash> names;
  };

  std::string_view look_up(std::string_view name);
  void record(const Reason& problem);

  DemangleStyle style_;
  /// No other cache of this process has had it.
  u64 serial_number_;
  std::array<Shard, 64> shards_;
  Arena texts_;
  mutable std::mutex problems_mutex_;
  std::vector<Reason> problems_;
};

}  // namespace inspect
