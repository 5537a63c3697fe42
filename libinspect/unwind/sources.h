// One opener for each kind of unwind info. `image_base` is the address that the table gives to the image's header, and
// `function_starts` are sorted offsets from there. What a source is given must outlive it.
#pragma once

#include "formats/call_frames/table.h"
#include "unwind/source.h"

namespace inspect {
namespace breakpad {
class File;
}
namespace pclntab {
struct ModuleData;
}
namespace pdb {
class AddressMap;
class File;
}  // namespace pdb
}  // namespace inspect

namespace inspect::unwind {

/// `.eh_frame` or `.debug_frame`. With no search table, the records are listed on first use.
SourcePtr open_call_frames(const Processor& processor, const call_frames::Table& table,
                           const std::optional<call_frames::SearchTable>& search_table, u64 image_base);

/// A PE image's `.pdata`, with `image` for the records and the code that it points to.
SourcePtr open_x64_pdata(const Processor& processor, Bytes table, ImageBytes image);
SourcePtr open_arm64_pdata(Bytes table, ImageBytes image);

/// Mach-O's `__unwind_info`.
SourcePtr open_compact_unwind(const Processor& processor, Bytes table, ImageBytes image,
                              std::vector<u64> function_starts);

/// `.ARM.exidx`, which lies at the offsets `table`. Its last entry reaches to `code_end`.
SourcePtr open_arm_index(AddressRange table, ImageBytes image, std::vector<u64> function_starts, u64 code_end);

/// The frame data and the older FPO data of a 32-bit PDB.
SourcePtr open_pdb_frames(const pdb::File& file, const pdb::AddressMap& addresses);

/// STACK CFI and STACK WIN records, whose offsets count from `origin` bytes above the image's header.
SourcePtr open_breakpad_rules(const Processor& processor, const breakpad::File& file, u64 origin = 0);

/// The frame sizes in Go's pclntab.
SourcePtr open_go_frames(const Processor& processor, pclntab::ModuleData module, u64 image_base);

}  // namespace inspect::unwind
