// Who owns which positions of a layout. Symbols, units and objects each have a set of claims.
#pragma once

#include <deque>
#include <unordered_map>

#include "size/layout.h"

namespace inspect::size {

inline constexpr u32 nobody = ~0U;

class Claims {
 public:
  struct Claim {
    AddressRange positions;
    u32 owner = nobody;
  };

  Claims() = default;
  Claims(Claims&&) noexcept = default;
  Claims& operator=(Claims&&) noexcept = default;

  /// Adds the name if it is new.
  u32 owner(std::string_view name);
  const std::string& name(u32 owner) const { return names_[owner]; }
  size_t owner_count() const { return names_.size(); }
  bool empty() const { return claims_.empty(); }

  /// Claims those of the addresses that are in the part, which may be null.
  void add(const Part* part, AddressRange addresses, u32 owner);

  /// In order and without overlaps: the claim that starts first has the bytes, and then the one that was added first.
  std::vector<Claim> settled() const;

 private:
  std::deque<std::string> names_;
  std::unordered_map<std::string_view, u32> owners_;
  std::vector<Claim> claims_;
};

}  // namespace inspect::size
