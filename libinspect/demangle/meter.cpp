#include "demangle/meter.h"

#include <algorithm>
#include <csetjmp>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <vector>

#include "support/input_limits.h"
#include "support/parallel.h"

namespace inspect {
namespace {

/// A host's thread may have little stack, so a name that needs more than this gets a thread of its own.
constexpr size_t stack_in_place = 96 << 10;
/// The stack is looked at only with each charge, and the length of a name bounds what it can grow by between two.
constexpr size_t longest_in_place = 512;

constexpr size_t cost_of_call = 32;

void release_malloced(void* start) { std::free(start); }
void release_object(void* start) { ::operator delete(start); }
void release_array(void* start) { ::operator delete[](start); }

class Meter {
 public:
  using Release = void (*)(void*);

  explicit Meter(size_t stack_allowed) : stack_allowed_(stack_allowed) {}

  /// The call that this thread is in.
  static Meter*& current() {
    thread_local Meter* meter = nullptr;
    return meter;
  }

  std::optional<std::string> run(CDemangler demangler, const std::string& name) {
    stack_base_ = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
    current() = this;
    const std::unique_ptr<char, Release> text(call(demangler, name.c_str()), release_malloced);
    current() = nullptr;
    if (is_spent_ || (text != nullptr && std::strlen(text.get()) > limits::demangled_name_length)) return std::nullopt;
    return text != nullptr ? text.get() : "";
  }

  bool needs_more_stack() const { return needs_more_stack_; }

  bool charge(size_t work) {
    const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
    needs_more_stack_ |= stack_base_ - here > stack_allowed_;
    is_spent_ |= needs_more_stack_ || work > work_left_;
    if (!is_spent_) work_left_ -= work;
    return !is_spent_;
  }

  void charge_block(size_t size) {
    // A buffer doubles as it grows, and may hold a part twice.
    constexpr size_t largest_block = 4 * limits::demangled_name_length;
    if (size > largest_block || !charge(cost_of_call + size)) stop();
  }

  /// The demangler may have written over all that it holds since its last copy, and allocated nothing.
  void charge_copy() {
    constexpr size_t bytes_for_one_unit = 8;
    if (!charge(cost_of_call + held_bytes_ / bytes_for_one_unit)) stop();
  }

  /// The frames that this leaves are C's, or C++ that was built without exceptions. They own nothing but blocks_.
  [[noreturn]] void stop() { std::longjmp(exit_, 1); }

  void* hold(void* start, size_t size, Release release) {
    if (start == nullptr) stop();
    blocks_.push_back({start, size, release});
    held_bytes_ += size;
    return start;
  }

  void forget(const void* start) {
    const auto found = std::ranges::find(blocks_.rbegin(), blocks_.rend(), start, &Block::start);
    if (found == blocks_.rend()) return;
    held_bytes_ -= found->size;
    blocks_.erase(std::prev(found.base()));
  }

 private:
  struct Block {
    void* start;
    size_t size;
    Release release;
  };

  char* call(CDemangler demangler, const char* name) {
    try {
      if (setjmp(exit_) == 0) return demangler(name);
      is_spent_ = true;
    } catch (const std::exception&) {
      // LLVM lets string_view::substr() throw on some malformed names. Memory may run out too.
      is_spent_ = true;
    }
    for (const Block& block : blocks_) block.release(block.start);
    return nullptr;
  }

  size_t stack_allowed_;
  std::uintptr_t stack_base_ = 0;
  size_t work_left_ = limits::demangling_work;
  bool is_spent_ = false;
  bool needs_more_stack_ = false;
  std::vector<Block> blocks_;
  size_t held_bytes_ = 0;
  std::jmp_buf exit_{};
};

Meter& charged_meter(size_t new_bytes) {
  Meter& meter = *Meter::current();
  meter.charge_block(new_bytes);
  return meter;
}

void release_held(void* start, Meter::Release release) {
  Meter::current()->forget(start);
  release(start);
}

}  // namespace

std::string call_demangler(CDemangler demangler, const std::string& name) {
  const std::unique_ptr<char, Meter::Release> text(demangler(name.c_str()), release_malloced);
  return text != nullptr ? text.get() : "";
}

std::optional<std::string> call_metered(CDemangler demangler, const std::string& name) {
  std::optional<std::string> text;
  if (name.size() <= longest_in_place) {
    Meter meter(stack_in_place);
    text = meter.run(demangler, name);
    if (!meter.needs_more_stack()) return text;
  }
  run_on_large_stack([&] { text = Meter(large_stack_size / 4).run(demangler, name); });
  return text;
}

bool charge_meter(size_t work) { return Meter::current()->charge(work); }

// What metered.cmake makes the demanglers call in place of the C and C++ libraries.
extern "C" {

void* inspect_metered_malloc(size_t size) {
  Meter& meter = charged_meter(size);
  return meter.hold(std::malloc(size), size, release_malloced);
}

void* inspect_metered_realloc(void* start, size_t size) {
  Meter& meter = charged_meter(size);
  meter.forget(start);
  void* moved = std::realloc(start, std::max<size_t>(size, 1));
  if (moved == nullptr) std::free(start);
  return meter.hold(moved, size, release_malloced);
}

void* inspect_metered_new(size_t size) {
  Meter& meter = charged_meter(size);
  return meter.hold(::operator new(size, std::nothrow), size, release_object);
}

void* inspect_metered_new_array(size_t size) {
  Meter& meter = charged_meter(size);
  return meter.hold(::operator new[](size, std::nothrow), size, release_array);
}

void inspect_metered_free(void* start) { release_held(start, release_malloced); }
void inspect_metered_delete(void* start) { release_held(start, release_object); }
void inspect_metered_delete_array(void* start) { release_held(start, release_array); }
void inspect_metered_sized_delete(void* start, size_t /*size*/) { release_held(start, release_object); }
void inspect_metered_sized_delete_array(void* start, size_t /*size*/) { release_held(start, release_array); }

void* inspect_metered_memcpy(void* to, const void* from, size_t size) {
  Meter::current()->charge_copy();
  return std::memcpy(to, from, size);
}

[[noreturn]] void inspect_metered_abort() { Meter::current()->stop(); }

}  // extern "C"

}  // namespace inspect
