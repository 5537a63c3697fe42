#include "unwind/dwarf_rules.h"

#include "support/error.h"
#include "unwind/limits.h"

namespace inspect::unwind {
namespace {

namespace cfa {
enum : u8 {
  nop,
  set_loc,
  advance_loc1,
  advance_loc2,
  advance_loc4,
  offset_extended,
  restore_extended,
  undefined,
  same_value,
  in_register,
  remember_state,
  restore_state,
  def_cfa,
  def_cfa_register,
  def_cfa_offset,
  def_cfa_expression,
  expression,
  offset_extended_sf,
  def_cfa_sf,
  def_cfa_offset_sf,
  val_offset,
  val_offset_sf,
  val_expression,
  set_ra_state = 0x2b,
  negate_ra_state_with_pc,
  negate_ra_state,
  gnu_args_size,
  gnu_negative_offset_extended,
  // These hold an operand in their low six bits.
  advance_loc = 0x40,
  offset = 0x80,
  restore = 0xc0,
};
}

Bytes read_dwarf_block(Reader& in) { return in.read_bytes(in.read_uleb()); }

}  // namespace

DwarfRows::DwarfRows(const Processor& processor, const call_frames::Table& table, const call_frames::Cie& cie,
                     u64 image_base)
    : processor_(processor), table_(table), cie_(cie), return_register_(processor.from_dwarf(cie.return_register)) {
  if (return_register_ == no_register) fail("its unwind rules keep the return address in no known register");
  row_.image_base = image_base;
  for (Reader in = cie_.instructions; !in.at_end();) execute(in);
  initial_ = row_;
}

void DwarfRows::start(const call_frames::Fde& fde) {
  instructions_ = fde.instructions;
  location_ = fde.code.begin;
  end_ = fde.code.end;
  row_ = initial_;
  remembered_.clear();
}

bool DwarfRows::advance() {
  const u64 begin = location_;
  if (begin >= end_) return false;
  while (location_ == begin && !instructions_.at_end()) execute(instructions_);
  if (location_ < begin) instructions_.fail_here("a row lies before the one that it follows");
  if (location_ == begin) location_ = end_;
  code_ = {begin, std::min(location_, end_)};
  finish_row();
  return true;
}

void DwarfRows::finish_row() {
  row_.return_address = row_.of(return_register_);
  row_.transfer = row_.return_address.kind == Location::Kind::undefined ? Transfer::end
                  : cie_.is_signal_frame                                ? Transfer::signal
                                                                        : Transfer::call;
}

u64 DwarfRows::read_offset(Reader& in) const { return in.read_uleb() * static_cast<u64>(cie_.data_alignment); }

u64 DwarfRows::read_signed_offset(Reader& in) const {
  return static_cast<u64>(in.read_sleb()) * static_cast<u64>(cie_.data_alignment);
}

void DwarfRows::restore(u64 dwarf_number) {
  const u8 number = processor_.from_dwarf(dwarf_number);
  initial_.has(number) ? row_.set(number, initial_.of(number)) : row_.clear(number);
}

/// The offset outlasts an expression, which hand-written assembly relies on.
void DwarfRows::set_cfa_register(u64 dwarf_number) {
  row_.cfa = Location::value(processor_.from_dwarf(dwarf_number), row_.cfa.offset);
}

void DwarfRows::execute(Reader& in) {
  const u8 code = in.read_u8();
  const u8 operand = code & 0x3f;
  switch (code < cfa::advance_loc ? code : code - operand) {
    case cfa::advance_loc: location_ += operand * cie_.code_alignment; return;
    case cfa::advance_loc1: location_ += in.read_u8() * cie_.code_alignment; return;
    case cfa::advance_loc2: location_ += in.read_u16() * cie_.code_alignment; return;
    case cfa::advance_loc4: location_ += in.read_u32() * cie_.code_alignment; return;
    case cfa::set_loc: location_ = table_.read_address(in, cie_); return;
    case cfa::offset: return row_.set(processor_.from_dwarf(operand), Location::saved(Location::cfa, read_offset(in)));
    case cfa::restore: return restore(operand);
    case cfa::restore_extended: return restore(in.read_uleb());
    case cfa::remember_state:
      if (remembered_.size() == limits::unwind_nesting) in.fail_here("too many states are remembered");
      return remembered_.push_back(row_);
    case cfa::restore_state:
      if (remembered_.empty()) in.fail_here("no state was remembered");
      row_ = remembered_.back();
      return remembered_.pop_back();
    case cfa::def_cfa: set_cfa_register(in.read_uleb()); [[fallthrough]];
    case cfa::def_cfa_offset: row_.cfa.offset = in.read_uleb(); return;
    case cfa::def_cfa_sf: set_cfa_register(in.read_uleb()); [[fallthrough]];
    case cfa::def_cfa_offset_sf: row_.cfa.offset = read_signed_offset(in); return;
    case cfa::def_cfa_register: return set_cfa_register(in.read_uleb());
    case cfa::def_cfa_expression:
      row_.cfa = {Location::Kind::dwarf_value, no_register, row_.cfa.offset, read_dwarf_block(in)};
      return;
    // The walker takes the signature off every return address, so it need not know which have one.
    case cfa::set_ra_state: in.read_uleb(); [[fallthrough]];
    case cfa::gnu_args_size: in.read_uleb(); return;
    case cfa::negate_ra_state:
    case cfa::negate_ra_state_with_pc:
    case cfa::nop: return;
    default: return execute_for_register(code, in);
  }
}

void DwarfRows::execute_for_register(u8 code, Reader& in) {
  using Kind = Location::Kind;
  const u8 number = in.at_end() ? no_register : processor_.from_dwarf(in.read_uleb());
  switch (code) {
    case cfa::offset_extended: return row_.set(number, Location::saved(Location::cfa, read_offset(in)));
    case cfa::offset_extended_sf: return row_.set(number, Location::saved(Location::cfa, read_signed_offset(in)));
    case cfa::gnu_negative_offset_extended: return row_.set(number, Location::saved(Location::cfa, -read_offset(in)));
    case cfa::val_offset: return row_.set(number, Location::value(Location::cfa, read_offset(in)));
    case cfa::val_offset_sf: return row_.set(number, Location::value(Location::cfa, read_signed_offset(in)));
    case cfa::undefined: return row_.set(number, {});
    case cfa::same_value: return row_.clear(number);
    case cfa::in_register: return row_.set(number, Location::value(processor_.from_dwarf(in.read_uleb())));
    case cfa::expression: return row_.set(number, {.kind = Kind::dwarf_saved, .expression = read_dwarf_block(in)});
    case cfa::val_expression: return row_.set(number, {.kind = Kind::dwarf_value, .expression = read_dwarf_block(in)});
    default: in.fail_here(fmt::format("an unknown call frame instruction, {:#x}", code));
  }
}

}  // namespace inspect::unwind
