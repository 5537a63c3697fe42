// Call frame information is a program that builds a table with a row for each address and a rule for each register.
#pragma once

#include <vector>

#include "formats/call_frames/table.h"
#include "unwind/processor.h"

namespace inspect::unwind {

/// Runs the programs of the FDEs that share a CIE, one row at a time.
class DwarfRows {
 public:
  DwarfRows(const Processor& processor, const call_frames::Table& table, const call_frames::Cie& cie, u64 image_base);

  const call_frames::Cie& cie() const { return cie_; }

  void start(const call_frames::Fde& fde);
  /// Moves to the next row that covers some code. False after the last.
  bool advance();

  AddressRange code() const { return code_; }
  const FrameRule& rule() const { return row_; }

 private:
  void execute(Reader& in);
  void execute_for_register(u8 code, Reader& in);
  void restore(u64 dwarf_number);
  void set_cfa_register(u64 dwarf_number);
  void finish_row();
  u64 read_offset(Reader& in) const;
  u64 read_signed_offset(Reader& in) const;

  const Processor& processor_;
  const call_frames::Table& table_;
  call_frames::Cie cie_;
  u8 return_register_;
  FrameRule initial_;

  Reader instructions_;
  u64 location_ = 0;
  u64 end_ = 0;
  AddressRange code_;
  FrameRule row_;
  std::vector<FrameRule> remembered_;
};

}  // namespace inspect::unwind
