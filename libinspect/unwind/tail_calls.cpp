#include "unwind/tail_calls.h"

#include <algorithm>

#include "unwind/return_addresses.h"

namespace inspect::unwind {

/// Tries every way from one function to another.
class TailCallFinder::Search {
 public:
  Search(Target& target, u64 goal) : target_(target), goal_(goal) {}

  /// The calls with which all ways start, and those with which they all end. Nothing is proved if some way cannot be
  /// followed.
  Chain run(const DescribedCall& call) {
    if (!follow(call) || first_.empty()) return {};
    first_.erase(first_.begin() + static_cast<i64>(shared_start_),
                 first_.begin() + static_cast<i64>(std::max(shared_start_, first_.size() - shared_end_)));
    return first_;
  }

 private:
  static bool is_same(const DescribedCall& one, const DescribedCall& other) { return one.address == other.address; }

  /// An import that the goal's image defines is taken to be that function.
  std::optional<u64> start_of(const DescribedCall& call) const {
    if (call.target || call.target_name.empty()) return call.target;
    if (target_.has_name(goal_, call.target_name)) return goal_;
    const auto own = target_.function_named(call.target_name, call.address - 1);
    return own ? own : target_.function_named(call.target_name, goal_);
  }

  void note_way() {
    if (ways_++ == 0) {
      first_ = path_;
      shared_start_ = shared_end_ = path_.size();
    }
    const auto start = std::mismatch(first_.begin(), first_.end(), path_.begin(), path_.end(), is_same).first;
    const auto end = std::mismatch(first_.rbegin(), first_.rend(), path_.rbegin(), path_.rend(), is_same).first;
    shared_start_ = std::min(shared_start_, static_cast<size_t>(start - first_.begin()));
    shared_end_ = std::min(shared_end_, static_cast<size_t>(end - first_.rbegin()));
  }

  /// False if the call may lead where the debug info does not show.
  bool follow(const DescribedCall& call) {
    const std::optional<u64> start = start_of(call);
    if (!start || ++steps_ > limits::tail_call_steps) return false;
    if (*start == goal_) {
      note_way();
      return true;
    }
    const std::optional<FunctionCalls> function = target_.calls_of(*start);
    if (!function || !function->has_every_tail_call) return false;
    return std::ranges::all_of(function->calls, [&](const DescribedCall& next) {
      const auto is_next = [&](const DescribedCall& taken) { return is_same(taken, next); };
      if (!next.is_tail_call || std::ranges::any_of(path_, is_next)) return true;
      path_.push_back(next);
      const bool is_followed = follow(next);
      path_.pop_back();
      return is_followed;
    });
  }

  Target& target_;
  u64 goal_;
  Chain path_;
  Chain first_;
  size_t shared_start_ = 0;
  size_t shared_end_ = 0;
  unsigned ways_ = 0;
  unsigned steps_ = 0;
};

TailCallFinder::Chain TailCallFinder::find_chain(u64 return_address, u64 callee) {
  // The instruction settles most calls, with no look at the caller's entries.
  if (calls_function_at(target_, return_address, callee)) return {};
  const std::optional<u64> goal = target_.function_at(callee).start;
  const std::optional<FunctionCalls> caller = goal ? target_.calls_of(return_address - 1) : std::nullopt;
  if (!caller) return {};
  const auto call = std::ranges::find_if(caller->calls, [&](const DescribedCall& candidate) {
    return candidate.address == return_address && !candidate.is_exact && !candidate.is_tail_call;
  });
  return call != caller->calls.end() ? Search(target_, *goal).run(*call) : Chain();
}

void TailCallFinder::add_frames(Walk& walk) {
  std::vector<WalkedFrame> frames;
  for (size_t index = 0; index < walk.frames.size(); ++index) {
    const WalkedFrame& frame = walk.frames[index];
    if (index > 0 && !frame.is_interrupted && !frame.is_signal_frame && !frame.is_guess && !frame.follows_gap) {
      const WalkedFrame& callee = walk.frames[index - 1];
      const auto [entry, is_new] =
          chains_.try_emplace({frame.address, callee.address - (callee.is_interrupted ? 0 : 1)});
      if (is_new) entry->second = find_chain(entry->first.first, entry->first.second);
      for (auto call = entry->second.rbegin(); call != entry->second.rend() && frames.size() < limits::thread_frames;
           ++call) {
        frames.push_back({.address = call->address,
                          .found_by = frame.found_by,
                          .is_interrupted = call->is_exact,
                          .is_tail_call = true});
      }
    }
    frames.push_back(frame);
  }
  walk.frames = std::move(frames);
}

}  // namespace inspect::unwind
