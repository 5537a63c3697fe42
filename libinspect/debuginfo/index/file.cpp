#include "debuginfo/index/file.h"

#include <algorithm>
#include <utility>

#include "base/decompress.h"
#include "support/error.h"
#include "support/parallel.h"

namespace inspect::index {
namespace {

struct TableKind {
  const char* name;
  /// How this release writes it. A reader takes either encoding for any table.
  TableEncoding encoding;
};

/// What every lookup reads is left raw, since unpacking it would be a good part of a batch.
constexpr std::array<TableKind, table_count> table_kinds{{
    {"the index's image", TableEncoding::raw},
    {"the index's symbols", TableEncoding::zstd},
    {"the index's provenance", TableEncoding::raw},
    {"the index's blocks", TableEncoding::raw},
    {"the index's rows", TableEncoding::raw},
    {"the index's names", TableEncoding::raw},
    {"the index's plain names", TableEncoding::zstd},
    {"the index's files", TableEncoding::raw},
    {"the index's functions", TableEncoding::raw},
    {"the index's declarations", TableEncoding::zstd},
    {"the index's source files", TableEncoding::zstd},
}};

constexpr unsigned smallest_page_shift = 12;
constexpr unsigned largest_page_shift = 16;
constexpr u64 most_tables = 1024;

u64 page_count(u64 size, unsigned page_shift) { return (size + (u64{1} << page_shift) - 1) >> page_shift; }

Bytes page_of(Bytes contents, u64 page, unsigned page_shift) {
  const Bytes rest = contents.subspan(page << page_shift);
  return rest.first(std::min<u64>(rest.size(), u64{1} << page_shift));
}

/// A table as the file holds it.
struct StoredTable {
  TableEncoding encoding = TableEncoding::raw;
  unsigned page_shift = smallest_page_shift;
  Encoder page_list;
  Encoder packed;
  Bytes raw;

  Bytes pages() const { return encoding == TableEncoding::raw ? raw : packed.bytes(); }
};

StoredTable store_table(Bytes contents, TableEncoding encoding, unsigned threads) {
  if (contents.size() > UINT32_MAX / 2) fail(ReasonCode::over_limit, "a table of the index would be over 2 GiB");
  const bool is_packed = encoding == TableEncoding::zstd;
  StoredTable table{
      .encoding = encoding, .page_shift = is_packed ? largest_page_shift : smallest_page_shift, .raw = contents};
  const u64 count = page_count(contents.size(), table.page_shift);
  std::vector<std::vector<u8>> packed_pages(is_packed ? count : 0);
  parallel_for(packed_pages.size(), threads, [&](size_t page, unsigned /*worker*/) {
    packed_pages[page] = pack_zstd(page_of(contents, page, table.page_shift));
  });
  u64 end = 0;
  for (u64 page = 0; page < count; ++page) {
    const Bytes stored = is_packed ? Bytes(packed_pages[page]) : page_of(contents, page, table.page_shift);
    if (is_packed) table.packed.append(stored);
    end += stored.size();
    table.page_list.u32_value(static_cast<u32>(end));
    table.page_list.u32_value(crc32_of(stored));
  }
  const bool packs_too_well = contents.size() > end * best_packing_ratio;
  return packs_too_well ? store_table(contents, TableEncoding::raw, threads) : std::move(table);
}

}  // namespace

void Table::open(const char* name, Bytes file, Reader entry) {
  name_ = name;
  const u32 encoding = entry.read_u32();
  page_shift_ = entry.read_u32();
  size_ = entry.read_u32();
  const u64 offset = entry.read_u64();
  const u64 stored_size = entry.read_u64();
  if (encoding > static_cast<u32>(TableEncoding::zstd)) fail(ReasonCode::unsupported, "{}: unknown encoding", name);
  encoding_ = static_cast<TableEncoding>(encoding);
  if (page_shift_ < smallest_page_shift || page_shift_ > largest_page_shift) fail("{}: impossible page size", name);

  const u64 count = page_count(size_, page_shift_);
  page_list_ = slice(file, offset, count * page_entry_size, name);
  stored_ = slice(file, offset + page_list_.size(), stored_size, name);
  const bool is_raw = encoding_ == TableEncoding::raw;
  if (is_raw ? size_ != stored_size : size_ > stored_size * best_packing_ratio)
    fail("{}: {} bytes cannot hold {}", name, stored_size, size_);
  is_checked_ = std::make_unique<std::atomic<bool>[]>(count);
  if (!is_raw) unpacked_ = PageBuffer(size_);
  contents_ = is_raw ? stored_.data() : unpacked_.bytes().data();
}

void Table::check(u64 offset, u64 size) const {
  if (!fits(offset, size, size_)) fail("{}: offset {:#x} is past the end", name_, offset);
  if (size == 0) return;
  for (u64 page = offset >> page_shift_; page <= (offset + size - 1) >> page_shift_; ++page) {
    if (!is_checked_[page].load(std::memory_order_acquire)) check_page(page);
  }
}

void Table::check_page(u64 page) const {
  Reader list(page_list_, ByteOrder::little, name_);
  const u64 begin = page == 0 ? 0 : list.at((page - 1) * page_entry_size).read_u32();
  list.seek(page * page_entry_size);
  const u64 end = list.read_u32();
  const u32 checksum = list.read_u32();

  const u64 offset = page << page_shift_;
  const u64 size = std::min(size_ - offset, u64{1} << page_shift_);
  const bool is_raw = encoding_ == TableEncoding::raw;
  const bool is_in_place = is_raw ? begin == offset && end == offset + size : begin < end && end <= stored_.size();
  if (!is_in_place || crc32_of(stored_.subspan(begin, end - begin)) != checksum)
    fail("{}: the page at offset {:#x} fails its checksum", name_, offset);
  if (is_raw) return is_checked_[page].store(true, std::memory_order_release);

  const std::lock_guard lock(unpacking_[page % unpacking_.size()]);
  if (is_checked_[page].load(std::memory_order_acquire)) return;
  with_context(name_, [&] {
    unpack(Compression::zstd, stored_.subspan(begin, end - begin), unpacked_.bytes().subspan(offset, size));
  });
  is_checked_[page].store(true, std::memory_order_release);
}

File::File(Bytes bytes) {
  if (!matches(bytes)) fail(ReasonCode::not_a_binary, "not an index");
  Reader in(bytes, ByteOrder::little, "the index's header");
  in.skip(magic.size());
  if (const u32 found = in.read_u32(); found != version)
    fail(ReasonCode::unsupported, "the index is of version {}, and this release reads version {}", found, version);
  const u32 count = in.read_u32();
  const u64 file_size = in.read_u64();
  if (count > most_tables) in.fail_here("there are too many tables");
  Reader entries = in.take_records(count, table_entry_size);
  const u32 checksum = crc32_of(bytes.first(in.offset()));
  if (in.read_u32() != checksum) fail("the index's header fails its checksum");
  if (file_size != bytes.size()) fail("the index has {} bytes, and should have {}", bytes.size(), file_size);

  std::array<bool, table_count> is_present{};
  while (!entries.at_end()) {
    Reader entry = entries.take(table_entry_size);
    const u32 id = entry.read_u32();
    if (id >= table_count) continue;  // A later release's table, which answers can do without.
    if (std::exchange(is_present[id], true)) fail("{}: listed twice", table_kinds[id].name);
    tables_[id].open(table_kinds[id].name, bytes, entry);
  }
  for (size_t id = 0; id < required_table_count; ++id) {
    if (!is_present[id]) fail("{}: missing", table_kinds[id].name);
  }
}

void File::check_all() const {
  for (const Table& table : tables_) table.read_all();
}

void write_file(const std::array<Bytes, table_count>& tables, unsigned threads, const ByteSink& sink) {
  std::vector<StoredTable> stored;
  Encoder entries;
  u64 offset = header_size + table_count * table_entry_size + sizeof(u32);
  for (u32 id = 0; id < table_count; ++id) {
    const StoredTable& table = stored.emplace_back(store_table(tables[id], table_kinds[id].encoding, threads));
    entries.u32_value(id);
    entries.u32_value(static_cast<u32>(table.encoding));
    entries.u32_value(table.page_shift);
    entries.u32_value(static_cast<u32>(tables[id].size()));
    entries.u64_value(offset);
    entries.u64_value(table.pages().size());
    offset += table.page_list.size() + table.pages().size();
  }

  Encoder header;
  header.append(as_bytes(magic));
  header.u32_value(version);
  header.u32_value(table_count);
  header.u64_value(offset);
  header.append(entries.bytes());
  header.u32_value(crc32_of(header.bytes()));
  sink(header.bytes());
  for (const StoredTable& table : stored) {
    sink(table.page_list.bytes());
    sink(table.pages());
  }
}

}  // namespace inspect::index
