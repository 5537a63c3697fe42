#include "dumps/stacks.h"

#include "dumps/dump_target.h"
#include "support/parallel.h"
#include "support/text.h"

namespace inspect {
namespace {

[[noreturn]] void fail_with_thread_ids(const Dump& dump, u64 wanted) {
  constexpr size_t most_listed = 12;
  std::vector<std::string> ids;
  for (const DumpThread& thread : dump.threads) {
    if (ids.size() <= most_listed) ids.push_back(ids.size() < most_listed ? std::to_string(thread.id) : "...");
  }
  fail(ReasonCode::no_such_part, "{}: has no thread {}; it has {}", dump.path, wanted, join(ids, ", "));
}

}  // namespace

bool ThreadStack::is_complete() const {
  for (size_t index = 0; index < sites.size(); ++index) {
    const unwind::WalkedFrame& frame = walk.frames[index];
    if (frame.is_guess || sites[index]->result.match == Match::doubtful ||
        (!frame.is_signal_frame && sites[index]->result.frames.empty()))
      return false;
  }
  return !walk.stopped;
}

Stacks::Stacks(DumpImages& images, const StackOptions& options) {
  walk_threads(images, options);
  for (ThreadStack& stack : threads_) {
    for (const unwind::WalkedFrame& frame : stack.walk.frames) {
      const bool is_return_address = !frame.is_interrupted && !frame.is_signal_frame;
      FrameSite& site = sites_[{frame.address, is_return_address}];
      site.image = images.at(frame.address - (is_return_address ? 1 : 0));
      stack.sites.push_back(&site);
    }
  }
  read_debug_info(images);
  for (auto& [key, site] : sites_) {
    site.result = site.image != nullptr ? images.name(*site.image, key.first, key.second, options.lookup)
                                        : Result{.reason = {ReasonCode::outside_image, "the address is in no image"}};
  }
}

void Stacks::walk_threads(DumpImages& images, const StackOptions& options) {
  const Dump& dump = images.dump();
  DumpTarget target(images);
  if (dump.threads.empty()) fail("{}: {}", dump.path, dump.problems.empty() ? "it has no threads" : dump.problems[0]);
  size_t frames = 0;
  for (const DumpThread& thread : dump.threads) {
    if (options.thread && *options.thread != thread.id) continue;
    const unwind::WalkOptions settings{
        options.scan, frames < limits::dump_frames ? limits::thread_frames : limits::late_thread_frames};
    threads_.push_back({thread, thread.damage.empty()
                                    ? unwind::walk_stack(target, thread.registers, settings)
                                    : unwind::Walk{.stopped = {ReasonCode::bad_input, thread.damage}}});
    Reason& stopped = threads_.back().walk.stopped;
    if (thread.is_writer && !thread.is_crashed && stopped.code == ReasonCode::bad_stack)
      stopped.text = "this thread wrote the dump, so its stack changed after its registers were saved";
    frames += threads_.back().walk.frames.size();
  }
  if (threads_.empty()) fail_with_thread_ids(dump, options.thread.value_or(0));
}

/// Unpacking debug info is most of the time taken, and each image's is its own. A module keeps what it has read, so
/// asking the modules side by side leaves little for the process, which works on one thread.
void Stacks::read_debug_info(DumpImages& images) const {
  std::map<const Module*, std::vector<ImageAddress>> addresses;
  for (const auto& [key, site] : sites_) {
    const Module* module = site.image != nullptr ? images.find(*site.image).module() : nullptr;
    if (module == nullptr) continue;
    addresses[module].push_back({key.first - (key.second ? 1 : 0) - site.image->slide_of(module->binary())});
  }
  const std::vector<std::pair<const Module*, std::vector<ImageAddress>>> jobs(addresses.begin(), addresses.end());
  parallel_for(jobs.size(), available_threads(), [&](size_t index, unsigned /*worker*/) {
    Answer answer;
    for (const ImageAddress address : jobs[index].second)
      jobs[index].first->find_code({.address = address, .folding = true}, answer);
  });
}

}  // namespace inspect
