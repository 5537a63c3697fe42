// The threads of a core or a minidump, with their named frames and the cause of the crash. Session::stack() makes one.
// What is unknown is empty or 0. Text comes from the dump and its images, so escape it for a terminal.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "inspect/crash.h"
#include "inspect/process.h"

namespace inspect {

enum class DumpKind : std::uint8_t { core, minidump };

/// Android counts as Linux.
enum class System : std::uint8_t { linux_kernel, apple, windows };

/// What showed that a frame is there.
enum class FoundBy : std::uint8_t {
  /// The thread's registers.
  context,
  unwind_info,
  /// A caller that keeps no frame pointer may be missing before it.
  frame_pointer,
  /// A word on the stack that could be a return address.
  scan,
};

/// These give the spelling in JSON, such as "minidump", "linux" or "unwind-info".
INSPECT_API std::string_view name_of(DumpKind kind);
INSPECT_API std::string_view name_of(System system);
INSPECT_API std::string_view name_of(FoundBy method);

struct StackOptions {
  ProcessOptions process;
  LookupOptions lookup{.folded = true};
  /// Only the thread with this ID.
  std::optional<std::uint64_t> thread;
  /// Only the crashed thread, if there is one.
  bool only_crashed_thread = false;
  /// Where unwinding stops, guesses further frames from the stack's contents.
  bool scan = false;
  /// Decodes the instruction that faulted, which loads Capstone. On Linux the kind of access comes from that too.
  bool disassembles = true;
  /// For reading the images' debug info. With 0, takes a thread for each processor.
  unsigned threads = 0;
};

/// One call on a stack, with the calls that were inlined into it.
struct StackFrame {
  /// The return address, or the next instruction of a frame that was interrupted.
  std::uint64_t address = 0;
  /// An index in Stack::images.
  std::optional<std::size_t> image;
  /// What is at the address. It is never null, and the frames of a recursion share one.
  std::shared_ptr<const Result> result;
  FoundBy found_by = FoundBy::context;
  /// It, or a frame inside it, was found by scanning.
  bool is_guess = false;
  /// It is the stub that signal handlers return to, and needs no name.
  bool is_signal = false;
  /// It left the stack by a tail call, and only debug info shows it.
  bool is_tail_call = false;
  /// Frames may be missing between it and the one before.
  bool follows_gap = false;

  bool operator==(const StackFrame&) const = default;
};

struct RegisterValue {
  std::string name;
  std::uint64_t value = 0;
};

struct INSPECT_API StackThread {
  std::uint64_t id = 0;
  /// Cores record none.
  std::string name;
  bool is_crashed = false;
  /// Its next instruction.
  std::optional<std::uint64_t> address;
  /// For the crashed thread, as they were at the fault.
  std::vector<RegisterValue> registers;
  /// Innermost first.
  std::vector<StackFrame> frames;
  /// Empty if the stack's end was reached.
  Reason stopped;
  /// Why frames may be missing, at the first place where they may.
  Reason gap;
  std::optional<MutexWait> waits_for;

  /// Whether it reaches the stack's end with no guess, gap or doubt, and each frame has a name.
  bool is_complete() const;
};

struct StackImage : ProcessImage {
  /// The last part of its path, or a few words for one that has no path.
  std::string name;
  /// The JSON text in which a distribution names its package.
  std::string package;
  /// Windows had unloaded it. It is listed because the fault or a frame lies where it was.
  bool is_unloaded = false;
  /// Its file is in the dump, as the vDSO's is, and has no lines.
  bool is_in_dump = false;
};

/// Copies share the text that results borrow, which lasts as long as any of them.
struct INSPECT_API Stack {
  std::string path;
  DumpKind kind = DumpKind::core;
  System system = System::linux_kernel;
  std::string arch;
  std::string process;
  std::optional<std::uint64_t> process_id;
  /// A core keeps only its first 80 bytes.
  std::string command_line;
  /// Nothing if the process had not crashed.
  std::optional<Crash> crash;
  /// Apple's crash annotations. A Mach-O core may have these and no record of a crash.
  std::vector<std::string> annotations;
  /// The IDs of the threads in each cycle. Each waits for a mutex that the next holds, and the last for the first's.
  std::vector<std::vector<std::uint64_t>> deadlocks;
  /// The crashed one first.
  std::vector<StackThread> threads;
  /// By address, with any unloaded ones last.
  std::vector<StackImage> images;
  /// Set for a processor whose stacks cannot be unwound. The threads then have no frames.
  Reason why_not_unwound;
  /// Damage to the dump.
  std::vector<std::string> problems;
  /// What else the user should hear, such as damage to a file that was passed over.
  std::vector<std::string> warnings;
  /// Those of ProcessOptions::binaries that are none of the dump's images, and so most likely of another build.
  std::vector<std::string> unused_binaries;
  std::shared_ptr<const void> storage;

  /// The crashed thread decides, or with none, every thread.
  bool is_complete() const;
};

}  // namespace inspect
