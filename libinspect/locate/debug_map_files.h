// The objects in one file that a debug map names: itself, a slice of it, or members of it.
#pragma once

#include <deque>

#include "locate/debug_map_match.h"
#include "object/open.h"

namespace inspect {

/// Safe to use from several threads.
class ObjectFile {
 public:
  /// Keeps the objects that could have been linked into `image`.
  ObjectFile(const Contents& contents, const Binary& image);

  /// Those that `listed` may mean, likeliest first. There are several if an archive has members of one name.
  std::vector<const ObjectCandidate*> candidates(const stabs::MapObject& listed) const;

  /// Whether more than one member has this name.
  bool repeats(std::string_view member) const;

 private:
  using Candidates = std::vector<const ObjectCandidate*>;

  struct Namesakes {
    Candidates all;
    Lazy<std::unordered_map<std::string_view, Candidates>> by_symbol;
  };

  static const Candidates& defining_rarest_symbol(const Namesakes& namesakes, const stabs::MapObject& listed);

  std::deque<ObjectCandidate> objects_;
  std::unordered_map<std::string_view, Namesakes> by_member_;
};

}  // namespace inspect
