#include "lookup/module_names.h"

#include <algorithm>
#include <cctype>

#include "support/bytes.h"
#include "support/error.h"
#include "support/name_set.h"
#include "support/path.h"
#include "support/text.h"

namespace xinspect {

using namespace inspect;

namespace {

/// The name that a Linux module gives itself, whatever its file is called. Empty for other files.
std::string_view kernel_module_name(const BinaryFile& binary) {
  const std::vector<SectionInfo> sections = binary.sections();
  const auto info = std::ranges::find(sections, std::string_view(".modinfo"), &SectionInfo::name);
  std::string_view fields;
  if (info != sections.end()) ignoring_damage([&] { fields = as_text(binary.contents(info - sections.begin())); });
  while (!fields.empty()) {
    const std::string_view field = until_nul(fields);
    if (field.starts_with("name=")) return field.substr(5);
    fields.remove_prefix(std::min(field.size() + 1, fields.size()));
  }
  return {};
}

}  // namespace

bool is_module_called(const BinaryFile& binary, std::string_view name) {
  const std::string_view file = base_name(binary.member().empty() ? binary.path() : binary.member());
  name = base_name(name);
  if (name.empty()) return false;
  if (is_file_called(file, name)) return true;
  // A PDB stands for the program of the same name, and WinDbg calls every build of Windows's kernel `nt`.
  if (binary.format() == Format::pdb && is_file_called(file, name.substr(0, name.rfind('.')))) return true;
  if (name == "nt") return is_among(to_lower(file), {starting("ntoskrnl."), starting("ntkrnl"), starting("ntkrpamp.")});
  return binary.kind() == FileKind::object && is_same_but_for_spelling(kernel_module_name(binary), name);
}

}  // namespace xinspect
