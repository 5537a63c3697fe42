// Which files make up a build, and which of two forms of one of them is the better to keep.
#pragma once

#include "debug_report/report.h"
#include "locate/store_manifest.h"

namespace inspect::store {

/// One file that is offered to the store.
struct Filing {
  /// As in a manifest.
  std::string name;
  /// Null for a source file.
  const Binary* file = nullptr;
  /// Its place in Microsoft's or Breakpad's layout, if it has one.
  std::string named_path;
  /// Holds a source file.
  std::shared_ptr<const MappedFile> text;

  Bytes bytes() const { return file != nullptr ? file->origin().bytes : text->bytes(); }
};

/// The binary and each debug file that the search found. A debug map's objects are never among them.
std::vector<Filing> filings_of(const DebugReport& report, const ImageNames& names, Search& search);

Filing breakpad_filing(const Binary& file);

/// Whether `offered` has more than `stored`, though the two give the same lines.
bool is_fuller_form(const Filing& offered, const Binary& stored);

}  // namespace inspect::store
