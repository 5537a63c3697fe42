// Lookups in an index. Its checksums would stop nearly every mutation, so each input is also tried with them mended.
#include "debuginfo/index/source.h"
#include "debuginfo/index/source_files.h"
#include "fuzz_input.h"
#include "object/index_binary.h"
#include "symbolize/module.h"

using namespace inspect;

namespace {

void put_u32(std::vector<u8>& file, u64 offset, u32 value) {
  for (unsigned byte = 0; byte < 4; ++byte) file[offset + byte] = static_cast<u8>(value >> 8 * byte);
}

/// Throws where the file is too broken to mend further.
void mend_checksums(std::vector<u8>& file) {
  put_u32(file, 16, static_cast<u32>(file.size()));
  const Reader whole(file, ByteOrder::little, "the input");
  Reader entries = whole.at(index::header_size).take_records(whole.at(12).read_u32(), index::table_entry_size);
  const u64 header_end = index::header_size + entries.remaining();
  whole.at(header_end).read_u32();
  put_u32(file, header_end, crc32_of(Bytes(file).first(header_end)));
  while (!entries.at_end()) {
    entries.skip(8);
    const u64 page_size = u64{1} << (entries.read_u32() & 31);
    const u64 pages = (entries.read_u32() + page_size - 1) / page_size;
    const u64 list = entries.read_u64();
    entries.skip(8);
    for (u64 page = 0, begin = 0; page < pages; ++page) {
      Reader entry = whole.at(list + page * index::page_entry_size).take(index::page_entry_size);
      const u64 end = entry.read_u32();
      const Bytes stored = slice(file, list + pages * index::page_entry_size + begin, end - begin, "a page");
      put_u32(file, list + page * index::page_entry_size + 4, crc32_of(stored));
      begin = end;
    }
  }
}

void question_index(Bytes bytes) {
  for (const BinaryPtr& binary : fuzz::open_input(bytes)) {
    fuzz::read_everything(*binary);
    ignoring_damage([&] { index::Source(index_file_of(*binary)).check_all(); });
    ignoring_damage([&] { index::read_source_files(index_file_of(*binary), [](const SourceRecord&) {}); });
    const Module module(binary, {});
    constexpr size_t most_sections = 8;
    Answer answer;
    for (size_t number = 0; number < std::min(most_sections, binary->sections().size()); ++number) {
      for (const u64 offset : {0x0, 0x4, 0x14, 0x28, 0x60, 0x100}) {
        const ImageAddress address{binary->sections()[number].address + offset};
        module.find_code({address, true, true, true, true}, answer);
        for (const Frame& frame : answer.frames) frame.qualified_name();
        module.find_data(address, answer);
      }
    }
    ignoring_damage([&] { module.find_name("count"); });
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  if (!is_index({data, size}) || size < index::header_size) return 0;
  question_index({data, size});
  std::vector<u8> mended(data, data + size);
  ignoring_damage([&] { mend_checksums(mended); });
  question_index(mended);
  return 0;
}
