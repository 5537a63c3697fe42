// Finds a function's unwind codes, and undoes those of its instructions that have run.

#include "unwind/arm64_codes.h"
#include "unwind/sorted_table.h"
#include "unwind/sources.h"

namespace inspect::unwind {
namespace {

/// Places in a function count instructions from its start.
class Arm64PdataSource final : public Source {
 public:
  Arm64PdataSource(Bytes table, ImageBytes image)
      : table_(table, ByteOrder::little, ".pdata"), image_(std::move(image)) {}

  std::optional<Rule> rule_at(u64 offset, bool /*is_interrupted*/) const override {
    auto entry = last_record_up_to(table_, 8, offset);
    if (!entry) return std::nullopt;
    const u64 place = (offset - entry->read_u32()) / 4;
    const u32 word = entry->read_u32();
    return place < length_of(word) ? std::optional<Rule>(undo(codes_at(word, place))) : std::nullopt;
  }

  void list(RuleSink& sink) const override {
    for (Reader in = table_; in.remaining() >= 8;) {
      const u64 start = in.read_u32();
      const u32 word = in.read_u32();
      const u64 length = std::min<u64>(length_of(word), image_(start).size() / 4);
      sink.add_function({start, start + 4 * length}, [&] {
        std::optional<Arm64Codes> last;
        for (u64 place = 0; place < length; ++place) {
          Arm64Codes codes = codes_at(word, place);
          if (codes != last) sink.add_rule({start + 4 * place, start + 4 * length}, undo(codes));
          last = std::move(codes);
        }
      });
    }
  }

 private:
  using Kind = Arm64Code::Kind;

  /// `word` is the second of an entry, and is either a packed description or the place of a list.
  static bool is_packed(u32 word) { return (word & 3) != 0; }
  u64 length_of(u32 word) const {
    return is_packed(word) ? word >> 2 & 0x7ff : Reader(image_(word), ByteOrder::little, ".xdata").read_u32() & 0x3ffff;
  }
  Arm64Codes codes_at(u32 word, u64 place) const {
    return is_packed(word) ? packed_codes_at(word, place) : listed_codes_at(word, place);
  }

  static u64 instruction_count(const Arm64Codes& codes) {
    const auto end = std::ranges::find(codes, Kind::end_of_piece, &Arm64Code::kind);
    return static_cast<u64>(std::count_if(codes.begin(), end, [](const Arm64Code& code) {
      return code.kind != Kind::machine_frame && code.kind != Kind::context;
    }));
  }

  static Arm64Codes without_first(Arm64Codes codes, u64 count) {
    codes.erase(codes.begin(), codes.begin() + static_cast<i64>(std::min<u64>(count, codes.size())));
    return codes;
  }

  static Arm64Codes as_far_as(const Arm64Codes& prologue, u64 place) {
    const u64 length = instruction_count(prologue);
    return without_first(prologue, length - std::min(length, place));
  }

  static Arm64Codes packed_codes_at(u32 word, u64 place) {
    const u64 length = word >> 2 & 0x7ff;
    Arm64Codes prologue = unpack_arm64_codes(word, false);
    const bool is_fragment = (word & 3) == 2;
    if (is_fragment) return prologue;
    const Arm64Codes epilogue = unpack_arm64_codes(word, true);
    const u64 epilogue_start = length - epilogue.size() - 1;
    return place >= epilogue_start ? without_first(epilogue, place - epilogue_start) : as_far_as(prologue, place);
  }

  Arm64Codes listed_codes_at(u32 rva, u64 place) const {
    Reader in(image_(rva), ByteOrder::little, ".xdata");
    const u32 header = in.read_u32();
    const u64 length = header & 0x3ffff;
    if ((header >> 18 & 3) != 0) in.fail_here("not a version that xinspect knows");
    const bool has_one_epilogue = (header >> 21 & 1) != 0;
    u32 epilogues = header >> 22 & 0x1f;
    u32 code_words = header >> 27;
    if (epilogues == 0 && code_words == 0) {
      epilogues = in.read_u16();
      code_words = in.read_u16() & 0xff;
    }
    const Reader scopes = in.take_records(has_one_epilogue ? 0 : epilogues, 4);
    const Reader codes(in.take_records(code_words, 4).rest(), ByteOrder::little, ".xdata's unwind codes");

    Arm64Codes epilogue;
    u64 start = length;
    if (has_one_epilogue) {
      // It ends the function, and the count's field says where its codes are.
      epilogue = read_arm64_codes(codes.at(epilogues));
      start = length - instruction_count(epilogue) - 1;
    } else if (auto scope = last_record_up_to(scopes, 4, place, 0x3ffff)) {
      const u32 word = scope->read_u32();
      epilogue = read_arm64_codes(codes.at(word >> 22));
      start = word & 0x3ffff;
    }
    if (place >= start && place - start <= instruction_count(epilogue)) return without_first(epilogue, place - start);
    return as_far_as(read_arm64_codes(codes), place);
  }

  /// The rule's `cfa` stands for the stack pointer meanwhile.
  static FrameRule undo(const Arm64Codes& codes) {
    FrameRule rule;
    rule.cfa = Location::value(arm64::sp);
    for (const Arm64Code& code : codes) {
      if (code.kind == Kind::from_frame_pointer) rule.cfa = Location::value(arm64::fp, -code.offset);
      if (code.kind == Kind::machine_frame || code.kind == Kind::context) return resume(code.kind, rule);
      if (code.kind != Kind::restore) continue;
      for (const auto& [number, offset] : {std::pair(code.first, code.offset), {code.second, code.offset + 8}}) {
        if (number <= arm64::lr) rule.set(number, rule.cfa.word_at(offset));
      }
      rule.cfa.offset += code.pop;
    }
    rule.return_address = rule.of(arm64::lr);
    return rule;
  }

  static FrameRule resume(Kind kind, FrameRule rule) {
    if (kind == Kind::context) {
      rule.cfa.offset += 8;  // its flags and the status register
      for (unsigned number = arm64::x0; number <= arm64::lr; ++number) rule.pop(number, 8);
    }
    rule.return_address = rule.cfa.word_at(8);
    rule.cfa = rule.cfa.word_at();
    rule.transfer = Transfer::interruption;
    return rule;
  }

  Reader table_;
  ImageBytes image_;
};

}  // namespace

SourcePtr open_arm64_pdata(Bytes table, ImageBytes image) {
  return std::make_unique<Arm64PdataSource>(table, std::move(image));
}

}  // namespace inspect::unwind
