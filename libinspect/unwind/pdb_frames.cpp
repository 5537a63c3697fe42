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
  PdbFrameSource(const pdb::File& file, const pdb::AddressMap& addresses)
      : file_(file),
        addresses_(addresses),
        frame_data_(file.debug_stream(pdb::DebugStream::frame_data, "the frame data").read_all()),
        fpo_data_(file.debug_stream(pdb::DebugStream::fpo_data, "the FPO data").read_all()) {}

  std::optional<Rule> rule_at(u64 offset, bool /*is_interrupted*/) const override {
    const auto rva = addresses_.linked_rva(offset);
    if (!rva) return std::nullopt;
    auto data = frame_data_at(*rva);
    if (!data) data = fpo_data_at(*rva);
    if (!data) return std::nullopt;
    data->code = {data->code.begin - *rva + offset, data->code.end - *rva + offset};
    return *data;
  }

  void list(RuleSink& sink) const override {
    const auto add = [&](X86FrameData data) {
      for (const AddressRange code : addresses_.ranges_of_linked(data.code)) {
        data.code = code;
        sink.add_frame_data(data);
      }
    };
    for (Reader in = frame_table(); !in.at_end();) add(read_frame_data(in.take(frame_data_size)));
    for (Reader in = fpo_data_.reader(); in.remaining() >= fpo_data_size;) {
      const auto [entry, body] = read_fpo_data(in.take(fpo_data_size));
      if (!frame_data_at(static_cast<u32>(entry.code.begin))) add(entry);
      if (body.program.empty() || !frame_data_at(static_cast<u32>(body.code.begin))) add(body);
    }
  }

 private:
  static constexpr u64 frame_data_size = 32, fpo_data_size = 16;

  static AddressRange read_code(Reader& in) {
    const u64 begin = in.read_u32();
    return {begin, begin + in.read_u32()};
  }

  /// Some writers start the stream with a word that relocates it.
  Reader frame_table() const {
    Reader table = frame_data_.reader();
    table.skip(table.remaining() % frame_data_size);
    return table;
  }

  X86FrameData read_frame_data(Reader in) const {
    X86FrameData data{.code = read_code(in)};
    for (u32* size : {&data.local_size, &data.parameter_size, &data.most_stack}) *size = in.read_u32();
    data.program = file_.string_at(in.read_u32());
    data.prologue_size = in.read_u16();
    data.saved_register_size = in.read_u16();
    return data;
  }

  /// A record describes the body, so the first instruction gets one of its own.
  static std::pair<X86FrameData, X86FrameData> read_fpo_data(Reader in) {
    constexpr unsigned ebp_frame = 3;
    X86FrameData body{.code = read_code(in)};
    body.local_size = 4 * in.read_u32();
    body.parameter_size = 4U * in.read_u16();
    const unsigned bits = in.read_u16();
    body.prologue_size = bits & 0xff;
    body.saved_register_size = 4 * (bits >> 8 & 7);
    body.overwrites_ebp = (bits >> 12 & 1) != 0;
    const X86FrameData entry{.code = {body.code.begin, std::min(body.code.end, body.code.begin + 1)},
                             .parameter_size = body.parameter_size,
                             .program = plain_x86_return};
    if (bits >> 14 == ebp_frame) {
      body.program = "$eip $ebp 4 + ^ = $esp $ebp 8 + = $ebp $ebp ^ =";
      body.code.begin = entry.code.end;
    }
    return {entry, body};
  }

  /// A function has a record for each step of its prologue, and these lie inside one another.
  std::optional<X86FrameData> frame_data_at(u32 rva) const {
    constexpr u64 most_nested = 64;
    const Reader table = frame_table();
    const auto last = last_record_up_to(table, frame_data_size, rva);
    for (u64 back = 0; last && back < most_nested && back * frame_data_size <= last->offset(); ++back) {
      const Reader record = table.at(last->offset() - back * frame_data_size);
      if (Reader in = record; read_code(in).contains(rva)) return read_frame_data(record);
    }
    return std::nullopt;
  }

  std::optional<X86FrameData> fpo_data_at(u32 rva) const {
    const auto record = last_record_up_to(fpo_data_.reader(), fpo_data_size, rva);
    if (!record) return std::nullopt;
    const auto [entry, body] = read_fpo_data(*record);
    if (entry.code.contains(rva)) return entry;
    return body.code.contains(rva) ? std::optional(body) : std::nullopt;
  }

  const pdb::File& file_;
  const pdb::AddressMap& addresses_;
  pdb::Piece frame_data_;
  pdb::Piece fpo_data_;
};

}  // namespace

SourcePtr open_pdb_frames(const pdb::File& file, const pdb::AddressMap& addresses) {
  return std::make_unique<PdbFrameSource>(file, addresses);
}

}  // namespace inspect::unwind
