// Mach-O's `__unwind_info` is a two-level table from a function to 32 bits that describe its frame.

#include <algorithm>

#include "unwind/apple_prologues.h"
#include "unwind/sorted_table.h"
#include "unwind/sources.h"
#include "unwind/x64_epilogue.h"

namespace inspect::unwind {
namespace {

namespace compact_mode {
constexpr u32 x64_frame = 1, x64_frameless = 2, x64_frameless_indirect = 3;
constexpr u32 arm64_frameless = 2, arm64_frame = 4;
}  // namespace compact_mode

class CompactSource final : public Source {
 public:
  CompactSource(const Processor& processor, Bytes table, ImageBytes image, std::vector<u64> function_starts)
      : processor_(processor),
        is_arm64_(processor.macho_table == TableKind::arm64_compact),
        table_(table, ByteOrder::little, "__unwind_info"),
        image_(std::move(image)),
        starts_(std::move(function_starts)) {}

  std::optional<Rule> rule_at(u64 offset, bool is_interrupted) const override {
    const auto entry = entry_at(offset);
    if (!entry || !is_described(*entry)) return std::nullopt;
    if (is_interrupted) {
      const auto next = std::ranges::upper_bound(starts_, offset);
      AppleCode code{.after = image_(offset), .offset = offset, .has_frame_pointer = has_frame(*entry)};
      const Bytes function = next == starts_.begin() ? Bytes() : image_(next[-1]);
      if (!function.empty() && offset - next[-1] <= function.size()) code.before = function.first(offset - next[-1]);
      if (const auto rule = edge_rule(code)) return *rule;
    }
    return body_rule(*entry);
  }

  void list(RuleSink& sink) const override {
    // The last page only marks the end of the code.
    const Reader pages = page_index();
    if (pages.at_end()) return;
    const u64 end = pages.at(pages.offset() + pages.remaining() - 12).read_u32();
    for (u64 start = Reader(pages).read_u32(); start < end;) {
      const auto entry = entry_at(start);
      if (!entry || entry->end <= start) fail("__unwind_info is out of order at {:#x}", start);
      const auto next = std::ranges::upper_bound(starts_, start);
      const AddressRange function{start, next == starts_.end() ? entry->end : std::min(entry->end, *next)};
      if (is_described(*entry)) sink.add_function(function, [&] { list_function(*entry, function, sink); });
      start = function.end;
    }
  }

 private:
  struct Entry {
    /// Neighbours with one encoding share an entry, so this may be an earlier function's start.
    u64 start = 0;
    u64 end = 0;
    u32 encoding = 0;

    u32 mode() const { return encoding >> 24 & 0xf; }
  };

  bool has_frame(const Entry& entry) const {
    return entry.mode() == (is_arm64_ ? compact_mode::arm64_frame : compact_mode::x64_frame);
  }

  /// False for the mode that refers to `__eh_frame`, which is the next source.
  bool is_described(const Entry& entry) const {
    if (has_frame(entry)) return true;
    if (is_arm64_) return entry.mode() == compact_mode::arm64_frameless;
    return entry.mode() == compact_mode::x64_frameless || entry.mode() == compact_mode::x64_frameless_indirect;
  }

  /// A list that the header at `in` gives as a 16-bit offset and count.
  static Reader page_list(const Reader& page, Reader& in, u64 record_size) {
    Reader list = page.at(page.offset() + in.read_u16());
    return list.take_records(in.read_u16(), record_size);
  }

  Reader page_index() const {
    if (table_.at(0).read_u32() != 1) table_.fail_here("not a version that xinspect knows");
    return table_.at(table_.at(20).read_u32()).take_records(table_.at(24).read_u32(), 12);
  }

  std::optional<Entry> entry_at(u64 offset) const {
    constexpr u32 regular_page = 2, compressed_page = 3;
    auto listed = last_record_up_to(page_index(), 12, offset);
    if (!listed) return std::nullopt;
    const u64 page_start = listed->read_u32();
    const u32 page_offset = listed->read_u32();
    if (page_offset == 0) return std::nullopt;  // The last entry only marks the end of the code.
    listed->skip(4);                            // its exception tables
    const u64 page_end = listed->read_u32();

    const Reader page = table_.at(page_offset);
    Reader in = page;
    const u32 kind = in.read_u32();
    if (kind == regular_page) {
      auto record = last_record_up_to(page_list(page, in, 8), 8, offset);
      if (!record) return std::nullopt;
      const u32 start = record->read_u32();
      const u32 encoding = record->read_u32();
      return Entry{start, record->at_end() ? page_end : record->read_u32(), encoding};
    }
    if (kind != compressed_page) in.fail_here("an unknown kind of page");
    auto record = last_record_up_to(page_list(page, in, 4), 4, offset - page_start, 0xffffff);
    if (!record) return std::nullopt;
    const u32 packed = record->read_u32();
    const u32 index = packed >> 24;
    const u32 common_count = table_.at(8).read_u32();
    Reader encodings = index < common_count ? table_.at(table_.at(4).read_u32()) : page_list(page, in, 4);
    encodings.skip(u64{4} * (index < common_count ? index : index - common_count));
    return Entry{page_start + (packed & 0xffffff),
                 record->at_end() ? page_end : page_start + (record->read_u32() & 0xffffff), encodings.read_u32()};
  }

  std::optional<FrameRule> edge_rule(const AppleCode& code) const {
    if (is_arm64_) return read_apple_arm64_edge(processor_, code);
    return read_apple_x64_edge(processor_, code, [&](u64 target) {
      return std::ranges::upper_bound(starts_, target) != std::ranges::upper_bound(starts_, code.offset);
    });
  }

  void list_function(const Entry& entry, AddressRange function, RuleSink& sink) const {
    const FrameRule body = body_rule(entry);
    const Bytes code = image_(function.begin);
    const bool is_start = std::ranges::binary_search(starts_, function.begin);
    const auto edge_at = [&](u64 offset) {
      const size_t index = offset - function.begin;
      return edge_rule(
          {is_start ? std::optional(code.first(index)) : std::nullopt, code.subspan(index), offset, has_frame(entry)});
    };
    if (!is_arm64_) return list_x64_rules(processor_, code, function, body, edge_at, sink);
    for (u64 offset = function.begin; offset < function.end && offset - function.begin <= code.size(); offset += 4) {
      const std::optional<FrameRule> edge = code.empty() ? std::nullopt : edge_at(offset);
      sink.add_rule({offset, offset + 4}, edge ? *edge : body);
    }
  }

  /// Apple's compilers find a frame from the frame pointer alone, so the other saved registers are left unknown.
  FrameRule body_rule(const Entry& entry) const {
    const u8 frame_pointer = processor_.frame_pointer;
    FrameRule rule;
    if (has_frame(entry)) {
      rule.cfa = Location::value(frame_pointer);
      rule.pop(frame_pointer, 8);
      rule.pop_return_address(8);
    } else {
      rule = is_arm64_ ? processor_.rule_at_depth(u64{16} * (entry.encoding >> 12 & 0xfff)) : x64_frameless_rule(entry);
      if (!rule.has(frame_pointer)) rule.keep(frame_pointer);
    }
    rule.is_partial = true;
    return rule;
  }

  /// Where rbp is among `count` saved registers, from the lowest address. Their order is numbered among all the ways to
  /// choose them from six, of which rbp is the last.
  static std::optional<unsigned> place_of_rbp(unsigned count, unsigned permutation) {
    constexpr unsigned choices = 6;
    for (unsigned place = 0; place < std::min(count, choices); ++place) {
      unsigned later_ways = 1;
      for (unsigned later = place + 1; later < std::min(count, choices); ++later) later_ways *= choices - later;
      if (permutation / later_ways == choices - 1 - place) return place;
      permutation %= later_ways;
    }
    return std::nullopt;
  }

  FrameRule x64_frameless_rule(const Entry& entry) const {
    const u64 field = entry.encoding >> 16 & 0xff;
    u64 size = 8 * field;
    if (entry.mode() == compact_mode::x64_frameless_indirect) {
      // The field locates the operand of the function's `sub rsp`.
      size = Reader(image_(entry.start + field), ByteOrder::little, "a prologue").read_u32() +
             u64{8} * (entry.encoding >> 13 & 7);
    }
    FrameRule rule = processor_.rule_at_depth(size - 8);
    const unsigned count = entry.encoding >> 10 & 7;
    if (const auto place = place_of_rbp(count, entry.encoding & 0x3ff))
      rule.set(x64::rbp, rule.return_address.word_at(-u64{8} * (count - *place)));
    return rule;
  }

  const Processor& processor_;
  bool is_arm64_;
  Reader table_;
  ImageBytes image_;
  std::vector<u64> starts_;
};

}  // namespace

SourcePtr open_compact_unwind(const Processor& processor, Bytes table, ImageBytes image,
                              std::vector<u64> function_starts) {
  return std::make_unique<CompactSource>(processor, table, std::move(image), std::move(function_starts));
}

}  // namespace inspect::unwind
