// Rust and Go keep a panic's message on the stack of the functions that report it. Where in their frames changes with
// each compiler, so a frame is searched for the record, which is known by the type or the function that it points to.

#include "dumps/causes/causes.h"
#include "support/text.h"

namespace inspect {
namespace {

/// The first text that `read` finds at a word of the frame.
template <typename Read>
std::string_view search_frame(const CrashScene& scene, AddressRange frame, const Read& read) {
  for (u64 address = frame.begin; address < frame.end; address += scene.word_size()) {
    if (const std::optional<std::string_view> text = read(address); text && !text->empty()) return trim(*text);
  }
  return {};
}

/// Both of Rust's manglings spell each part of a path as it is.
auto has_part(std::string_view part) {
  return [part](std::string_view name) { return name.find(part) != std::string_view::npos; };
}

/// The hook is handed a `&dyn Any`, whose table gives the payload's size and alignment and then `type_id`. `panic!`
/// makes it a `&str` or a `String`.
std::optional<std::string_view> rust_payload_at(CrashScene& scene, u64 address, bool is_formatted) {
  const u64 word = scene.word_size();
  const u64 table = scene.word_at(address + word);
  if (scene.dump().image_at(table) == nullptr || scene.word_at(table + 2 * word) != word) return std::nullopt;
  const u64 size = scene.word_at(table + word);
  if (size != 2 * word && (size != 3 * word || !is_formatted)) return std::nullopt;
  const u64 method = scene.dump().arch.without_instruction_set_bit(scene.word_at(table + 3 * word));
  if (!has_part("type_id")(scene.function_at(method))) return std::nullopt;
  const u64 payload = scene.word_at(address);
  const u64 first = scene.word_at(payload);
  const u64 second = scene.word_at(payload + word);
  if (size == 2 * word)
    return is_formatted || scene.dump().image_at(first) != nullptr ? scene.text_at(first, second) : std::nullopt;
  // A `String` ends with its length. Compilers differ on the order of its pointer and its capacity, which is smaller.
  const u64 length = scene.word_at(payload + 2 * word);
  return length <= std::min(first, second) ? scene.text_at(std::max(first, second), length) : std::nullopt;
}

bool explain_rust_panic(CrashScene& scene, const unwind::Walk& walk, Crash& crash) {
  const std::optional<size_t> hook = scene.find_frame(walk, has_part("panic_with_hook"));
  if (!hook) return false;
  crash.kind = CrashKind::panic;
  const bool is_formatted = scene.find_frame(walk, has_part("panic_handler")).has_value();
  crash.message = search_frame(scene, stack_of_frame(scene, walk, *hook),
                               [&](u64 address) { return rust_payload_at(scene, address, is_formatted); });
  return true;
}

/// The text of an interface value whose type is a string.
std::optional<std::string_view> go_string_in_interface(const CrashScene& scene, u64 address) {
  constexpr u64 kind_mask = 31, string_kind = 24;
  const u64 word = scene.word_size();
  const u64 type = scene.word_at(address);
  if (scene.dump().image_at(type) == nullptr || scene.word_at(type) != 2 * word || scene.word_at(type + word) != word ||
      (scene.find(type + 2 * word + 7, 1).value_or(0) & kind_mask) != string_kind) {
    return std::nullopt;
  }
  const u64 value = scene.word_at(address + word);
  return scene.text_at(scene.word_at(value), scene.word_at(value + word));
}

/// `gopanic` hands `fatalpanic` its own `_panic`, whose first or second field is the value. By then the runtime has
/// replaced an error with its text.
bool explain_go_panic(CrashScene& scene, const unwind::Walk& walk, Crash& crash) {
  const std::optional<size_t> fatal = scene.find_frame(walk, name_set("runtime.fatalpanic"));
  if (!fatal) return false;
  crash.kind = CrashKind::panic;
  if (*fatal + 1 == walk.frames.size()) return true;
  const AddressRange caller = stack_of_frame(scene, walk, *fatal + 1);
  crash.message = search_frame(scene, stack_of_frame(scene, walk, *fatal), [&](u64 address) {
    const u64 record = scene.word_at(address);
    if (!caller.contains(record)) return std::optional<std::string_view>();
    const auto text = go_string_in_interface(scene, record);
    return text ? text : go_string_in_interface(scene, record + scene.word_size());
  });
  return true;
}

/// `throw` prints its text in a closure, whose record holds the function and then the string. Newer versions have
/// a pointer between them.
void explain_go_throw(CrashScene& scene, const unwind::Walk& walk, Crash& crash) {
  const std::optional<size_t> thrower = scene.find_frame(walk, name_set("runtime.throw", "runtime.fatal"));
  if (!thrower) return;
  crash.kind = CrashKind::fatal_error;
  const u64 word = scene.word_size();
  crash.message = search_frame(scene, stack_of_frame(scene, walk, *thrower), [&](u64 address) {
    constexpr u64 longest_text = 1 << 16;
    std::optional<std::string_view> text;
    if (!is_among(scene.function_at(scene.word_at(address)), {"runtime.throw.func1", "runtime.fatal.func1"}))
      return text;
    for (const u64 field : {address + word, address + 2 * word}) {
      const u64 length = scene.word_at(field + word);
      if (!text && length != 0 && length < longest_text) text = scene.text_at(scene.word_at(field), length);
    }
    return text;
  });
}

}  // namespace

void explain_panic(CrashScene& scene, const unwind::Walk& walk, Crash& crash) {
  if (!explain_rust_panic(scene, walk, crash) && !explain_go_panic(scene, walk, crash))
    explain_go_throw(scene, walk, crash);
}

}  // namespace inspect
