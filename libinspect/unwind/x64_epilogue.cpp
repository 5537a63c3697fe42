#include "unwind/x64_epilogue.h"

#include <algorithm>

namespace inspect::unwind {
namespace {

class X64Epilogue {
 public:
  X64Epilogue(Bytes code, u64 offset) : code_(code), offset_(offset) {}

  std::optional<FrameRule> read(const std::function<bool(u64)>& leaves_function) {
    take_adjustment();
    while (pop_count_ < popped_.size() && take_pop()) {
    }
    if (!is_at_exit(leaves_function)) return std::nullopt;
    FrameRule rule;
    rule.cfa = Location::value(base_register_, adjustment_);
    for (const u8 number : std::span(popped_).first(pop_count_)) rule.pop(number, 8);
    rule.pop_return_address(8);
    return rule;
  }

 private:
  /// Past the end it gives 0, which starts none of the instructions that are looked for.
  u8 byte(size_t ahead) const { return next_ + ahead < code_.size() ? code_[next_ + ahead] : 0; }

  u64 operand(size_t ahead, bool is_long) const {
    if (!is_long) return static_cast<u64>(static_cast<std::int8_t>(byte(ahead)));
    const std::array bytes{byte(ahead), byte(ahead + 1), byte(ahead + 2), byte(ahead + 3)};
    return static_cast<u64>(static_cast<std::int32_t>(load<u32>(bytes.data(), ByteOrder::little)));
  }

  /// `add rsp, N` or `lea rsp, [register + N]`.
  void take_adjustment() {
    const bool is_add = byte(0) == 0x48 && (byte(1) == 0x83 || byte(1) == 0x81) && byte(2) == 0xc4;
    const unsigned mode = byte(2) >> 6;
    const bool is_lea = (byte(0) & 0xfe) == 0x48 && byte(1) == 0x8d && (byte(2) & 0x38) == 0x20 && (byte(2) & 7) != 4 &&
                        (mode == 1 || mode == 2);
    if (!is_add && !is_lea) return;
    if (is_lea) base_register_ = x64::by_encoding[(byte(0) & 1) * 8 + (byte(2) & 7)];
    const bool is_long = is_add ? byte(1) == 0x81 : mode == 2;
    adjustment_ = operand(3, is_long);
    next_ += is_long ? 7 : 4;
  }

  bool take_pop() {
    const size_t prefixes = byte(0) == 0x41 ? 1 : 0;
    if ((byte(prefixes) & 0xf8) != 0x58) return false;
    popped_[pop_count_++] = x64::by_encoding[8 * prefixes + (byte(prefixes) & 7)];
    next_ += prefixes + 1;
    return true;
  }

  bool is_at_exit(const std::function<bool(u64)>& leaves_function) const {
    const bool is_return =
        byte(0) == 0xc3 || byte(0) == 0xc2 || ((byte(0) == 0xf3 || byte(0) == 0xf2) && byte(1) == 0xc3);
    // A switch also jumps through a register, so compilers mark a tail call with a needless REX.W prefix.
    const bool is_marked_jump = (byte(0) & 0xf8) == 0x48 && byte(1) == 0xff && (byte(2) & 0x38) == 0x20;
    const bool is_jump_to_import = byte(0) == 0xff && byte(1) == 0x25;
    if (is_return || is_marked_jump || is_jump_to_import) return true;
    const bool is_long = byte(0) == 0xe9;
    return (is_long || byte(0) == 0xeb) && leaves_function(offset_ + next_ + (is_long ? 5 : 2) + operand(1, is_long));
  }

  Bytes code_;
  u64 offset_;
  size_t next_ = 0;
  std::array<u8, 16> popped_{};
  size_t pop_count_ = 0;
  u8 base_register_ = x64::rsp;
  u64 adjustment_ = 0;
};

/// The bytes of `ret` are also the operands of the commonest instructions, such as `mov rbx, rax`.
bool is_operand_like_return(Bytes code, size_t index) {
  constexpr std::array<u8, 10> opcodes{0x01, 0x31, 0x33, 0x39, 0x81, 0x83, 0x85, 0x89, 0x8b, 0xb6};
  return index > 0 && (code[index] & 0xfe) == 0xc2 && std::ranges::find(opcodes, code[index - 1]) != opcodes.end();
}

}  // namespace

std::optional<FrameRule> read_x64_epilogue(Bytes code, u64 offset, const std::function<bool(u64)>& leaves_function) {
  return X64Epilogue(code, offset).read(leaves_function);
}

void list_x64_rules(const Processor& processor, Bytes code, AddressRange offsets, const FrameRule& body,
                    const std::function<std::optional<FrameRule>(u64 offset)>& edge_at, RuleSink& sink) {
  bool is_in_body = false;
  for (size_t index = 0; index < code.size() && offsets.begin + index < offsets.end; ++index) {
    const u64 offset = offsets.begin + index;
    const auto edge = is_operand_like_return(code, index) ? std::nullopt : edge_at(offset);
    // An unwinder looks a caller up by the last byte of its call. A call to a place within reach ends with 0 or 0xff.
    const auto call = edge ? processor.call_before(code.first(index + 1), offset + 1) : std::nullopt;
    if (edge && !(call && call->may_be_indirect)) {
      sink.add_rule({offset, offset + 1}, *edge);
      is_in_body = false;
      // What follows the prefix of a push or a pop starts no instruction.
      if (code[index] == 0x41) ++index;
    } else if (!is_in_body) {
      sink.add_rule({offset, offsets.end}, body);
      is_in_body = true;
    }
  }
  if (code.empty()) sink.add_rule(offsets, body);
}

}  // namespace inspect::unwind
