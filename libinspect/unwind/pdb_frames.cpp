// A 32-bit PDB has two tables of frames, each sorted by address: frame data, and the FPO data of older compilers and
// of assembly.

#include "debuginfo/pdb/address_map.h"
#include "unwind/sorted_table.h"
#include "unwind/sources.h"
#include "unwind/x86_frame_data.h"

namespace inspect::unwind {
namespace {

class PdbFrameSource final : public Source {
 public:
  PdbFrameSource(const pdb::File& file, const pdb::AddressMap& addresses, u64 base)
      : file_(file),
        addresses_(addresses),
        frame_data_(file.debug_stream(pdb::DebugStream::frame_data, "the frame data").read_all()),
        fpo_data_(file.debug_stream(pdb::DebugStream::fpo_data, "the FPO data").read_all()),
        base_(base) {}

  std::optional<Step> step(const Callee& callee) override {
    const auto rva = addresses_.linked_rva(callee.lookup_address() - base_);
    if (!rva) return std::nullopt;
    auto data = frame_data_at(*rva);
    if (!data) data = fpo_data_at(*rva);
    return data ? step_by_frame_data(*data, callee) : std::nullopt;
  }

 private:
  /// A function has a record for each step of its prologue, and these lie inside one another.
  std::optional<X86FrameProgress> frame_data_at(u32 rva) const {
    constexpr u64 record_size = 32, most_nested = 64;
    // Some writers start the stream with a word that relocates it.
    Reader table = frame_data_.reader();
    table.skip(table.remaining() % record_size);
    const auto last = last_record_up_to(table, record_size, rva);
    for (u64 back = 0; last && back < most_nested && back * record_size <= last->offset(); ++back) {
      Reader in = table.at(last->offset() - back * record_size);
      X86FrameProgress data{.progress = rva - in.read_u32()};
      if (data.progress >= in.read_u32()) continue;
      data.local_size = in.read_u32();
      data.parameter_size = in.read_u32();
      in.skip(4);  // the greatest depth of the stack
      data.program = file_.string_at(in.read_u32());
      in.skip(2);  // the prologue's size
      data.saved_register_size = in.read_u16();
      return data;
    }
    return std::nullopt;
  }

  std::optional<X86FrameProgress> fpo_data_at(u32 rva) const {
    constexpr unsigned ebp_frame = 3;
    auto in = last_record_up_to(fpo_data_.reader(), 16, rva);
    if (!in) return std::nullopt;
    X86FrameProgress data{.progress = rva - in->read_u32()};
    if (data.progress >= in->read_u32()) return std::nullopt;
    data.local_size = 4 * in->read_u32();
    data.parameter_size = 4U * in->read_u16();
    const unsigned bits = in->read_u16();
    data.saved_register_size = 4 * (bits >> 8 & 7);
    data.overwrites_ebp = (bits >> 12 & 1) != 0;
    if (bits >> 14 == ebp_frame && data.progress > 0) data.program = "$eip $ebp 4 + ^ = $esp $ebp 8 + = $ebp $ebp ^ =";
    return data;
  }

  const pdb::File& file_;
  const pdb::AddressMap& addresses_;
  pdb::Piece frame_data_;
  pdb::Piece fpo_data_;
  u64 base_;
};

}  // namespace

SourcePtr open_pdb_frames(const pdb::File& file, const pdb::AddressMap& addresses, u64 base) {
  return std::make_unique<PdbFrameSource>(file, addresses, base);
}

}  // namespace inspect::unwind
