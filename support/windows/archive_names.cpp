#include "support/archive_names.h"

#include <archive.h>
#include <archive_entry.h>

#include "support/windows/system.h"

namespace inspect {
namespace {

std::string entry_text(const wchar_t* text) { return text != nullptr ? windows::narrow(text) : ""; }

}  // namespace

ArchiveNames::ArchiveNames(::archive* reader) {
  // Otherwise a name with no mark is taken to be in the user's code page. The ar format has no such option.
  INSPECT_FUNCTION_IN(libarchive(), archive_read_set_format_option)(reader, nullptr, "hdrcharset", "UTF-8");
}

std::shared_ptr<void> ArchiveNames::use() const { return locale_; }

std::string ArchiveNames::name_of(archive_entry* entry) {
  return entry_text(INSPECT_FUNCTION_IN(libarchive(), archive_entry_pathname_w)(entry));
}

std::string ArchiveNames::link_target_of(archive_entry* entry) {
  return entry_text(INSPECT_FUNCTION_IN(libarchive(), archive_entry_symlink_w)(entry)) +
         entry_text(INSPECT_FUNCTION_IN(libarchive(), archive_entry_hardlink_w)(entry));
}

}  // namespace inspect
