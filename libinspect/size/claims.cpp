#include "size/claims.h"

#include <algorithm>

namespace inspect::size {

u32 Claims::owner(std::string_view name) {
  if (const auto found = owners_.find(name); found != owners_.end()) return found->second;
  const auto index = static_cast<u32>(names_.size());
  owners_.emplace(names_.emplace_back(name), index);
  return index;
}

void Claims::add(const Part* part, AddressRange addresses, u32 owner) {
  if (part == nullptr) return;
  const AddressRange positions = part->positions_of(addresses);
  if (positions.begin < positions.end) claims_.push_back({positions, owner});
}

std::vector<Claims::Claim> Claims::settled() const {
  std::vector<Claim> claims = claims_;
  std::ranges::stable_sort(claims, {}, [](const Claim& claim) { return claim.positions.begin; });
  u64 taken_to = 0;
  for (Claim& claim : claims) {
    claim.positions.begin = std::max(claim.positions.begin, taken_to);
    taken_to = std::max(taken_to, claim.positions.end);
  }
  std::erase_if(claims, [](const Claim& claim) { return claim.positions.begin >= claim.positions.end; });
  return claims;
}

}  // namespace inspect::size
