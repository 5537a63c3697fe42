// An option that is in no list may write the file that it names, and nothing in its value shows whether it does. So
// the linker is given a path in the temporary folder in place of each such value.
#pragma once

#include <set>

#include "link/command/options.h"

namespace inspect::link {

struct DivertedValue {
  /// The option, and the number of this value among its own. That is the same in each run of a link.
  using Key = std::pair<std::string, size_t>;

  Key key;
  std::string typed;
  /// What stands for it, in or as a folder that holds nothing else.
  std::string path;
  std::string folder;
  /// It names a file that exists, and `path` is a copy of that.
  bool is_copy = false;

  /// Whether the linker has shown it to be the name of an output, or must be taken to have.
  bool may_be_output() const;
};

/// Changes `arguments`, which are those of `options` less its outputs, but for the values that are `harmless`.
std::vector<DivertedValue> divert_unknown_values(const Options& options, bool has_microsoft_options,
                                                 const std::set<DivertedValue::Key>& harmless,
                                                 const std::string& folder, Words& arguments);

}  // namespace inspect::link
