#pragma once

#include <numeric>

#include "base/address.h"
#include "base/radix_sort.h"
#include "support/parallel.h"

namespace inspect {

/// From this many addresses on, a batch visits much of a file.
inline constexpr size_t large_batch = 4096;

/// The indices of a batch's addresses, lowest address first.
inline std::vector<u32> indices_by_address(std::span<const ImageAddress> addresses) {
  std::vector<u32> order(addresses.size());
  std::iota(order.begin(), order.end(), 0);
  radix_sort(order, [&](u32 index) { return addresses[index].value; });
  return order;
}

/// One address of a batch, and its place there.
struct BatchMember {
  ImageAddress address;
  u32 index = 0;
};

/// Cuts a batch into shares of neighbours, each in order of address, and hands those out to threads.
inline void share_in_address_order(
    std::span<const ImageAddress> addresses, unsigned threads,
    const std::function<void(std::span<const BatchMember> share, unsigned worker)>& task) {
  const std::vector<u32> order = indices_by_address(addresses);
  const size_t shares = std::min(order.size(), size_t{64} * threads);
  parallel_for(shares, threads, [&](size_t turn, unsigned worker) {
    // Threads that worked on neighbouring shares would wait for one another to open the same tables.
    const size_t share = turn % 2 == 0 ? turn / 2 : (shares + turn) / 2;
    const size_t first = order.size() * share / shares;
    // In a loop of their own, the reads that miss the cache overlap.
    std::vector<BatchMember> members(order.size() * (share + 1) / shares - first);
    for (size_t place = 0; place < members.size(); ++place)
      members[place] = {addresses[order[first + place]], order[first + place]};
    task(members, worker);
  });
}

}  // namespace inspect
