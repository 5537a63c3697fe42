#include "debuginfo/pdb/file.h"

#include "support/text.h"

namespace inspect::pdb {
namespace {

constexpr u32 info_stream = 1;
constexpr u32 dbi_stream = 3;

/// Empty unless the bytes are another kind of PDB than the one we read.
std::string_view describe_other_kind(Bytes bytes) {
  const std::string_view text = as_text(bytes);
  if (text.starts_with("BSJB")) return "a .NET portable PDB, which describes managed code and has no native addresses";
  if (text.starts_with("Microsoft C/C++ program database")) {
    return "a PDB in the format of Visual C++ 6 and earlier, which xinspect does not read";
  }
  if (text.starts_with("Microsoft MSFZ Container")) return "a compressed PDB (MSFZ); unpack it first";
  return {};
}

Bytes require_native(Bytes bytes) {
  if (!Msf::matches(bytes)) fail("{}", describe_other_kind(bytes));
  return bytes;
}

}  // namespace

bool File::matches(Bytes bytes) { return Msf::matches(bytes) || !describe_other_kind(bytes).empty(); }

File::File(Bytes bytes) : msf_(require_native(bytes)) {
  read_info();
  read_dbi();
}

void File::read_info() {
  info_ = msf_.stream(info_stream, "the PDB info stream").read_all();
  Reader in = info_.reader();
  in.skip(8);  // version and time
  age_ = in.read_u32();
  guid_ = in.read_bytes(16);
  read_named_streams(in);
  while (in.remaining() >= 4) {
    if (as_text(in.read_bytes(4)) != "MINI") continue;
    fail(
        "a /DEBUG:FASTLINK PDB, which leaves the debug info in the object files; link with /DEBUG:FULL, or convert "
        "it with mspdbcmf");
  }
}

/// A hash table, stored as the names, two bit sets of slots, and then the entries of the slots in use.
void File::read_named_streams(Reader& in) {
  const Bytes names = in.read_bytes(in.read_u32());
  const u32 count = in.read_u32();
  in.skip(4);  // capacity
  in.take_records(in.read_u32(), 4);
  in.take_records(in.read_u32(), 4);
  for (Reader entries = in.take_records(count, 8); !entries.at_end();) {
    const std::string_view name = table_tail(names, entries.read_u32());
    const u32 stream = entries.read_u32();
    if (name.starts_with(std::string_view("/names\0", 7))) strings_stream_ = stream;
  }
}

void File::read_dbi() {
  Stream dbi = msf_.stream(dbi_stream, "the DBI stream");
  if (dbi.size() == 0) fail("a compiler's PDB, which holds only types; use the one that the linker wrote");
  const Piece header = dbi.take(64).read_all();
  Reader in = header.reader();
  if (in.read_u32() != ~0U) in.fail_here("not a header that xinspect knows");
  in.skip(4);  // version
  // Tools that add source indexing raise the info stream's age, and leave this one. Old PDBs have 0 here.
  if (const u32 age = in.read_u32()) age_ = age;
  publics_stream_ = in.at(16).read_u16();
  global_symbols_stream_ = in.at(20).read_u16();
  is_stripped_ = (in.at(56).read_u16() & 2) != 0;
  machine_ = in.at(58).read_u16();

  compiland_list_ = dbi.take(in.at(24).read_u32());
  contributions_ = dbi.take(in.at(28).read_u32());
  dbi.take(in.at(32).read_u32());  // the section map
  source_files_ = dbi.take(in.at(36).read_u32());
  dbi.take(u64{in.at(40).read_u32()} + in.at(52).read_u32());  // type servers, and edit-and-continue names
  debug_streams_ = dbi.take(in.at(48).read_u32()).read_all();

  constexpr u32 version_with_object_sections = 0xeffe0000 + 20140516;
  const bool is_wide = has_contributions() && contributions_.take(4).u32_at(0) == version_with_object_sections;
  contribution_size_ = is_wide ? 32 : 28;
}

const std::vector<CompilandEntry>& File::compilands() const {
  return compilands_.get([&] { return read_compilands(); }).entries;
}

File::CompilandList File::read_compilands() const {
  CompilandList list{compiland_list_.read_all(), {}};
  std::vector<bool> is_taken(Msf::no_stream + 1);
  for (Reader in = list.bytes.reader(); !in.at_end();) {
    CompilandEntry& entry = list.entries.emplace_back();
    in.skip(34);  // its first contribution, and flags
    const u16 number = in.read_u16();
    // A stream is decoded for one compiland, however many claim it.
    entry.stream = msf_.stream(is_taken[number] ? Msf::no_stream : number, "its stream");
    is_taken[number] = true;
    entry.symbols_size = in.read_u32();
    entry.old_lines_size = in.read_u32();
    entry.lines_size = in.read_u32();
    in.skip(16);
    entry.name = in.read_string();
    entry.library = in.read_string();
    skip_padding(in);
  }
  // A tool that rewrites paths in files, as conda does, leaves a list that can be read but means nothing.
  if (source_files_.size() != 0 && static_cast<u16>(source_files_.u32_at(0)) != static_cast<u16>(list.entries.size())) {
    fail("the list of compilands is damaged");
  }
  return list;
}

Place File::contribution_start(u64 index) const {
  const u64 entry = index * contribution_size_;
  return {contributions_.u32_at(entry) & 0xffff, contributions_.u32_at(entry + 4)};
}

Contribution File::contribution(u64 index) const {
  constexpr u32 comdat_flag = 0x1000;
  const u64 entry = index * contribution_size_;
  return {.extent = {contribution_start(index), contributions_.u32_at(entry + 8)},
          .compiland = contributions_.u32_at(entry + 16) & 0xffff,
          .is_comdat = (contributions_.u32_at(entry + 12) & comdat_flag) != 0};
}

File::NearestContribution File::nearest_contribution(Place place, const NearestContribution* earlier) const {
  constexpr u64 nearby = 16;
  const u64 count = contribution_count();
  const auto has_started = [&](u64 tried) { return contribution_start(tried) <= place; };
  const bool is_near = earlier != nullptr && earlier->first <= place && earlier->started + nearby < count &&
                       !has_started(earlier->started + nearby);
  const u64 skipped = is_near ? earlier->started : 0;
  u64 started =
      skipped + count_before(is_near ? nearby : count, [&](u64 tried) { return has_started(skipped + tried); });
  NearestContribution nearest{.first = started > 0 ? contribution_start(started - 1) : Place(),
                              .end = started < count ? contribution_start(started) : Place{~0U, ~0U},
                              .started = started};
  // Empty sections may be listed after the one that they share an address with.
  while (started > 0 && nearest.contribution.extent.size == 0) nearest.contribution = contribution(--started);
  return nearest;
}

std::optional<Contribution> File::contribution_at(Place place) const {
  const Contribution nearest = nearest_contribution(place).contribution;
  return nearest.extent.contains(place) ? std::optional(nearest) : std::nullopt;
}

std::string_view File::string_at(u32 offset) const {
  const Piece& strings = strings_.get([&] {
    const Stream stream = msf_.stream(strings_stream_, "the table of file names");
    return stream.read(12, stream.u32_at(8));
  });
  return strings.reader().at(offset).read_string();
}

Stream File::debug_stream(DebugStream which, const char* place) const {
  const u64 offset = 2 * static_cast<u64>(which);
  const bool is_listed = fits(offset, 2, debug_streams_.bytes().size());
  return msf_.stream(is_listed ? debug_streams_.reader().at(offset).read_u16() : Msf::no_stream, place);
}

}  // namespace inspect::pdb
