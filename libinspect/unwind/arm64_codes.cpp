#include "unwind/arm64_codes.h"

#include <algorithm>
#include <utility>

#include "unwind/registers.h"

namespace inspect::unwind {
namespace {

Arm64Code pop_only(u64 size) { return {.pop = size}; }
Arm64Code load_at(u8 first, u8 second, u64 offset) { return {.first = first, .second = second, .offset = offset}; }
Arm64Code load_and_pop(u8 first, u8 second, u64 size) { return {.first = first, .second = second, .pop = size}; }
u8 saved_register(u64 index) { return static_cast<u8>(arm64::x19 + index); }

/// The codes from 0xc0 to 0xdf, which have two bytes.
Arm64Code decode_wide_code(u64 code, const Reader& in) {
  const u64 index = code >> 6 & 0xf;
  const u64 offset = 8 * (code & 0x3f);
  const u64 short_size = 8 * (code & 0x1f) + 8;
  if (code < 0xc800) return pop_only(16 * (code & 0x7ff));
  if (code < 0xcc00) return load_at(saved_register(index), saved_register(index + 1), offset);
  if (code < 0xd000) return load_and_pop(saved_register(index), saved_register(index + 1), offset + 8);
  if (code < 0xd400) return load_at(saved_register(index), no_register, offset);
  if (code < 0xd600) return load_and_pop(saved_register(code >> 5 & 0xf), no_register, short_size);
  if (code < 0xd800) return load_at(saved_register(2 * (index & 7)), arm64::lr, offset);
  // The rest save vector registers.
  if (code < 0xda00) return {};
  if (code < 0xdc00) return pop_only(offset + 8);
  if (code < 0xde00) return {};
  if (code < 0xdf00) return pop_only(short_size);
  in.fail_here("the frame's size depends on the length of SVE vectors");
}

/// `save_any_reg`.
Arm64Code decode_any_register(u8 which, u8 where) {
  const bool is_pair = (which & 0x40) != 0;
  const bool is_integer = where >> 6 == 0;
  const u8 first = is_integer ? which & 0x1f : no_register;
  const u8 second = is_integer && is_pair ? first + 1 : no_register;
  const u64 units = where & 0x3f;
  if ((which & 0x20) != 0 && where >> 6 != 3) return load_and_pop(first, second, 16 * (units + 1));
  return load_at(first, second, units * (is_pair ? 16 : 8));
}

Arm64Code decode_arm64_code(u8 code, Reader& in) {
  using Kind = Arm64Code::Kind;
  if (code < 0x20) return pop_only(u64{16} * code);
  if (code < 0x40) return load_and_pop(saved_register(0), saved_register(1), u64{8} * (code & 0x1f));
  if (code < 0x80) return load_at(arm64::fp, arm64::lr, u64{8} * (code & 0x3f));
  if (code < 0xc0) return load_and_pop(arm64::fp, arm64::lr, u64{8} * (code & 0x3f) + 8);
  if (code < 0xe0) return decode_wide_code(u64{code} << 8 | in.read_u8(), in);
  switch (code) {
    case 0xe0: return pop_only(16 * Reader(in.read_bytes(3), ByteOrder::big, "").read_sized(3));
    case 0xe1: return {.kind = Kind::from_frame_pointer};
    case 0xe2: return {.kind = Kind::from_frame_pointer, .offset = u64{8} * in.read_u8()};
    case 0xe5: return {.kind = Kind::end_of_piece};
    case 0xe6: return {.kind = Kind::restore_next};
    case 0xe7: {
      const Bytes operands = in.read_bytes(2);
      return decode_any_register(operands[0], operands[1]);
    }
    case 0xe9: return {.kind = Kind::machine_frame};
    case 0xea: return {.kind = Kind::context};
    case 0xe3:             // nop
    case 0xec:             // clear_unwound_to_call
    case 0xfc: return {};  // pac_sign_lr
    default: in.fail_here("an unknown unwind code");
  }
}

/// A `save_next` is listed before the save that it continues.
void resolve_next_pairs(Arm64Codes& codes) {
  for (size_t index = codes.size(); index-- > 1;) {
    if (codes[index - 1].kind != Arm64Code::Kind::restore_next) continue;
    const Arm64Code& earlier = codes[index];
    const bool is_integer_pair = earlier.second < arm64::fp;
    codes[index - 1] =
        is_integer_pair ? load_at(earlier.first + 2, earlier.second + 2, earlier.offset + 16) : Arm64Code();
  }
}

}  // namespace

Arm64Codes read_arm64_codes(Reader in) {
  constexpr u8 end_code = 0xe4;
  Arm64Codes codes;
  while (!in.at_end()) {
    const u8 code = in.read_u8();
    if (code == end_code) break;
    codes.push_back(decode_arm64_code(code, in));
  }
  resolve_next_pairs(codes);
  return codes;
}

Arm64Codes unpack_arm64_codes(u32 packed, bool is_epilogue) {
  constexpr u64 largest_subtraction = 4080, largest_push = 512;
  const u64 vectors = (packed >> 13 & 7) == 0 ? 0 : (packed >> 13 & 7) + 1;
  const u64 integers = packed >> 16 & 0xf;
  const bool homes_arguments = (packed >> 20 & 1) != 0;
  const u32 chaining = packed >> 21 & 3;
  const bool saves_lr_alone = chaining == 1, signs = chaining == 2, has_frame_record = chaining >= 2;
  const u64 slots = integers + (saves_lr_alone ? 1 : 0);
  const u64 saved_size = align_up(8 * (slots + vectors) + (homes_arguments ? 64 : 0), 16);
  const u64 local_size = u64{16} * (packed >> 23) - saved_size;

  // These are built in the order of the prologue, whose first store makes room for all of them.
  Arm64Codes codes;
  if (signs) codes.emplace_back();
  u64 room = saved_size;
  const auto store = [&](u8 first, u8 second, u64 offset) {
    codes.push_back({.first = first, .second = second, .offset = offset, .pop = std::exchange(room, 0)});
  };
  const auto in_slot = [&](u64 slot) -> u8 {
    return slot < integers ? saved_register(slot) : slot < slots ? u8{arm64::lr} : no_register;
  };
  if (integers == 1 && saves_lr_alone) store(no_register, no_register, 0);  // No code pushes that pair.
  for (u64 slot = 0; slot < slots; slot += 2) store(in_slot(slot), in_slot(slot + 1), 8 * slot);
  for (u64 vector = 0; vector < vectors; vector += 2) store(no_register, no_register, 0);
  for (int pair = 0; homes_arguments && pair < 4; ++pair) {
    if (!is_epilogue || room != 0) store(no_register, no_register, 0);
  }
  if (has_frame_record && local_size <= largest_push) {
    codes.push_back(load_and_pop(arm64::fp, arm64::lr, local_size));
  } else {
    if (local_size > 0) codes.push_back(pop_only(std::min(local_size, largest_subtraction)));
    if (local_size > largest_subtraction) codes.push_back(pop_only(local_size - largest_subtraction));
    if (has_frame_record) codes.push_back(load_at(arm64::fp, arm64::lr, 0));
  }
  if (has_frame_record && !is_epilogue) codes.push_back({.kind = Arm64Code::Kind::from_frame_pointer});
  std::ranges::reverse(codes);
  return codes;
}

}  // namespace inspect::unwind
