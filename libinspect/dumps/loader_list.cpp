#include "dumps/loader_list.h"

#include <set>

#include "base/reader.h"
#include "dumps/limits.h"

namespace inspect {
namespace {

constexpr u64 dt_debug = 21;

bool is_loader_record(const unwind::Memory& memory, u64 address) {
  const u64 version = memory.find(address, 4).value_or(0);
  return version == 1 || version == 2;
}

}  // namespace

std::optional<u64> loader_record_in_table(const unwind::Memory& memory, u64 dynamic_address) {
  constexpr u64 most_entries = 4096;
  const u64 word = memory.word_size();
  for (u64 index = 0; index < most_entries; ++index) {
    const u64 entry = dynamic_address + 2 * word * index;
    const u64 tag = memory.find_word(entry).value_or(0);
    if (tag == 0) break;
    if (tag != dt_debug) continue;
    const u64 record = memory.find_word(entry + word).value_or(0);
    if (is_loader_record(memory, record)) return record;
  }
  return std::nullopt;
}

std::optional<u64> search_for_loader_record(const unwind::Memory& memory, u64 executable, u64 loader) {
  constexpr u64 most_regions = 8, most_bytes = u64{64} << 20;
  const u64 word = memory.word_size();
  u64 regions = 0;
  u64 searched = 0;
  for (const auto& region : memory.regions()) {
    if (region.range.end <= executable || region.value.is_executable) continue;
    if (memory.bytes_from(region.range.begin).empty()) continue;
    if (++regions > most_regions) break;
    for (u64 address = region.range.begin; address < region.range.end && searched < most_bytes;) {
      Reader in(memory.bytes_from(address), memory.order(), "memory");
      if (in.remaining() < word) break;
      for (; in.remaining() >= word && searched < most_bytes; address += word, searched += word) {
        if (in.read_word(word == 8) != dt_debug) continue;
        const u64 record = memory.find_word(address + word).value_or(0);
        if (is_loader_record(memory, record) && memory.find_word(record + 4 * word) == loader) return record;
      }
    }
  }
  return std::nullopt;
}

std::string_view path_at(const unwind::Memory& memory, u64 address) {
  constexpr size_t longest_path = 4096;
  return until_nul(as_text(memory.bytes_from(address)).substr(0, longest_path));
}

std::vector<LoaderEntry> read_loader_list(const unwind::Memory& memory, u64 record) {
  const u64 word = memory.word_size();
  std::vector<LoaderEntry> entries;
  std::set<u64> seen;
  u64 link = memory.find_word(record + word).value_or(0);
  while (memory.bytes_from(link).size() >= 4 * word && seen.insert(link).second && seen.size() <= limits::dump_images) {
    Reader in(memory.bytes_from(link), memory.order(), "the loader's list");
    entries.push_back({in.read_word(word == 8), path_at(memory, in.read_word(word == 8)), in.read_word(word == 8)});
    link = in.read_word(word == 8);
  }
  return entries;
}

}  // namespace inspect
