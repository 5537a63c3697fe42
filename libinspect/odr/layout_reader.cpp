#include "odr/layout_reader.h"

#include <algorithm>

#include "odr/type_names.h"
#include "support/input_limits.h"
#include "support/text.h"

namespace inspect::odr {
namespace {

/// DWARF 2 gives an offset as a program, and every version gives a slot as one: an operation and a number.
u64 constant_in(const Entry& entry, const dwarf::Value& value) {
  if (value.bytes == nullptr) return value.number;
  constexpr u8 constu = 0x10, plus_uconst = 0x23;
  Reader in(value.block(), entry.unit->file().order(), ".debug_info's expression");
  const u8 operation = in.at_end() ? 0 : in.read_u8();
  return operation == constu || operation == plus_uconst ? in.read_uleb() : 0;
}

/// Before DWARF 4, a bit-field was counted from the most significant bit of its storage unit. Clang long kept to that.
u64 bit_position(const Entry& member) {
  if (member.data_bit_offset) return member.data_bit_offset.number;
  const u64 start = 8 * constant_in(member, member.location);
  if (!member.bit_offset) return start;
  const bool is_cut = member.bit_offset.form == dwarf::form::implicit_const;
  const u64 from_top =
      is_cut ? static_cast<u64>(static_cast<std::int32_t>(member.bit_offset.number)) : member.bit_offset.number;
  if (member.unit->file().order() == ByteOrder::big) return start + from_top;
  return start + 8 * member.size.number - from_top - member.bit_size.number;
}

/// Compilers differ over the names of built-in types, over which characters are signed, and over the encoding of
/// `char16_t` and its kin.
std::string built_in_shape(const Entry& type) {
  constexpr u64 signed_char = 6, unsigned_int = 7, unsigned_char = 8, utf = 0x10;
  u64 encoding = type.encoding.number;
  if (encoding == signed_char || encoding == unsigned_char || encoding == utf) encoding = unsigned_int;
  return fmt::format("#{}.{}", encoding, type.size.number);
}

bool only_renames(u16 code) {
  return code == tag::type_alias || code == tag::template_alias || code == tag::const_type ||
         code == tag::volatile_type || code == tag::restrict_type || code == tag::atomic_type;
}

bool is_pointer(u16 code) { return code == tag::pointer || code == tag::reference || code == tag::rvalue_reference; }

/// A conversion's name has a type in it, which each compiler spells in its own way.
std::string function_name(std::string_view name) {
  return std::string(name.starts_with("operator ") ? "operator" : name);
}

/// `5cxx11` for the class `failure` and its function `_ZNKSt8ios_base7failureB5cxx114whatEv`.
std::string abi_tag_in(std::string_view function, std::string_view type) {
  const std::string mark = fmt::format("{}{}B", type.size(), type);
  const size_t start = function.find(mark);
  if (start == function.npos) return "";
  function.remove_prefix(start + mark.size());
  const size_t digits = std::min(function.find_first_not_of("0123456789"), function.size());
  return std::string(function.substr(0, digits + parse_decimal(function.substr(0, digits)).value_or(0)));
}

}  // namespace

LayoutReader::LayoutReader(const dwarf::Unit& unit, const TypeUnits& type_units) : type_units_(type_units) {
  constexpr u64 work_for_each_byte = 1024, least_work = 1 << 22;
  work_left_ = least_work + work_for_each_byte * (unit.header().end - unit.header().offset);
}

void LayoutReader::spend(u64 work) {
  if (work > work_left_) fail(ReasonCode::over_limit, ".debug_info: a unit's types are too entangled to compare");
  work_left_ -= work;
}

bool LayoutReader::is_member_function_pointer(const Entry& type) {
  return type.tag == tag::structure_type && !type.name && type.children != 0 &&
         read_entry({type.unit, type.children}).name_text() == "__pfn";
}

bool LayoutReader::has_template_parameters(const Entry& type) {
  bool has_any = false;
  spend(for_each_child(type, [&](const Entry& child) {
    has_any |= child.tag == tag::template_type || child.tag == tag::template_value || child.tag == tag::template_pack ||
               child.tag == tag::template_template;
  }));
  return has_any;
}

u64 LayoutReader::element_count(const Entry& array) {
  u64 total = 1;
  spend(for_each_child(array, [&](const Entry& dimension) {
    if (dimension.tag != tag::subrange) return;
    // An array with no elements has no bound, or a bound of -1 in the target's width.
    const u64 count = dimension.count         ? dimension.count.number
                      : dimension.upper_bound ? dimension.upper_bound.number + 1
                                              : 0;
    total *= static_cast<u32>(count);
  }));
  return total;
}

/// Looks through typedefs and qualifiers, and through arrays too if their `elements` are to be counted.
Entry LayoutReader::underlying(Entry type, u64* elements) {
  for (unsigned step = 0; step < limits::reference_chain; ++step) {
    if (type.tag == tag::array && elements != nullptr) {
      *elements *= element_count(type);
    } else if (!only_renames(type.tag)) {
      return type;
    }
    type = type_units_.follow(type, type.type);
  }
  return {};
}

std::string LayoutReader::shape_of(const Entry& declared) {
  u64 elements = 1;
  const Entry type = underlying(declared, &elements);
  std::string shape;
  if (type.tag == tag::base_type) {
    shape = built_in_shape(type);
  } else if (is_pointer(type.tag)) {
    shape = "*";
  } else if (type.tag == tag::member_pointer || is_member_function_pointer(type)) {
    shape = "::*";
  } else if (is_record(type.tag) || type.tag == tag::enumeration_type) {
    const std::string_view name = without_arguments(type.name_text());
    // The compilers have their own names for the types behind `va_list` and for those that have none.
    if (!name.starts_with("__") && name.find_first_of(". ") == name.npos) shape = name;
  }
  return shape.empty() || elements == 1 ? shape : fmt::format("{}[{}]", shape, elements);
}

std::string LayoutReader::spelling_of(const Entry& type, unsigned depth) {
  constexpr unsigned deepest = 8;
  if (type.name || type.tag == 0) return type.tag == 0 ? "void" : std::string(type.name_text());
  if (depth == deepest) return "...";
  const auto inner = [&] { return spelling_of(type_units_.follow(type, type.type), depth + 1); };
  if (is_pointer(type.tag)) return inner() + (type.tag == tag::pointer ? "*" : "&");
  if (type.tag == tag::array) return fmt::format("{}[{}]", inner(), element_count(type));
  if (only_renames(type.tag)) return inner();
  if (type.tag == tag::member_pointer || is_member_function_pointer(type)) return "member pointer";
  return type.tag == tag::subroutine_type ? "function" : "unnamed type";
}

/// The members of an unnamed structure or union are taken as the outer class's own, since nothing else compares them.
void LayoutReader::add_member(const Entry& member, const std::string& prefix, u64 start, unsigned depth,
                              Definition& definition) {
  // A static member is a declaration, and the pointer to the vtable is artificial.
  if (member.tag != tag::member || member.is_declaration || member.is_artificial) return;
  const Entry type = type_units_.follow(member, member.type);
  const std::string name = prefix + std::string(member.name_text());
  const u64 position = start + bit_position(member);
  constexpr unsigned deepest = 16;
  if (is_record(type.tag) && !type.name && !type.is_declaration && !is_member_function_pointer(type) &&
      depth < deepest) {
    const std::string inner_prefix = member.name ? name + "." : name;
    spend(inner_prefix.size() + for_each_child(type, [&](const Entry& child) {
            add_member(child, inner_prefix, position, depth + 1, definition);
          }));
    return;
  }
  if (!member.name) return;
  Item item{Aspect::member, name, position, member.bit_size.number, spelling_of(type, 0), shape_of(type)};
  // Clang does not mark a bit-field that fills its type.
  if (item.width != 0 && item.width == 8 * underlying(type, nullptr).size.number) item.width = 0;
  spend(sizeof item + item.name.size() + item.type.size());
  definition.items.push_back(std::move(item));
}

void LayoutReader::add_child(const Entry& child, Definition& definition) {
  const size_t count = definition.items.size();
  if (child.tag == tag::inheritance) {
    const Entry base = underlying(type_units_.follow(child, child.type), nullptr);
    definition.items.push_back({.aspect = Aspect::base,
                                .name = std::string(without_arguments(base.name_text())),
                                .position = child.is_virtual ? 0 : bit_position(child),
                                .is_virtual = child.is_virtual});
  } else if (child.tag == tag::subprogram && child.slot && !child.name_text().starts_with('~')) {
    // GCC gives a destructor no slot, and an implicit one is listed only where it is used.
    definition.items.push_back({.aspect = Aspect::virtual_function,
                                .name = function_name(child.name_text()),
                                .position = constant_in(child, child.slot)});
  } else if (child.tag == tag::enumerator && child.value.bytes == nullptr) {
    // One compiler writes a value signed, and another in the width of the type.
    const u64 bits = definition.size - 1 < 7 ? 8 * definition.size : 64;
    const u64 sign = u64{1} << (bits - 1);
    const u64 low = child.value.number & (sign | (sign - 1));
    definition.items.push_back({.aspect = Aspect::enumerator,
                                .name = std::string(child.name_text()),
                                .position = (low ^ sign) - sign,
                                .is_cut = bits > 32 && child.value.form == dwarf::form::implicit_const});
  } else if (child.tag == tag::template_value) {
    definition.argument_types += shape_of(type_units_.follow(child, child.type)) + ",";
  } else if (child.tag == tag::template_pack) {
    spend(for_each_child(child, [&](const Entry& argument) {
      if (argument.tag == tag::template_value) add_child(argument, definition);
    }));
  } else {
    add_member(child, "", 0, 0, definition);
  }
  if (definition.items.size() > count) spend(definition.items.back().name.size());
}

Definition LayoutReader::read(const Entry& type) {
  Definition definition{.kind = type.tag == tag::union_type         ? Definition::Kind::union_type
                                : type.tag == tag::enumeration_type ? Definition::Kind::enumeration
                                                                    : Definition::Kind::record,
                        .size = type.size.number};
  spend(for_each_child(type, [&](const Entry& child) {
    add_child(child, definition);
    if (child.tag == tag::subprogram && child.linkage_name && !definition.abi_tag) {
      definition.abi_tag = abi_tag_in(child.unit->text(child.linkage_name), without_arguments(type.name_text()));
    }
  }));
  std::ranges::stable_sort(definition.items, {}, [](const Item& item) {
    return std::pair(item.aspect, item.aspect == Aspect::virtual_function ? item.position : 0);
  });
  return definition;
}

}  // namespace inspect::odr
