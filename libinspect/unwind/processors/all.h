// A processor is added by writing its file and listing it here.
#pragma once

#include "unwind/processor.h"

namespace inspect::unwind {

extern const Processor x86_processor, x64_processor, arm_processor, arm64_processor, riscv32_processor,
    riscv64_processor, ppc64le_processor, s390x_processor;

inline constexpr std::array all_processors{&x64_processor,     &arm64_processor,   &x86_processor,
                                           &arm_processor,     &riscv64_processor, &riscv32_processor,
                                           &ppc64le_processor, &s390x_processor};

/// The low `width` bits of `field`, as a signed number.
constexpr u64 sign_extended(u64 field, unsigned width) {
  return static_cast<u64>(static_cast<i64>(field << (64 - width)) >> (64 - width));
}

template <u64 Offset>
std::optional<u64> signal_info_at(u64 frame, const Memory& /*memory*/) {
  return frame + Offset;
}

/// The four bytes that start `code`, or 0 if it has fewer.
inline u32 first_word(Bytes code) { return code.size() >= 4 ? load<u32>(code.data(), ByteOrder::little) : 0; }

/// The four bytes that end `distance` bytes before the end of `code`, which must have them.
inline u32 word_before(Bytes code, size_t distance = 0, ByteOrder order = ByteOrder::little) {
  return load<u32>(code.last(distance + 4).data(), order);
}

}  // namespace inspect::unwind
