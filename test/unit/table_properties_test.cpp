// Seeded property tests: each tuned structure against the plain way of getting the same answer.
#include <doctest/doctest.h>
#include <zlib.h>

#include <random>

#include "base/debug_section.h"
#include "base/piles.h"
#include "base/range_index.h"
#include "support/parallel.h"

using namespace inspect;

TEST_CASE("radix_sort equals a stable sort") {
  std::mt19937_64 random(1);
  for (const u64 mask : {u64{0xff}, u64{0xffff0000ff00}, ~u64{0}}) {
    std::vector<std::pair<u64, size_t>> items(3000);
    for (size_t index = 0; index < items.size(); ++index) items[index] = {random() & mask, index};
    auto expected = items;
    std::ranges::sort(expected);
    radix_sort(items, [](const auto& item) { return item.first; });
    CHECK(items == expected);
  }
}

TEST_CASE("SearchHint equals a binary search, in whatever order it is asked") {
  std::mt19937_64 random(4);
  for (const size_t count : {0, 1, 3, 5, 200}) {
    std::vector<u64> keys(count);
    for (u64& key : keys) key = random() % 300;
    std::ranges::sort(keys);
    const SearchHint hint;
    for (u64 turn = 0, key = 0; turn < 3000; ++turn) {
      key = (key + random() % (turn % 16 == 0 ? 310 : 8)) % 310;
      const auto expected = static_cast<size_t>(std::ranges::upper_bound(keys, key) - keys.begin());
      REQUIRE(hint.count(std::span<const u64>(keys), key) == expected);
    }
  }
}

TEST_CASE("Piles give back each record once, from more threads than there are lanes") {
  constexpr size_t count = 3000, pile_count = 5;
  const auto words_in = [](size_t record) { return record % 97 == 0 ? 700 : 1 + record % 9; };
  Piles piles(pile_count);
  parallel_for(count, 2 * lane_count, [&](size_t record, unsigned /*worker*/) {
    std::fill_n(static_cast<u64*>(piles.allocate(record % pile_count, 8 * words_in(record))), words_in(record), record);
  });
  std::vector<size_t> words(count);
  for (size_t pile = 0; pile < pile_count; ++pile) {
    piles.for_each_run(pile, [&](Bytes run) {
      for (const u64 record : std::span(reinterpret_cast<const u64*>(run.data()), run.size() / 8))
        words.at(record) += record % pile_count == pile ? 1 : 0;
    });
  }
  for (size_t record = 0; record < count; ++record) REQUIRE(words[record] == words_in(record));
}

TEST_CASE("RangeIndex finds every range that holds an address, latest start first") {
  std::mt19937_64 random(2);
  for (const size_t count : {0, 1, 2, 40, 600}) {
    std::vector<RangeIndex<size_t>::Entry> entries;
    for (size_t index = 0; index < count; ++index) {
      const u64 begin = random() % 500;
      entries.push_back({{begin, begin + 1 + random() % (index % 9 == 0 ? 300 : 6)}, index});
    }
    const RangeIndex<size_t> index(entries);
    std::ranges::stable_sort(entries, std::greater(), [](const auto& entry) { return entry.range.begin; });
    for (u64 address = 0; address < 820; ++address) {
      std::vector<size_t> expected;
      std::vector<size_t> found;
      for (const auto& entry : entries) {
        if (entry.range.contains(address)) expected.push_back(entry.value);
      }
      for (const auto* entry = index.find(address); entry != nullptr; entry = index.find_next(entry, address)) {
        found.push_back(entry->value);
      }
      REQUIRE(found == expected);
    }
  }
}

TEST_CASE("a packed section equals the original from any thread, and a wrong checksum is found") {
  std::mt19937_64 random(3);
  std::vector<u8> original(3 << 20);
  for (u8& byte : original) byte = static_cast<u8>(random() % 5);
  std::vector<u8> packed(compressBound(original.size()));
  uLongf packed_size = packed.size();
  REQUIRE(compress2(packed.data(), &packed_size, original.data(), original.size(), 1) == Z_OK);

  DebugSection section(".debug_info", ".debug_info");
  section.add({.stored = Bytes(packed).first(packed_size), .compression = Compression::zlib, .size = original.size()});
  std::atomic<int> wrong = 0;
  parallel_for(4, 4, [&](size_t /*step*/, unsigned /*worker*/) {
    if (!std::ranges::equal(section.bytes(), original)) ++wrong;
  });
  CHECK(wrong == 0);

  packed[packed_size - 1] ^= 1;
  DebugSection damaged(".debug_info", ".debug_info");
  damaged.add({.stored = Bytes(packed).first(packed_size), .compression = Compression::zlib, .size = original.size()});
  CHECK_THROWS_AS(damaged.bytes(), Error);
}

TEST_CASE("an impossible unpacked size is refused before anything is allocated") {
  const std::array<u8, 16> packed{};
  DebugSection section(".debug_info", ".debug_info");
  CHECK_THROWS_AS(section.add({.stored = packed, .compression = Compression::zlib, .size = u64{1} << 30}), Error);
}
