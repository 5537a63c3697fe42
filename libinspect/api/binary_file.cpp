#include "images/access.h"
#include "inspect/binary.h"
#include "object/open.h"

namespace inspect {

const std::string& BinaryFile::path() const { return ApiAccess::unwrap(*this).path(); }
const std::string& BinaryFile::member() const { return ApiAccess::unwrap(*this).origin().member; }
Format BinaryFile::format() const { return ApiAccess::unwrap(*this).format(); }
Format BinaryFile::image_format() const { return ApiAccess::unwrap(*this).image_format(); }
FileKind BinaryFile::kind() const { return ApiAccess::unwrap(*this).kind(); }
const std::string& BinaryFile::arch() const { return ApiAccess::unwrap(*this).arch().name(); }
bool BinaryFile::is_64_bit() const { return ApiAccess::unwrap(*this).is_64(); }
std::string BinaryFile::identity() const { return ApiAccess::unwrap(*this).identity().text(); }
FileAddress BinaryFile::image_base() const { return {ApiAccess::unwrap(*this).image_base()}; }
const std::vector<std::string>& BinaryFile::problems() const { return ApiAccess::unwrap(*this).problems(); }

std::vector<SectionInfo> BinaryFile::sections() const {
  std::vector<SectionInfo> sections;
  for (const Section& section : ApiAccess::unwrap(*this).sections()) {
    sections.push_back(
        {section.name, section.segment, {section.file_address}, section.size, section.is_loaded, section.is_code});
  }
  return sections;
}

std::span<const u8> BinaryFile::contents(size_t section) const {
  const Binary& binary = ApiAccess::unwrap(*this);
  if (section >= binary.sections().size())
    fail(ReasonCode::no_such_part, "{} has no section {}", binary.name(), section);
  return with_context(binary.name(), [&] { return binary.contents(binary.sections()[section]); });
}

std::vector<SymbolInfo> BinaryFile::symbols() const {
  const Binary& binary = ApiAccess::unwrap(*this);
  std::vector<SymbolInfo> symbols;
  for (const Symbol& symbol : *with_context(binary.name(), [&] { return &binary.symbols(); })) {
    SymbolInfo& info = symbols.emplace_back(
        SymbolInfo{symbol.name(), {symbol.address}, symbol.size, std::nullopt, symbol.kind, symbol.binding});
    if (symbol.section >= binary.sections().size()) continue;
    // An object's sections have a layout of our own, which callers never see.
    const Section& section = binary.sections()[symbol.section];
    info.address.value += section.file_address - section.address;
    info.section = symbol.section;
  }
  return symbols;
}

BinaryFiles open_binaries(const std::string& path, const std::string& arch) {
  Contents contents = open_all(path, {.arch = Arch(arch)});
  BinaryFiles files{.problems = std::move(contents.problems)};
  files.problems.insert(files.problems.end(), contents.skipped.begin(), contents.skipped.end());
  for (BinaryPtr& binary : contents.binaries) files.binaries.push_back(ApiAccess::wrap(std::move(binary)));
  return files;
}

}  // namespace inspect
