#include "dumps/stacks.h"

#include <set>

#include "dumps/causes/causes.h"
#include "dumps/causes/mutexes.h"
#include "dumps/dump_target.h"
#include "dumps/loaded_elf.h"
#include "dumps/packed_core.h"
#include "object/breakpad_binary.h"
#include "support/parallel.h"
#include "support/path.h"
#include "support/text.h"
#include "unwind/processor.h"
#include "unwind/tail_calls.h"

namespace inspect {
namespace {

StackImage outline_of(const DumpImage& image) {
  const ImageDescription& logged = image.logged;
  StackImage outline;
  outline.loaded = {logged.path,       logged.identity.text(),
                    image.range.begin, image.range.end - image.range.begin,
                    logged.pdb_name,   logged.timestamp.value_or(0)};
  outline.name = image.name();
  outline.package = image.package;
  return outline;
}

/// Adds it to the stack's images if it is not there yet.
size_t index_of_unloaded(const DumpImage& image, Stack& stack) {
  for (size_t index = stack.images.size(); index-- > 0;) {
    if (!stack.images[index].is_unloaded) break;
    if (stack.images[index].loaded.start == image.range.begin) return index;
  }
  stack.images.push_back(outline_of(image));
  stack.images.back().is_unloaded = true;
  return stack.images.size() - 1;
}

[[noreturn]] void fail_with_thread_ids(const Dump& dump, u64 wanted) {
  constexpr size_t most_listed = 12;
  std::vector<std::string> ids;
  for (const DumpThread& thread : dump.threads) {
    if (ids.size() <= most_listed) ids.push_back(ids.size() < most_listed ? std::to_string(thread.id) : "...");
  }
  fail(ReasonCode::no_such_part, "{}: has no thread {}; it has {}", dump.path, wanted, join(ids, ", "));
}

/// What a stack's results borrow from.
struct StackStorage {
  StackStorage(Dump opened, std::shared_ptr<SessionState> session, const ProcessOptions& options)
      : dump(std::move(opened)), images(dump, std::move(session), options) {}

  Dump dump;
  DumpImages images;
};

class StackBuilder {
 public:
  StackBuilder(DumpImages& images, const StackOptions& options, Stack& stack)
      : images_(images), dump_(images.dump()), options_(options), stack_(stack), target_(images) {}

  void build() {
    const bool has_crashed = dump_.threads[0].is_crashed;
    for (size_t index = 0; index < dump_.threads.size(); ++index) {
      const bool is_wanted = options_.thread ? *options_.thread == dump_.threads[index].id
                                             : index == 0 || !has_crashed || !options_.only_crashed_thread;
      // The cause is in the crashed thread's stack, whichever thread is shown.
      if (is_wanted || (index == 0 && has_crashed)) walked_.push_back({index, walk(dump_.threads[index]), is_wanted});
    }
    if (std::ranges::none_of(walked_, &WalkedThread::is_wanted))
      fail_with_thread_ids(dump_, options_.thread.value_or(0));
    read_debug_info();
    explain();
    unwind::TailCallFinder tail_calls(target_);
    std::vector<StackThread> wanted;
    for (WalkedThread& thread : walked_) {
      if (!thread.is_wanted) continue;
      tail_calls.add_frames(thread.walk);
      add_frames(thread.walk, wanted.emplace_back(std::move(stack_.threads[thread.index])));
    }
    stack_.threads = std::move(wanted);
  }

 private:
  struct WalkedThread {
    size_t index = 0;
    unwind::Walk walk;
    bool is_wanted = false;
  };

  /// What is at an address. All the frames that have the address share it.
  struct FrameSite {
    std::optional<size_t> image;
    std::shared_ptr<const Result> result;
  };

  static bool is_return_address(const unwind::WalkedFrame& frame) {
    return !frame.is_interrupted && !frame.is_signal_frame;
  }

  unwind::Walk walk(const DumpThread& thread) {
    if (!thread.damage.empty()) return {.stopped = {ReasonCode::bad_input, thread.damage}};
    const size_t most_frames = frames_ < limits::dump_frames ? limits::thread_frames : limits::late_thread_frames;
    unwind::Walk walk = unwind::walk_stack(target_, thread.registers, {options_.scan, most_frames});
    if (thread.is_writer && !thread.is_crashed && walk.stopped.code == ReasonCode::bad_stack)
      walk.stopped.text = "this thread wrote the dump, so its stack changed after its registers were saved";
    frames_ += walk.frames.size();
    return walk;
  }

  FrameSite name_site(u64 address, bool follows_call) {
    const u64 inside = address - (follows_call ? 1 : 0);
    if (const DumpImage* image = images_.at(inside))
      return {images_.index_of(*image),
              std::make_shared<Result>(images_.name(*image, address, follows_call, options_.lookup))};
    const DumpImage* unloaded = dump_.unloaded_image_at(inside);
    const char* reason = unloaded != nullptr ? "the image had been unloaded" : "the address is in no image";
    return {unloaded != nullptr ? std::optional(index_of_unloaded(*unloaded, stack_)) : std::nullopt,
            std::make_shared<Result>(Result{.reason = {ReasonCode::outside_image, reason}})};
  }

  void add_frames(const unwind::Walk& walk, StackThread& thread) {
    thread.stopped = walk.stopped;
    thread.gap = walk.gap;
    thread.frames.reserve(walk.frames.size());
    for (const unwind::WalkedFrame& frame : walk.frames) {
      FrameSite& site = sites_[{frame.address, is_return_address(frame)}];
      if (site.result == nullptr) site = name_site(frame.address, is_return_address(frame));
      thread.frames.push_back({frame.address, site.image, site.result, frame.found_by, frame.is_guess,
                               frame.is_signal_frame, frame.is_tail_call, frame.follows_gap});
    }
  }

  /// Unpacking debug info is most of the time taken, and each image's is its own. A module keeps what it has read, so
  /// asking the modules side by side leaves little for the process, which works on one thread.
  void read_debug_info() {
    const unsigned threads = options_.threads != 0 ? options_.threads : available_threads();
    if (threads == 1) return;
    std::set<u64> addresses;
    for (const WalkedThread& thread : walked_) {
      for (const unwind::WalkedFrame& frame : thread.walk.frames)
        addresses.insert(frame.address - (is_return_address(frame) ? 1 : 0));
    }
    std::map<const Module*, std::vector<ImageAddress>> by_module;
    for (const u64 address : addresses) {
      const DumpImage* image = images_.at(address);
      if (const Module* module = image != nullptr ? images_.find(*image).module() : nullptr)
        by_module[module].push_back({address - image->slide_of(module->binary())});
    }
    const std::vector<std::pair<const Module*, std::vector<ImageAddress>>> jobs(by_module.begin(), by_module.end());
    parallel_for(jobs.size(), threads, [&](size_t index, unsigned /*worker*/) {
      Answer answer;
      for (const ImageAddress address : jobs[index].second)
        jobs[index].first->find_code({.address = address, .folding = options_.lookup.folded}, answer);
    });
  }

  void explain() {
    CrashScene scene(images_, target_);
    if (dump_.threads[0].is_crashed) {
      stack_.crash = explain_crash(scene, dump_.threads[0], walked_[0].walk, options_.disassembles);
      stack_.threads[0].is_crashed = stack_.crash.has_value();
    }
    std::map<u64, u64> holders;
    for (const WalkedThread& thread : walked_) {
      if (!thread.is_wanted) continue;
      std::optional<MutexWait>& wait = stack_.threads[thread.index].waits_for;
      ignoring_damage([&] { wait = find_mutex_wait(scene, dump_.threads[thread.index], thread.walk); });
      if (wait && wait->holder) holders[dump_.threads[thread.index].id] = *wait->holder;
    }
    stack_.deadlocks = find_deadlocks(holders);
  }

  DumpImages& images_;
  const Dump& dump_;
  const StackOptions& options_;
  Stack& stack_;
  DumpTarget target_;
  std::vector<WalkedThread> walked_;
  /// By address, and whether that is a return address.
  std::map<std::pair<u64, bool>, FrameSite> sites_;
  size_t frames_ = 0;
};

void add_search_results(const DumpImages& images, Stack& stack) {
  for (const DumpImage& image : images.dump().images) {
    const ImageRecord& record = images.record_of(image);
    StackImage& shown = stack.images[images.index_of(image)];
    static_cast<ProcessImage&>(shown) = record.summary(shown.loaded);
    // A minidump has no notes, and newer linkers put this one in a page that cores leave out.
    const elf::File* file = record.module() != nullptr ? record.module()->binary().elf() : nullptr;
    if (shown.package.empty() && file != nullptr && shown.match == Match::proven)
      ignoring_damage([&] { shown.package = package_note_of(*file); });
    shown.is_in_dump = record.description.file != nullptr;
  }
}

/// A file that was named and fits nothing is most likely from another build.
void list_unused_files(const DumpImages& images, Stack& stack) {
  std::map<std::string, bool> is_used;
  for (const BinaryPtr& file : images.process().places().named) {
    is_used[file->path()] |= std::ranges::any_of(images.dump().images, [&](const DumpImage& image) {
      const ImageRecord& record = images.record_of(image);
      const Binary* found = record.module() != nullptr ? &record.module()->binary() : nullptr;
      if (found == file.get()) return true;
      const Identity& identity = image.logged.identity || found == nullptr ? image.logged.identity : found->identity();
      if (identity) return is_same_build(file->identity(), identity);
      return record.status() == ImageStatus::unused && base_name(file->path()) == image.name();
    });
  }
  for (const auto& [path, used] : is_used) {
    if (!used) stack.unused_binaries.push_back(path);
  }
}

}  // namespace

Stack outline_of(const Dump& dump) {
  Stack stack{.path = dump.path,
              .kind = dump.kind,
              .system = dump.image_format == Format::pe      ? System::windows
                        : dump.image_format == Format::macho ? System::apple
                                                             : System::linux_kernel,
              .arch = dump.arch.name(),
              .process = dump.process,
              .process_id = dump.process_id,
              .command_line = dump.command_line,
              .crash = dump.crash,
              .annotations = dump.annotations,
              .problems = dump.problems};
  const unwind::Processor* processor = unwind::Processor::of(dump.arch);
  for (const DumpThread& thread : dump.threads) {
    StackThread& outline =
        stack.threads.emplace_back(StackThread{.id = thread.id, .name = thread.name, .is_crashed = thread.is_crashed});
    if (processor == nullptr) continue;
    if (const auto address = thread.registers.find(processor->program_counter))
      outline.address = processor->instruction_address(*address);
    for (const auto& [name, value] : processor->list(thread.registers))
      outline.registers.push_back({std::string(name), value});
  }
  for (const DumpImage& image : dump.images) stack.images.push_back(outline_of(image));
  if (const DumpImage* image = dump.crash ? dump.unloaded_image_at(dump.crash->address.value_or(0)) : nullptr) {
    index_of_unloaded(*image, stack);
    if (stack.crash && stack.crash->kind == CrashKind::unknown) stack.crash->kind = CrashKind::unloaded_image;
  }
  return stack;
}

Stack read_stack(Dump dump, std::shared_ptr<SessionState> session, const StackOptions& options) {
  const auto storage = std::make_shared<StackStorage>(std::move(dump), std::move(session), options.process);
  DumpImages& images = storage->images;
  Stack stack = outline_of(storage->dump);
  stack.storage = storage;
  if (unwind::Processor::of(storage->dump.arch) == nullptr) {
    stack.why_not_unwound = make_reason(
        ReasonCode::unsupported, "{}: the stacks of its processor, {}, cannot be unwound", stack.path, stack.arch);
    return stack;
  }
  if (stack.threads.empty())
    fail("{}: {}", stack.path, stack.problems.empty() ? "it has no threads" : stack.problems[0]);
  StackBuilder(images, options, stack).build();
  // Zeros have stood in for the lost memory, and would end each stack early with no sign of it.
  if (storage->dump.file->has_lost_pages())
    fail(ReasonCode::file_changed, "{} was overwritten while it was open", stack.path);
  if (storage->dump.packed != nullptr && storage->dump.packed->has_reached_ceiling())
    stack.problems.emplace_back("more of it was needed than may be unpacked in memory; unpack it to a file first");
  add_search_results(images, stack);
  list_unused_files(images, stack);
  stack.warnings = images.process().take_warnings();
  return stack;
}

}  // namespace inspect
