#include "support/archive_names.h"

#include <archive_entry.h>
#include <locale.h>  // NOLINT(modernize-deprecated-headers): <clocale> need not declare POSIX's functions.
#ifdef __APPLE__
#include <xlocale.h>
#endif

namespace inspect {
namespace {

std::string entry_text(const char* text) { return text != nullptr ? text : ""; }

}  // namespace

ArchiveNames::ArchiveNames(::archive* /*reader*/) {
  locale_t locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (locale == nullptr) locale = newlocale(LC_CTYPE_MASK, "UTF-8", nullptr);
  if (locale != nullptr) locale_.reset(locale, freelocale);
}

std::shared_ptr<void> ArchiveNames::use() const { return {uselocale(static_cast<locale_t>(locale_.get())), uselocale}; }

std::string ArchiveNames::name_of(archive_entry* entry) {
  return entry_text(INSPECT_FUNCTION_IN(libarchive(), archive_entry_pathname)(entry));
}

std::string ArchiveNames::link_target_of(archive_entry* entry) {
  return entry_text(INSPECT_FUNCTION_IN(libarchive(), archive_entry_symlink)(entry)) +
         entry_text(INSPECT_FUNCTION_IN(libarchive(), archive_entry_hardlink)(entry));
}

}  // namespace inspect
