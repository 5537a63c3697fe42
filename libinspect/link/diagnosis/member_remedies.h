// Ways to make a link take archive members that nothing pulls.
#pragma once

#include "link/collection/outcome.h"
#include "link/diagnosis/fix.h"

namespace inspect::link {

/// The precise way first.
enum class Extracting { by_symbol, whole_archive_appended, whole_archive_in_place, as_objects };

struct WantedMember {
  u32 file = none;
  /// The entry that it is wanted for, if any.
  u32 atom = none;
};

/// Changes `options` to take the members. Returns the linker arguments that do so when they are appended, which are
/// none for a way that rearranges the command. Returns nothing if this way cannot take them all.
std::optional<Words> take_members(Extracting way, const Collection& before, const std::vector<WantedMember>& members,
                                  Options& options);

/// What to tell the user, for a way that rearranges the command.
Edit extraction_edit(Extracting way, const Collection& before, const std::vector<WantedMember>& members);

/// `-u symbol`, or whatever makes a symbol a root for this linker.
Words flags_that_ask_for(const Linker& linker, std::string_view symbol);

}  // namespace inspect::link
