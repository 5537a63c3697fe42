#include "base/arch.h"

#include <algorithm>
#include <array>

#include "support/text.h"

namespace inspect {

struct Arch::Facts {
  /// The usual name first, then other spellings.
  std::array<std::string_view, 4> names;
  Cpu cpu = Cpu::unknown;
  u8 word_size = 0;
  /// The architecture whose objects may be linked into this one's images.
  std::string_view base;
  bool has_instruction_set_bit = false;
  /// A pointer's bits from this one up may hold a tag or a signature.
  u8 address_bits = 64;
};

namespace {

using Spellings = decltype(Arch::Facts::names);

constexpr Arch::Facts arm_variant(Spellings names, std::string_view base = "arm") {
  return {.names = names, .cpu = Cpu::arm, .word_size = 4, .base = base, .has_instruction_set_bit = true};
}

constexpr Arch::Facts mips_variant(Spellings names, u8 word_size) {
  return {.names = names, .cpu = Cpu::mips, .word_size = word_size, .has_instruction_set_bit = true};
}

constexpr Arch::Facts unknown_arch;

// Linux gives an arm64 process 48 bits of address, and Apple's systems at most 47.
constexpr Arch::Facts known_archs[] = {
    {{"x86_64", "amd64", "x64", "x86-64"}, Cpu::x86_64, 8},
    {{"x86_64h"}, Cpu::x86_64, 8, "x86_64"},
    {{"i386", "x86", "i686"}, Cpu::x86, 4},
    {.names = {"arm64", "aarch64", "arm-64"}, .cpu = Cpu::arm64, .word_size = 8, .address_bits = 48},
    {.names = {"arm64e"}, .cpu = Cpu::arm64, .word_size = 8, .base = "arm64", .address_bits = 47},
    {.names = {"arm64ec"}, .cpu = Cpu::arm64, .word_size = 8, .address_bits = 48},
    {.names = {"aarch64_be"}, .cpu = Cpu::arm64, .word_size = 8, .address_bits = 48},
    {{"arm64_32"}, Cpu::arm64, 4},
    arm_variant({"arm"}, ""),
    arm_variant({"armeb"}, ""),
    arm_variant({"armv4t"}),
    arm_variant({"armv5"}),
    arm_variant({"armv6"}),
    arm_variant({"armv6m"}, "armv6"),
    arm_variant({"armv7"}),
    arm_variant({"armv7f"}, "armv7"),
    arm_variant({"armv7s"}, "armv7"),
    arm_variant({"armv7k"}, "armv7"),
    arm_variant({"armv7m"}, "armv7"),
    arm_variant({"armv7em"}, "armv7"),
    {{"ppc"}, Cpu::ppc, 4},
    {{"ppc601"}, Cpu::ppc, 4, "ppc"},
    {{"ppc750"}, Cpu::ppc, 4, "ppc"},
    {{"ppc7400"}, Cpu::ppc, 4, "ppc"},
    {{"ppc7450"}, Cpu::ppc, 4, "ppc"},
    {{"ppc970"}, Cpu::ppc, 4, "ppc"},
    {{"ppc64"}, Cpu::ppc, 8},
    {{"ppc970-64"}, Cpu::ppc, 8, "ppc64"},
    {{"ppc64le"}, Cpu::ppc, 8},
    mips_variant({"mips"}, 4),
    mips_variant({"mipsel"}, 4),
    mips_variant({"mips64"}, 8),
    mips_variant({"mips64el"}, 8),
    {{"riscv32"}, Cpu::riscv, 4},
    {{"riscv64"}, Cpu::riscv, 8},
    {{"loongarch32"}, Cpu::loongarch, 4},
    {{"loongarch64"}, Cpu::loongarch, 8},
    {{"s390"}, Cpu::s390, 4},
    {{"s390x"}, Cpu::s390, 8},
    {{"sparc"}, Cpu::sparc, 4},
    {{"sparcv9", "sparc64"}, Cpu::sparc, 8},
    {{"m68k"}, Cpu::m68k, 4},
    {{"avr"}, Cpu::avr, 2},
    {{"msp430"}, Cpu::msp430, 2},
    {{"xtensa"}, Cpu::xtensa, 4},
    {{"hexagon"}, Cpu::hexagon, 4},
    {{"bpf"}, Cpu::bpf, 8},
};

/// macOS has 47 bits of address, and iOS and Android have 39.
constexpr unsigned narrower_address_widths[] = {47, 39};

/// Bit 55 is never tagged or signed. It is set in the kernel's addresses, whose high bits are all ones.
u64 cut_to_width(u64 pointer, unsigned width) {
  const u64 high_bits = ~u64{0} << width;
  return (pointer >> 55 & 1) != 0 ? pointer | high_bits : pointer & ~high_bits;
}

const Arch::Facts& facts_of(std::string_view name) {
  const auto found = std::ranges::find_if(known_archs, [&](const Arch::Facts& facts) {
    return !name.empty() && std::ranges::count(facts.names, name) != 0;
  });
  return found != std::end(known_archs) ? *found : unknown_arch;
}

}  // namespace

Arch::Arch(std::string_view name) : name_(name), facts_(name.empty() ? &unknown_arch : &facts_of(to_lower(name))) {}

Cpu Arch::cpu() const { return facts_->cpu; }

unsigned Arch::word_size() const { return facts_->word_size; }

std::string_view Arch::usual_name() const { return facts_ == &unknown_arch ? name_ : facts_->names[0]; }

bool Arch::operator==(const Arch& other) const { return usual_name() == other.usual_name(); }

bool Arch::extends(const Arch& base) const {
  return *this == base || (!facts_->base.empty() && Arch(facts_->base).extends(base));
}

u64 Arch::without_instruction_set_bit(u64 address) const {
  return facts_->has_instruction_set_bit ? address & ~u64{1} : address;
}

u64 Arch::without_tag_and_signature(u64 pointer) const {
  return facts_->address_bits == 64 ? pointer : cut_to_width(pointer, facts_->address_bits);
}

u64 Arch::without_tag_and_signature(u64 pointer, AddressRange image) const {
  const u64 address = without_tag_and_signature(pointer);
  // A pointer with no high bit set is a plain address elsewhere, and cutting it shorter would invent a place for it.
  if (address == pointer || image.contains(pointer)) return pointer;
  for (const unsigned width : narrower_address_widths) {
    if (!image.contains(address) && image.contains(cut_to_width(pointer, width))) return cut_to_width(pointer, width);
  }
  return address;
}

}  // namespace inspect
