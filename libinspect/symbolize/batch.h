// Many lookups at once. Addresses arrive in any order, and answering them in that order misses the cache at every
// step. So a batch answers them in the order of the debug info, and keeps only the packed answers.
#pragma once

#include <deque>

#include "base/arena.h"
#include "demangle/name_cache.h"
#include "symbolize/module.h"

namespace inspect {

class Batch {
 public:
  /// Asks `settings` about each of `addresses`, which must outlive the batch. With `names`, functions are demangled
  /// while their names are still in cache, and a later NameCache::readable() leaves them as they are.
  Batch(const Module& module, std::span<const ImageAddress> addresses, Question settings, NameCache* names,
        unsigned threads);

  /// As Module::find_code() for the address at `index`. Safe to use from several threads, and fastest in order.
  void find_code(size_t index, Answer& answer) const;

 private:
  struct PackedAnswer;

  void keep(size_t index, Answer& answer);
  void prefetch_after(size_t index) const;

  const Module& module_;
  std::span<const ImageAddress> addresses_;
  Question settings_;
  NameCache* names_;
  /// Null where the source left an address to be looked up on its own.
  std::vector<const PackedAnswer*> answers_;
  Arena arena_;

  /// Answers with more to say than frames.
  std::deque<Answer> whole_answers_;
  std::mutex whole_answers_mutex_;
};

}  // namespace inspect
