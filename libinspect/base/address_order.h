#pragma once

#include "base/address.h"
#include "base/radix_sort.h"

namespace inspect {

/// One address of a batch, and its place there.
struct BatchMember {
  u64 address = 0;
  u32 index = 0;
};

inline std::vector<BatchMember> in_address_order(std::span<const ImageAddress> addresses) {
  std::vector<BatchMember> members;
  members.reserve(addresses.size());
  for (const ImageAddress address : addresses) members.push_back({address.value, static_cast<u32>(members.size())});
  radix_sort(members, [](const BatchMember& member) { return member.address; });
  return members;
}

}  // namespace inspect
