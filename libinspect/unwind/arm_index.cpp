// `.ARM.exidx` has two words for each function: where it starts, and a short program that pops its frame or the place
// of a longer one in `.ARM.extab`.

#include <algorithm>
#include <ranges>

#include "support/error.h"
#include "unwind/arm_prologues.h"
#include "unwind/sources.h"

namespace inspect::unwind {
namespace {

/// Runs the program of an entry, with the rule's `cfa` as its virtual stack pointer.
class ArmUnwindProgram {
 public:
  explicit ArmUnwindProgram(Bytes opcodes) : in_(opcodes, ByteOrder::little, "an entry of .ARM.exidx") {}

  /// Nothing if the program refuses to unwind.
  std::optional<FrameRule> run() {
    constexpr u8 finish = 0xb0;
    rule_.cfa = Location::value(arm::sp);
    while (!in_.at_end()) {
      const u8 code = in_.read_u8();
      if (code == finish) break;
      if (rule_.cfa.kind != Location::Kind::value) in_.fail_here("it goes on after loading the stack pointer");
      if (!execute(code)) return std::nullopt;
    }
    rule_.return_address = rule_.of(rule_.has(arm::pc) ? arm::pc : arm::lr);
    // Only code that returns from an interruption has both to restore.
    if (rule_.has(arm::pc) && rule_.has(arm::lr)) rule_.transfer = Transfer::interruption;
    return rule_;
  }

 private:
  void pop(u32 registers) {
    for_each_register(registers, [&](unsigned number) { rule_.pop(number, 4); });
    if (!rule_.has(arm::sp)) return;
    rule_.cfa = rule_.of(arm::sp);
    rule_.clear(arm::sp);
  }

  bool execute(u8 code) {
    const u64 low = code & 0x3f;
    if (code < 0x80) {
      rule_.cfa.offset += code < 0x40 ? 4 * low + 4 : -(4 * low + 4);
    } else if (code < 0x90) {
      const u32 registers = (code & 0xfU) << 12 | u32{in_.read_u8()} << 4;
      if (registers == 0) return false;
      pop(registers);
    } else if (code < 0xa0) {
      if ((code & 0xf) != arm::sp) rule_.cfa = rule_.of(code & 0xf);
    } else if (code < 0xb0) {
      pop(((2U << (code & 7)) - 1) << arm::r4 | (code & 8U) << 11);
    } else if (code == 0xb1) {
      pop(in_.read_u8() & 0xf);
    } else {
      rule_.cfa.offset += skipped_size(code);
    }
    return true;
  }

  /// The remaining opcodes pop only what leads to no frame, such as vector registers.
  u64 skipped_size(u8 code) {
    const auto listed_doubles = [&] { return u64{8} * ((in_.read_u8() & 0xf) + 1); };
    switch (code) {
      case 0xb2: return 0x204 + 4 * in_.read_uleb();
      case 0xb3: return listed_doubles() + 4;
      case 0xb4: return 4;  // the return address's authentication code
      case 0xb5: return 0;
      case 0xc6:
      case 0xc8:
      case 0xc9: return listed_doubles();
      case 0xc7: return 4 * static_cast<u64>(std::popcount(in_.read_u8() & 0xfU));
      default: break;
    }
    const u64 doubles = u64{8} * ((code & 7) + 1);
    if ((code & 0xf8) == 0xb8) return doubles + 4;
    if ((code & 0xe8) == 0xc0) return doubles;
    in_.fail_here("an unknown unwind opcode");
  }

  Reader in_;
  FrameRule rule_;
};

class ArmIndexSource final : public Source {
 public:
  ArmIndexSource(AddressRange table, ImageBytes image, std::vector<u64> function_starts, u64 code_end)
      : image_(std::move(image)),
        table_offset_(table.begin),
        table_(Reader(image_(table.begin), ByteOrder::little, ".ARM.exidx").take(table.end - table.begin)),
        count_(static_cast<u32>(table_.remaining() / 8)),
        starts_(std::move(function_starts)),
        code_end_(code_end) {}

  std::optional<Rule> rule_at(u64 offset, bool is_interrupted) const override {
    const auto indexes = std::views::iota(u32{0}, count_);
    const auto next = std::ranges::upper_bound(indexes, offset, {}, [&](u32 index) { return start_of(index); });
    if (next == indexes.begin() || offset >= code_end_) return std::nullopt;
    const std::optional<FrameRule> body = body_rule(next[-1]);
    if (!body) return std::nullopt;
    if (!is_interrupted) return *body;
    const auto later = std::ranges::upper_bound(starts_, offset);
    const u64 start = std::max(start_of(next[-1]), later == starts_.begin() ? 0 : later[-1]);
    const Prologue prologue = read_prologue(start, *body);
    const FrameRule* early = prologue.rule_at(offset);
    return early != nullptr ? *early : *body;
  }

  void list(RuleSink& sink) const override {
    for (u32 index = 0; index < count_; ++index) {
      const u64 end = std::min(code_end_, index + 1 < count_ ? start_of(index + 1) : code_end_);
      // Linkers join the entries of neighbours that have one program.
      for (u64 start = start_of(index); start < end && word_of(index) != cannot_unwind;) {
        const auto later = std::ranges::upper_bound(starts_, start);
        const AddressRange function{start, later == starts_.end() ? end : std::min(end, *later)};
        sink.add_function(function, [&] { list_function(index, function, sink); });
        start = function.end;
      }
    }
  }

 private:
  static constexpr u32 cannot_unwind = 1, is_compact = 0x80000000;

  /// The code that runs before the frame is whole.
  struct Prologue {
    /// Nothing if the function has no frame, or builds it in a way that is not known.
    std::optional<bool> is_thumb;
    std::vector<std::pair<AddressRange, FrameRule>> rows;

    const FrameRule* rule_at(u64 offset) const {
      const auto row = std::ranges::find_if(rows, [&](const auto& item) { return item.first.contains(offset); });
      return row != rows.end() ? &row->second : nullptr;
    }
  };

  /// Where a signed distance of 31 bits leads.
  static u64 follow(u64 place, u32 word) { return static_cast<u32>(place + (word | (word & 0x40000000) << 1)); }

  u64 start_of(u32 index) const {
    return follow(table_offset_ + u64{8} * index, table_.at(u64{8} * index).read_u32()) & ~u64{1};
  }
  u32 word_of(u32 index) const { return table_.at(u64{8} * index + 4).read_u32(); }

  std::optional<FrameRule> body_rule(u32 index) const {
    u32 word = word_of(index);
    if (word == cannot_unwind) return std::nullopt;
    Reader in;
    if ((word & is_compact) == 0) {
      in = Reader(image_(follow(table_offset_ + u64{8} * index + 4, word)), ByteOrder::little, ".ARM.extab");
      word = in.read_u32();
    }
    unsigned first_opcodes = 3, more_words = 0;
    if ((word & is_compact) == 0) {
      // After a personality routine's address, every compiler puts a count and the opcodes.
      word = in.read_u32();
      more_words = word >> 24;
    } else if (word >> 24 != 0x80) {
      if (word >> 24 > 0x82) fail(ReasonCode::unsupported, ".ARM.exidx names an unknown personality routine");
      first_opcodes = 2;
      more_words = word >> 16 & 0xff;
    }
    std::vector<u8> opcodes;
    for (unsigned left = first_opcodes;; left = 4, word = in.read_u32()) {
      while (left-- > 0) opcodes.push_back(static_cast<u8>(word >> (8 * left)));
      if (more_words-- == 0) break;
    }
    return ArmUnwindProgram(opcodes).run();
  }

  /// From `start` to the first instruction that never goes on to the next.
  AddressRange block_at(u64 start, bool is_thumb) const {
    constexpr u64 longest_block = 256;
    ArmPrologue block(image_(start), is_thumb);
    while (block.offset() < longest_block && block.advance() && !block.has_ended_block()) {
    }
    // A block that builds a frame of its own is left to the table.
    return {start, block.has_ended_block() && block.depth() == 0 ? start + block.offset() : start};
  }

  /// The table does not say which instruction set a function is in, but only one of them leads to its frame. A compiler
  /// may put an early return before the prologue, as a branch to a block that has no frame.
  Prologue read_prologue(u64 start, const FrameRule& body) const {
    constexpr u64 longest_prologue = 128, callee_saved = 0x4ff0;
    if (body.cfa == Location::value(arm::sp)) return {};
    for (const bool is_thumb : {true, false}) {
      Prologue found{is_thumb};
      for (ArmPrologue code(image_(start), is_thumb); code.offset() < longest_prologue;) {
        const FrameRule rule = code.rule();
        const bool has_size =
            body.cfa.base == arm::sp ? code.depth() == body.cfa.offset : code.points_to_frame(body.cfa.base);
        if (has_size && (body.located() & callee_saved & ~rule.located()) == 0) return found;
        const u64 begin = start + code.offset();
        if (!code.advance() || code.has_left_prologue()) break;
        found.rows.push_back({{begin, start + code.offset()}, rule});
        if (const auto target = code.branch()) found.rows.emplace_back(block_at(start + *target, is_thumb), rule);
      }
    }
    return {};
  }

  void list_function(u32 index, AddressRange function, RuleSink& sink) const {
    const std::optional<FrameRule> body = body_rule(index);
    if (!body) return;
    const Prologue prologue = read_prologue(function.begin, *body);
    if (!prologue.is_thumb) return sink.add_rule(function, *body);
    const Bytes code = image_(function.begin);
    ArmPrologue instructions(code, *prologue.is_thumb);
    do {
      const u64 done = instructions.offset();
      const std::optional<FrameRule> exit = read_arm_exit(code.first(done), code.subspan(done), *prologue.is_thumb);
      const FrameRule* early = prologue.rule_at(function.begin + done);
      sink.add_rule({function.begin + done, function.end}, exit ? *exit : early != nullptr ? *early : *body);
    } while (instructions.advance() && function.contains(function.begin + instructions.offset()));
  }

  ImageBytes image_;
  u64 table_offset_;
  Reader table_;
  u32 count_;
  std::vector<u64> starts_;
  u64 code_end_;
};

}  // namespace

SourcePtr open_arm_index(AddressRange table, ImageBytes image, std::vector<u64> function_starts, u64 code_end) {
  return std::make_unique<ArmIndexSource>(table, std::move(image), std::move(function_starts), code_end);
}

}  // namespace inspect::unwind
