// Many lookups at once. Addresses arrive in any order, and answering them in that order misses the cache at every
// step. So a batch answers them in the order of the debug info, and keeps only the packed answers.
#pragma once

#include <deque>

#include "base/piles.h"
#include "symbolize/module.h"

namespace inspect {

class Batch {
 public:
  /// Gives an answer its final form, such as readable names, while its text is still in cache. It is called once for
  /// each answer, from several threads. Text that it puts in must outlive the batch.
  using Finish = std::function<void(ImageAddress address, Answer& answer)>;

  /// Asks `settings` about each of `addresses`, which must outlive the batch.
  Batch(const Module& module, std::span<const ImageAddress> addresses, Question settings, Finish finish,
        unsigned threads);

  /// As Module::find_code(), finished, for the address at `index`. Safe to use from several threads, and fastest in
  /// order.
  void find_code(size_t index, Answer& answer) const;

 private:
  struct PackedAnswer;

  void keep(size_t index, Answer& answer);
  void list_answers(size_t pile);
  void prefetch_after(size_t index) const;

  const Module& module_;
  std::span<const ImageAddress> addresses_;
  Question settings_;
  Finish finish_;
  /// Null where the source left an address to be looked up on its own.
  std::unique_ptr<const PackedAnswer*[]> answers_;
  /// A pile has the answers whose indices differ only in this many low bits.
  unsigned pile_bits_;
  Piles piles_;

  /// Answers with more to say than frames.
  std::deque<Answer> whole_answers_;
  std::mutex whole_answers_mutex_;
};

}  // namespace inspect
