#include "dumps/packed_core.h"

#include <algorithm>

#include "dumps/limits.h"
#include "formats/elf/file.h"
#include "formats/macho/file.h"

namespace inspect {
namespace {

/// Each block is kept with the start of the next, so that a record or a string is never cut in two.
constexpr u64 core_block_size = 128 << 10, core_block_overlap = 16 << 10;
constexpr u64 core_window_size = core_block_size + core_block_overlap;

/// Appends to `bytes` until it has `size` of them. Returns false if the stream ends first.
bool fill_from_stream(const ByteSource& source, std::vector<u8>& bytes, u64 size, Problems& problems) {
  size_t filled = bytes.size();
  bytes.resize(size);
  attempt(problems, [&] {
    while (filled < size) {
      const size_t count = source({reinterpret_cast<char*>(&bytes[filled]), size - filled});
      if (count == 0) break;
      filled += count;
    }
  });
  bytes.resize(filled);
  return filled == size;
}

/// What a core's table of segments says of its bytes.
struct CoreLayout {
  std::vector<CorePart> notes;
  std::vector<CorePart> segments;
  /// Whether the table ends within the bytes that were read.
  bool is_whole = false;
};

CoreLayout layout_of_core(Bytes start) {
  CoreLayout layout;
  if (macho::File::matches(start)) {
    const macho::File file(start);
    for (const macho::Segment& segment : file.segments())
      layout.segments.push_back({segment.offset, segment.file_size});
    layout.is_whole = file.problems().empty();
    return layout;
  }
  const elf::File file(start);
  for (const elf::Segment& segment : file.segments()) {
    (segment.type == elf::pt::note ? layout.notes : layout.segments).push_back({segment.offset, segment.file_size});
    layout.is_whole |= segment.file_size != 0 && segment.offset <= start.size();
  }
  return layout;
}

}  // namespace

PackedCore::PackedCore(std::shared_ptr<const MappedFile> file, Problems& problems)
    : file_(std::move(file)), zeros_(core_window_size), budget_(unpacking_ceiling(file_->bytes().size())) {
  read_headers();
  const CoreLayout layout = layout_of_core(headers_);
  read_first_pass(layout.notes, layout.segments, problems);
}

/// The packed file's own pages are let go as they are passed, since they would count as our memory.
ByteSource PackedCore::open_stream() const {
  constexpr size_t release_step = 4 << 20;
  return decompressing(packing_of(file_->bytes()),
                       [file = file_.get(), rest = source_of(file_->bytes()), passed = size_t{0},
                        released = size_t{0}](std::span<char> buffer) mutable {
                         const size_t count = rest(buffer);
                         passed += count;
                         for (; passed - released >= release_step; released += release_step)
                           file->release(file->bytes().subspan(released, release_step));
                         return count;
                       });
}

void PackedCore::read_headers() {
  const ByteSource source = open_stream();
  // The first pass meets the same damage.
  Problems ignored;
  for (u64 size = 64 << 10; size <= limits::packed_core_headers; size *= 2) {
    if (!fill_from_stream(source, headers_, size, ignored) || layout_of_core(headers_).is_whole) break;
  }
}

/// gdb puts the notes last, so this pass cannot know where the stacks are. The top of a stack, an image's headers and
/// its data are all at the edges of segments, and so those have most of the allowance.
void PackedCore::read_first_pass(const std::vector<CorePart>& notes, const std::vector<CorePart>& segments,
                                 Problems& problems) {
  u64 stated_size = headers_.size();
  std::vector<u64> edges;
  for (const auto* parts : {&notes, &segments}) {
    for (const CorePart part : *parts) {
      if (!fits(part.offset, part.size, limits::unpacked_core_size)) {
        fail(ReasonCode::over_limit, "it unpacks to over {} GiB; unpack it to a file first",
             limits::unpacked_core_size >> 30);
      }
      if (part.size == 0) continue;
      stated_size = std::max(stated_size, part.offset + part.size);
      edges.insert(edges.end(), {part.offset / core_block_size, (part.offset + part.size - 1) / core_block_size});
    }
  }
  std::ranges::sort(edges);
  const auto has_notes = [&](u64 index) {
    return !notes.empty() && index >= notes[0].offset / core_block_size &&
           index * core_block_size < notes[0].offset + notes[0].size;
  };
  // Mach-O's notes may follow the last segment.
  constexpr u64 longest_tail = 16 << 20;
  u64 edge_allowance = (64 << 20) / core_window_size;
  u64 other_allowance = (16 << 20) / core_window_size;
  cursor_ = {.source = open_stream()};
  for (u64 index = 0; size_ < stated_size + longest_tail; ++index) {
    const Bytes block = next_block(problems);
    if (block.empty()) break;
    size_ = index * core_block_size + block.size();
    is_zero_.push_back(std::memcmp(block.data(), zeros_.bytes().data(), block.size()) == 0);
    if (is_zero_.back()) continue;
    u64& allowance = std::ranges::binary_search(edges, index) ? edge_allowance : other_allowance;
    if (has_notes(index)) {
      keep(index, block);
    } else if (allowance != 0 && keep(index, block)) {
      --allowance;
    }
  }
}

Bytes PackedCore::next_block(Problems& problems) const {
  std::vector<u8>& window = cursor_.window;
  window.erase(window.begin(),
               window.begin() + static_cast<std::ptrdiff_t>(std::min<u64>(window.size(), core_block_size)));
  if (!cursor_.has_ended) cursor_.has_ended = !fill_from_stream(cursor_.source, window, core_window_size, problems);
  ++cursor_.next_block;
  return window;
}

/// A page of zeros is not written, and so takes no memory.
bool PackedCore::keep(u64 index, Bytes block) const {
  constexpr size_t page_size = 4096;
  if (budget_ < block.size()) {
    has_reached_ceiling_ = true;
    return false;
  }
  budget_ -= block.size();
  const std::span<u8> kept = (blocks_[index] = PageBuffer(block.size())).bytes();
  for (size_t offset = 0; offset < block.size(); offset += page_size) {
    const size_t count = std::min(page_size, block.size() - offset);
    if (std::memcmp(&block[offset], zeros_.bytes().data(), count) != 0)
      std::memcpy(&kept[offset], &block[offset], count);
  }
  return true;
}

void PackedCore::unpack(u64 first_block, u64 last_block) const {
  last_block = std::min<u64>(last_block, is_zero_.size() - 1);
  while (first_block <= last_block && is_held(first_block)) ++first_block;
  while (last_block > first_block && is_held(last_block)) --last_block;
  if (first_block > last_block || has_reached_ceiling_) return;
  Problems ignored;
  if (first_block < cursor_.next_block) {
    has_reached_ceiling_ = ++passes_ > limits::packed_core_passes;
    if (has_reached_ceiling_ || !attempt(ignored, [&] { cursor_ = {.source = open_stream()}; })) return;
  }
  while (cursor_.next_block <= last_block) {
    const u64 index = cursor_.next_block;
    const Bytes block = next_block(ignored);
    if (block.empty() || (index >= first_block && !is_held(index) && !keep(index, block))) return;
  }
}

Bytes PackedCore::bytes_from(u64 offset) const {
  // What is wanted next is mostly near, as the next entry of a list is.
  constexpr u64 neighbours = 8;
  if (offset >= size_) return {};
  const u64 index = std::min<u64>(offset / core_block_size, is_zero_.size() - 1);
  const u64 start = offset - index * core_block_size;
  if (is_zero_[index]) return zeros_.bytes().subspan(start, std::min(core_window_size - start, size_ - offset));
  const std::lock_guard lock(mutex_);
  if (!is_held(index)) {
    const u64 earliest = index >= cursor_.next_block ? cursor_.next_block : 0;
    unpack(std::max(earliest, index - std::min(index, neighbours)), index + neighbours);
  }
  const auto found = blocks_.find(index);
  if (found == blocks_.end() || start >= found->second.bytes().size()) return {};
  return found->second.bytes().subspan(start);
}

Bytes PackedCore::whole(CorePart part) const {
  part.size = std::min(part.size, size_ - std::min(size_, part.offset));
  if (const Bytes start = bytes_from(part.offset); start.size() >= part.size) return start.first(part.size);
  const std::lock_guard lock(mutex_);
  if (const auto found = wholes_.find({part.offset, part.size}); found != wholes_.end()) return found->second.bytes();
  if (part.size > budget_) {
    has_reached_ceiling_ = true;
    return {};
  }
  budget_ -= part.size;
  PageBuffer buffer(part.size);
  for (u64 done = 0; done < part.size;) {
    const Bytes bytes = bytes_from(part.offset + done);
    if (bytes.empty()) return {};
    const u64 count = std::min<u64>(bytes.size(), part.size - done);
    std::memcpy(&buffer.bytes()[done], bytes.data(), count);
    done += count;
  }
  return wholes_.emplace(std::pair(part.offset, part.size), std::move(buffer)).first->second.bytes();
}

void PackedCore::prefetch(std::vector<CorePart> parts) const {
  std::ranges::sort(parts, {}, &CorePart::offset);
  const std::lock_guard lock(mutex_);
  for (const CorePart part : parts) {
    if (part.size != 0 && part.offset < size_)
      unpack(part.offset / core_block_size, (part.offset + part.size - 1) / core_block_size);
  }
}

bool PackedCore::has_reached_ceiling() const {
  const std::lock_guard lock(mutex_);
  return has_reached_ceiling_;
}

}  // namespace inspect
