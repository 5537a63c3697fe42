#include "debuginfo/index/writer.h"

#include "base/radix_sort.h"
#include "demangle/demangle.h"
#include "support/error.h"
#include "support/parallel.h"

namespace inspect::index {
namespace {

u32 add_under_lock(TextPool& pool, std::mutex& mutex, std::string_view text) {
  if (text.empty()) return 0;
  const size_t hash = std::hash<std::string_view>()(text);
  const std::unique_lock lock = lock_briefly_held(mutex);
  return pool.add(text, hash);
}

}  // namespace

u32 TextPool::add(std::string_view text, size_t hash) {
  const auto is_match = [&](u32 offset) {
    Reader stored(texts_.bytes().subspan(offset), ByteOrder::little, "");
    return read_text(stored) == text;
  };
  return offsets_.find_or_add(static_cast<u32>(hash), is_match, [&] {
    if (texts_.size() > UINT32_MAX / 2) fail(ReasonCode::over_limit, "the index's names would be over 2 GiB");
    const auto offset = static_cast<u32>(texts_.size());
    texts_.text(text);
    return offset;
  });
}

u64 Writer::KeyHash::operator()(const FunctionKey& key) const {
  u64 hash = key.is_inlined ? 1 : 0;
  for (const u32 field : {key.name, key.declared_file, key.declared_line, key.qualified_name})
    hash = scatter(hash + field);
  return hash;
}

Writer::Writer() { add_file("", ""); }

u32 Writer::add_name(std::string_view text) { return add_under_lock(names_, names_mutex_, text); }

u32 Writer::add_plain_name(std::string_view text) { return add_under_lock(plain_names_, plain_names_mutex_, text); }

u32 Writer::add_file(std::string_view path, std::string_view relative_path) {
  const u32 whole = add_name(path);
  const u32 relative = relative_path == path ? whole : add_name(relative_path);
  const std::lock_guard lock(files_mutex_);
  const auto [entry, is_new] = file_numbers_.try_emplace(u64{whole} << 32 | relative, file_numbers_.size());
  if (is_new) {
    files_.u32_value(whole);
    files_.u32_value(relative);
  }
  return entry->second;
}

bool Writer::is_demangled(u32 name, std::string_view text) {
  if (!looks_mangled(text)) return false;
  const size_t tried = 2 * size_t{name};
  std::unique_lock lock = lock_briefly_held(demangled_mutex_);
  if (tried >= demangled_.size()) demangled_.resize(2 * tried + 2);
  if (demangled_[tried]) return demangled_[tried + 1];
  lock.unlock();
  const bool is_readable = can_demangle(text);
  lock = lock_briefly_held(demangled_mutex_);
  demangled_[tried] = true;
  demangled_[tried + 1] = is_readable;
  return is_readable;
}

std::optional<u32> Writer::find_function(const FunctionKey& key) {
  const std::unique_lock lock = lock_briefly_held(functions_mutex_);
  const u32* number = function_numbers_.find(key);
  return number == nullptr ? std::nullopt : std::optional(*number);
}

u32 Writer::add_function(const FunctionKey& key, std::string_view unasked_plain_name, std::string_view qualified_name) {
  const u32 plain = add_name(unasked_plain_name);
  const u32 qualified = add_name(qualified_name);
  const std::unique_lock lock = lock_briefly_held(functions_mutex_);
  if (const u32* number = function_numbers_.find(key)) return *number;
  for (const u32 field : {key.name, plain, qualified}) functions_.u32_value(field);
  for (const u32 field : {key.plain_name, key.declared_file, key.declared_line}) declarations_.u32_value(field);
  return function_numbers_.add(key, static_cast<u32>(function_numbers_.size()));
}

void Writer::add_rows(RowEncoder& rows) {
  rows.close_block();
  const std::lock_guard lock(rows_mutex_);
  if (rows_.size() > UINT32_MAX / 2) fail(ReasonCode::over_limit, "the index's rows would be over 2 GiB");
  for (const RowEncoder::Block& block : rows.blocks()) blocks_.push_back({block.address, rows_.size() + block.offset});
  rows_.append(rows.bytes());
}

void Writer::write(Bytes image, Bytes symbols, Bytes provenance, unsigned threads, const ByteSink& sink) {
  radix_sort(blocks_, [](const RowEncoder::Block& block) { return block.address; });
  Encoder blocks;
  for (const RowEncoder::Block& block : blocks_) {
    blocks.u64_value(block.address);
    blocks.u32_value(static_cast<u32>(block.offset));
  }
  write_file({image, symbols, provenance, blocks.bytes(), rows_.bytes(), names_.bytes(), plain_names_.bytes(),
              files_.bytes(), functions_.bytes(), declarations_.bytes(), source_files_.bytes()},
             threads, sink);
}

}  // namespace inspect::index
