#include "link/builds/ninja_log.h"

#include <array>

#include "support/text.h"
#include "support/words.h"

namespace inspect::link {
namespace {

u64 word_at(Bytes bytes, size_t offset) { return load<u64>(bytes.data() + offset, ByteOrder::little); }

/// Austin Appleby's MurmurHash64A, with Ninja's seed.
u64 murmur_hash(Bytes bytes) {
  constexpr u64 factor = 0xc6a4a7935bd1e995;
  const auto fold = [](u64 value) { return value ^ value >> 47; };
  u64 hash = 0xdecafbaddecafbad ^ bytes.size() * factor;
  for (; bytes.size() >= 8; bytes = bytes.subspan(8))
    hash = (hash ^ fold(word_at(bytes, 0) * factor) * factor) * factor;
  for (size_t index = 0; index < bytes.size(); ++index) hash ^= u64{bytes[index]} << 8 * index;
  return fold(fold(bytes.empty() ? hash : hash * factor) * factor);
}

/// The first version of Nicolas De Carli's rapidhash.
u64 rapid_hash(Bytes bytes) {
  constexpr std::array<u64, 3> secrets{0x2d358dccaa6c78a5, 0x8bb84b93962eacc9, 0x4b33a62ed433d4a3};
  const auto multiply = [](u64 one, u64 other) {
    const __uint128_t product = __uint128_t{one} * other;
    return std::pair(static_cast<u64>(product), static_cast<u64>(product >> 64));
  };
  const auto mix = [&](u64 one, u64 other) {
    const auto [low, high] = multiply(one, other);
    return low ^ high;
  };
  const size_t size = bytes.size();
  constexpr u64 seed = 0xbdd89aa982704029;
  u64 state = seed ^ mix(seed ^ secrets[0], secrets[1]) ^ size;
  size_t done = 0;
  std::array lanes{state, state, state};
  for (; size > 48 && size - done >= 48; done += 48) {
    for (size_t lane = 0; lane < lanes.size(); ++lane) {
      const size_t start = done + 16 * lane;
      lanes[lane] = mix(word_at(bytes, start) ^ secrets[lane], word_at(bytes, start + 8) ^ lanes[lane]);
    }
  }
  state = lanes[0] ^ lanes[1] ^ lanes[2];
  for (u64 extra = secrets[1]; size - done > 16; done += 16, extra = 0)
    state = mix(word_at(bytes, done) ^ secrets[2], word_at(bytes, done + 8) ^ state ^ extra);

  // A text of up to 16 bytes is read in pieces that overlap.
  const auto halves = [&](size_t high, size_t low) {
    return u64{load<u32>(&bytes[high], ByteOrder::little)} << 32 | load<u32>(&bytes[low], ByteOrder::little);
  };
  const size_t step = size >= 8 ? 4 : 0;
  std::array<u64, 2> last{};
  if (size > 16) {
    last = {word_at(bytes, size - 16), word_at(bytes, size - 8)};
  } else if (size >= 4) {
    last = {halves(0, size - 4), halves(step, size - 4 - step)};
  } else if (size > 0) {
    last[0] = u64{bytes[0]} << 56 | u64{bytes[size / 2]} << 32 | bytes[size - 1];
  }
  const auto [low, high] = multiply(last[0] ^ secrets[1], last[1] ^ state);
  return mix(low ^ secrets[0] ^ size, high ^ secrets[1]);
}

/// On Windows, Ninja counts tenths of a microsecond from an epoch of its own, and so gives far smaller numbers.
i64 in_nanoseconds(u64 date) {
  constexpr u64 above_windows_dates = 50'000'000'000'000'000, windows_epoch = u64{978'296'800} * 10'000'000;
  return static_cast<i64>(date != 0 && date < above_windows_dates ? (date + windows_epoch) * 100 : date);
}

}  // namespace

// A line has two durations, the date, the output and the hash, with tabs between. An output's last line counts.
NinjaLog::NinjaLog(std::string_view text) {
  if (text.starts_with("# ninja log v5") || text.starts_with("# ninja log v6")) hash_ = murmur_hash;
  if (text.starts_with("# ninja log v7")) hash_ = rapid_hash;
  if (hash_ == nullptr) return;
  for (const std::string& line : split_lines(text)) {
    const size_t end = line.rfind('\t');
    const size_t start = line.substr(0, end).rfind('\t');
    const std::optional<u64> hash = parse_hex(line.substr(end + 1));
    if (start == line.npos || !hash) continue;
    const std::string_view numbers = std::string_view(line).substr(0, start);
    const u64 date = parse_decimal(numbers.substr(numbers.rfind('\t') + 1)).value_or(0);
    runs_[line.substr(start + 1, end - start - 1)] = {*hash, in_nanoseconds(date)};
  }
}

bool NinjaLog::was_made_by(const std::string& output, std::string_view command) const {
  return runs_.at(output).hash == hash_(as_bytes(command));
}

}  // namespace inspect::link
