// The DW_OP codes that call frame information may use.
#pragma once

#include "support/bytes.h"

namespace inspect::unwind::dwarf_op {

enum : u8 {
  addr = 0x03,
  deref = 0x06,
  const1u = 0x08,
  const1s,
  const2u,
  const2s,
  const4u,
  const4s,
  const8u,
  const8s,
  constu,
  consts,
  dup,
  drop,
  over,
  pick,
  swap,
  rot,
  abs = 0x19,
  bit_and,
  div,
  minus,
  mod,
  mul,
  neg,
  bit_not,
  bit_or,
  plus,
  plus_uconst,
  shl,
  shr,
  shra,
  bit_xor,
  bra,
  eq,
  ge,
  gt,
  le,
  lt,
  ne,
  skip,
  lit0 = 0x30,
  reg0 = 0x50,
  breg0 = 0x70,
  regx = 0x90,
  bregx = 0x92,
  deref_size = 0x94,
  nop = 0x96,
};

}  // namespace inspect::unwind::dwarf_op
