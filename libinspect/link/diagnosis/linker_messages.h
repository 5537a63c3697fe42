// What linkers print when they fail: GNU ld, gold, mold, lld's ports, Apple's linkers and link.exe.
#pragma once

#include "link/diagnosis/failure.h"

namespace inspect::link {

/// link.exe and lld-link spell out what `__imp_` stands for.
std::string_view without_import_mark(std::string_view name);

/// Whether a line of a build's output is a linker's error, or a driver's word that its linker failed.
bool is_linker_complaint(std::string_view line);

/// GNU ld does not say "error", so any line of a linker's but a warning may be one, if the build then fails.
bool may_be_linker_error(std::string_view line);

/// One failure for each symbol, region or other error, with as much of its cause as the words give away. Lines of other
/// programs are passed over. If no line is an error, the one failure has the text that comes closest.
std::vector<Failure> read_linker_messages(const Lines& lines);

}  // namespace inspect::link
