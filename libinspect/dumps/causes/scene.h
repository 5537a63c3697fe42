// The search for why a process ended reads a few records of its runtimes. Each is taken only where a frame shows that
// the runtime was ending the process, and only if it has the shape that the runtime gives it.
#pragma once

#include <functional>

#include "dumps/dump_images.h"
#include "support/name_set.h"
#include "unwind/walk.h"

namespace inspect {

/// A dump together with the files of its images.
class CrashScene {
 public:
  CrashScene(DumpImages& images, unwind::Target& target) : dump_(images.dump()), images_(images), target_(target) {}

  const Dump& dump() const { return dump_; }
  const unwind::Processor& processor() const { return target_.processor(); }
  unwind::Target& target() const { return target_; }
  u64 word_size() const { return dump_.memory.word_size(); }

  /// From the dump, or else from an image's file: dumps leave out what is constant.
  Bytes bytes_from(u64 address) const;
  std::optional<u64> find(u64 address, unsigned size) const;
  /// 0 if neither has it.
  u64 word_at(u64 address) const { return find(address, dump_.memory.word_size()).value_or(0); }
  /// Up to its NUL, and no longer than a message may be.
  std::string_view text_at(u64 address) const;
  /// Nothing unless all of it is there. A long text is cut short.
  std::optional<std::string_view> text_at(u64 address, u64 size) const;

  /// The linker's name for the outermost function at the address, or nothing.
  std::string_view function_at(u64 address) { return target_.function_at(address).name; }
  std::string_view function_of(const unwind::WalkedFrame& frame);

  /// The innermost of the frames near the top of a stack whose function is one of `names`.
  std::optional<size_t> find_frame(const unwind::Walk& walk, NameSet names);
  std::optional<size_t> find_frame(const unwind::Walk& walk, const std::function<bool(std::string_view)>& is_wanted,
                                   size_t deepest = 48);

  /// Whether a thread at the address has just made a system call, or is about to repeat it.
  bool is_at_system_call(u64 address) const;

  /// Where an image has the variable with this symbol.
  std::optional<u64> variable_called(const DumpImage& image, std::string_view name) const;
  /// The variable that holds the address, as "name" or "name+0x28". Empty if none does.
  std::string variable_at(u64 address) const;

 private:
  const Dump& dump_;
  DumpImages& images_;
  unwind::Target& target_;
};

/// The part of the stack that a frame owns, as far as it may be searched. Empty if its ends are not known.
AddressRange stack_of_frame(const CrashScene& scene, const unwind::Walk& walk, size_t index);

}  // namespace inspect
