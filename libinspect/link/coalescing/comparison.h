#pragma once

#include "link/coalescing/input.h"

namespace inspect::coalescing {

struct Candidate {
  const Input* input = nullptr;
  const Definition* definition = nullptr;
};

/// Whether two copies have different bytes, or refer to different things. Nothing if either is in a linked image or
/// has no known extent, or if that depends on data that is private to the objects. Throws, naming the file, on damage.
std::optional<bool> contents_differ(const Candidate& first, const Candidate& second);

}  // namespace inspect::coalescing
