#include "dwarfdump/locations.h"

#include <array>

#include "support/text.h"
#include "symbolize/addresses.h"

namespace inspect::dwarfdump {
namespace {

/// From each architecture's ABI. A register that is not named here is shown by its number.
std::string register_name(const Arch& arch, u64 number) {
  constexpr std::array amd64{"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp"};
  constexpr std::array x86{"eax", "ecx", "edx", "ebx"};  // The next two are swapped on macOS.
  if (arch.cpu() == Cpu::x86_64) {
    if (number < amd64.size()) return amd64[number];
    if (number > 16 && number <= 32) return fmt::format("xmm{}", number - 17);
    if (number < 16) return fmt::format("r{}", number);
  } else if (arch.cpu() == Cpu::x86) {
    if (number < x86.size()) return x86[number];
  } else if (arch.cpu() == Cpu::arm64) {
    if (number < 32) return number == 31 ? "sp" : fmt::format("x{}", number);
    if (number >= 64 && number < 96) return fmt::format("v{}", number - 64);
  }
  return fmt::format("reg{}", number);
}

std::string address_text(const Unit& unit, u64 address) {
  const auto placed = unit.part.place(address);
  if (!placed) return "(dropped by the linker)";
  return fmt::format("{:#x}", unit.part.moves ? *placed : to_file_address(*unit.part.file, {*placed}).value);
}

/// libdwarf gives a block operand as its size and a pointer.
Bytes block_of(const Dwarf_Unsigned* operands) {
  return {reinterpret_cast<const u8*>(operands[1]), operands[0]};  // NOLINT(performance-no-int-to-ptr)
}

std::string operands_text(const Unit& unit, u8 code, const Dwarf_Unsigned* operands) {
  const Arch& arch = unit.part.file->arch();
  const auto offset = [&](size_t index) { return static_cast<i64>(operands[index]); };
  if (code >= DW_OP_reg0 && code <= DW_OP_reg31) return register_name(arch, code - DW_OP_reg0);
  if (code >= DW_OP_breg0 && code <= DW_OP_breg31) {
    return fmt::format("{}{:+}", register_name(arch, code - DW_OP_breg0), offset(0));
  }
  switch (code) {
    case DW_OP_addr: return address_text(unit, operands[0]);
    case DW_OP_addrx:
    case DW_OP_GNU_addr_index: return address_text(unit, unit.indexed_address(operands[0]));
    case DW_OP_constx:
    case DW_OP_GNU_const_index: return fmt::format("{}", unit.indexed_address(operands[0]));
    case DW_OP_regx:
    case DW_OP_regval_type:
    case DW_OP_GNU_regval_type: return register_name(arch, operands[0]);
    case DW_OP_bregx: return fmt::format("{}{:+}", register_name(arch, operands[0]), offset(1));
    case DW_OP_fbreg:
    case DW_OP_const1s:
    case DW_OP_const2s:
    case DW_OP_const4s:
    case DW_OP_const8s:
    case DW_OP_consts: return fmt::format("{}", offset(0));
    case DW_OP_skip:
    case DW_OP_bra: return fmt::format("{:+}", static_cast<std::int16_t>(operands[0]));
    case DW_OP_const1u:
    case DW_OP_const2u:
    case DW_OP_const4u:
    case DW_OP_const8u:
    case DW_OP_constu:
    case DW_OP_plus_uconst:
    case DW_OP_pick:
    case DW_OP_piece:
    case DW_OP_deref_size: return fmt::format("{}", operands[0]);
    case DW_OP_bit_piece: return fmt::format("{} {}", operands[0], operands[1]);
    case DW_OP_implicit_pointer:
    case DW_OP_GNU_implicit_pointer: return fmt::format("<{:#x}>{:+}", operands[0], offset(1));
    case DW_OP_implicit_value: return hex_digits(block_of(operands));
    case DW_OP_entry_value:
    case DW_OP_GNU_entry_value: {
      const Bytes inner = block_of(operands);
      const bool is_register = inner.size() == 1 && inner[0] >= DW_OP_reg0 && inner[0] <= DW_OP_reg31;
      return is_register ? register_name(arch, inner[0] - DW_OP_reg0) : "of the expression " + hex_digits(inner);
    }
    default:
      return operands[0] != 0 && (code < DW_OP_lit0 || code > DW_OP_lit31) ? fmt::format("{:#x}", operands[0]) : "";
  }
}

std::string expression_text(const Unit& unit, Dwarf_Locdesc_c expression, u64 count) {
  std::vector<std::string> steps;
  for (u64 index = 0; index < count; ++index) {
    Dwarf_Small code = 0;
    Dwarf_Unsigned operands[4] = {};
    call(LIBDWARF(dwarf_get_location_op_value_c), expression, index, &code, &operands[0], &operands[1], &operands[2],
         &operands[3]);
    const char* name = "DW_OP_unknown";
    LIBDWARF(dwarf_get_OP_name)(code, &name);
    const std::string rest = operands_text(unit, code, operands);
    steps.push_back(rest.empty() ? name : fmt::format("{} {}", name, rest));
  }
  return join(steps, ", ");
}

}  // namespace

bool is_location(const Attribute& attribute, const Unit& unit) {
  if (attribute.name() != DW_AT_location && attribute.name() != DW_AT_frame_base) return false;
  // Before DWARF 4, the offset of a list has the form of a constant.
  return !attribute.is_constant() || unit.header.version < 4;
}

std::string location_at(const Attribute& attribute, const Unit& unit, std::optional<u64> address) {
  Dwarf_Loc_Head_c head = nullptr;
  Dwarf_Unsigned count = 0;
  if (!call(LIBDWARF(dwarf_get_loclist_c), attribute.handle(), &head, &count)) return {};
  const std::shared_ptr<Dwarf_Loc_Head_c_s> owner(head, [](Dwarf_Loc_Head_c list) { release(list); });
  std::string text;
  ListCursor cursor(unit);
  for (u64 index = 0; index < count; ++index) {
    Dwarf_Small kind = 0;
    Dwarf_Small source = 0;
    Dwarf_Unsigned raw[2] = {};
    Dwarf_Unsigned unused[4] = {};
    Dwarf_Bool is_uncooked = 0;
    Dwarf_Unsigned steps = 0;
    Dwarf_Locdesc_c expression = nullptr;
    call(LIBDWARF(dwarf_get_locdesc_entry_d), head, index, &kind, &raw[0], &raw[1], &is_uncooked, &unused[0],
         &unused[1], &steps, &expression, &source, &unused[2], &unused[3]);
    if (source == DW_LKIND_expression) kind = DW_LLE_default_location;
    // In `.debug_loc` a new base is the second half of a pair.
    if (source == DW_LKIND_loclist && kind == DW_LLE_base_address) raw[0] = raw[1];
    const auto range = cursor.advance(kind, raw[0], raw[1]);
    if (range && address && range->contains(*address) && text.empty()) text = expression_text(unit, expression, steps);
  }
  return text;
}

}  // namespace inspect::dwarfdump
