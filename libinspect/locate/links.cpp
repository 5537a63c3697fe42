#include "locate/links.h"

#include "base/reader.h"
#include "object/open.h"

namespace inspect {
namespace {

/// A debug file may keep a section's header without its bytes.
std::optional<Reader> stored_section(const Binary& binary, const char* name) {
  const Section* section = binary.find_section(name);
  const Bytes bytes = section != nullptr ? binary.contents(*section) : Bytes();
  if (bytes.empty()) return std::nullopt;
  return Reader(bytes, binary.order(), name);
}

/// Both the supplementary file and those that refer to it have a `.debug_sup`; a flag tells them apart.
std::optional<SupplementLink> read_debug_sup(const Binary& binary, bool is_supplementary) {
  const DebugSection* section = binary.debug_sections().find(".debug_sup");
  if (section == nullptr) return std::nullopt;
  Reader in(section->bytes(), binary.order(), ".debug_sup");
  if (in.read_u16() != 5) in.fail_here("the version is not 5");
  if ((in.read_u8() != 0) != is_supplementary) return std::nullopt;
  const std::string_view path = in.read_string();
  return SupplementLink{path, Identity::build_id(in.read_bytes(in.read_uleb()))};
}

}  // namespace

std::optional<DebugLink> read_debug_link(const Binary& binary) {
  auto in = stored_section(binary, ".gnu_debuglink");
  if (!in) return std::nullopt;
  const std::string_view name = in->read_string();
  if (name.empty()) in->fail_here("the name is empty");
  in->seek(align_up(in->offset(), 4));
  return DebugLink{name, in->read_u32()};
}

std::optional<SupplementLink> read_supplement_link(const Binary& binary) {
  auto in = stored_section(binary, ".gnu_debugaltlink");
  if (!in) return read_debug_sup(binary, false);
  const std::string_view path = in->read_string();
  return SupplementLink{path, Identity::build_id(in->rest())};
}

Identity supplement_identity(const Binary& file) {
  const auto own = read_debug_sup(file, true);
  return own ? own->identity : file.identity();
}

BinaryPtr read_mini_debug_info(const Binary& binary) {
  const auto in = stored_section(binary, ".gnu_debugdata");
  if (!in) return nullptr;
  const auto file = MappedFile::from_memory(binary.path(), unpack_xz(in->rest()));
  return open_binary({.file = file, .bytes = file->bytes(), .path = binary.name(), .member = ".gnu_debugdata"});
}

}  // namespace inspect
