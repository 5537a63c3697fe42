#include "dumps/causes/causes.h"

#include "support/text.h"
#include "unwind/return_addresses.h"

namespace inspect {
namespace {

/// Whether the whole stack shows that only the program itself called abort(). `libc` is the program if that is static.
bool is_programs_own_abort(CrashScene& scene, const unwind::Walk& walk, const DumpImage& libc) {
  constexpr size_t deepest = 64;
  bool is_called = false;
  for (size_t index = 1; index < std::min(walk.frames.size(), deepest); ++index) {
    if (!is_among(scene.function_of(walk.frames[index - 1]), {"abort", "__GI_abort"})) continue;
    const unwind::WalkedFrame& caller = walk.frames[index];
    if (scene.dump().image_at(caller.address) == &libc &&
        (!libc.entry_address || scene.function_of(caller).starts_with("__")))
      return false;
    is_called = true;
  }
  return is_called && !walk.stopped;
}

/// glibc points `__abort_msg` at a record of its own size and the text. That stays if a handler jumps out of abort(),
/// as test frameworks do, so it may be from an earlier failure.
std::string_view glibc_abort_message(CrashScene& scene, const unwind::Walk& walk) {
  const Dump& dump = scene.dump();
  auto holder = std::ranges::find_if(dump.images, [](const DumpImage& image) {
    return is_among(image.name(), {starting("libc.so."), starting("libc-2")});
  });
  if (holder == dump.images.end())
    holder = std::ranges::find_if(dump.images, [](const DumpImage& image) { return image.entry_address.has_value(); });
  const std::optional<u64> variable =
      holder != dump.images.end() ? scene.variable_called(*holder, "__abort_msg") : std::nullopt;
  const u64 record = variable ? dump.memory.find_word(*variable).value_or(0) : 0;
  return record != 0 && !is_programs_own_abort(scene, walk, *holder) ? scene.text_at(record + 4) : std::string_view();
}

/// Android's libc gives the text a mapping of its own, which starts with two marks and a size.
std::string_view android_abort_message(const CrashScene& scene) {
  constexpr u64 first_mark = 0xb18e40886ac388f0, second_mark = 0xc6dfba755a1de0b5, largest_mapping = 64 << 10;
  const Dump& dump = scene.dump();
  if (std::ranges::none_of(dump.images, [](const DumpImage& image) { return image.name() == "libc.so"; })) return {};
  for (const auto& region : dump.memory.regions()) {
    const u64 start = region.range.begin;
    if (region.range.end - start > largest_mapping || dump.image_at(start) != nullptr) continue;
    if (dump.memory.find(start, 8) == first_mark && dump.memory.find(start + 8, 8) == second_mark)
      return scene.text_at(start + 16 + scene.word_size());
  }
  return {};
}

/// A debugger takes its own breakpoint out again before it writes a dump, so a trap that is still there is the
/// program's.
bool is_at_breakpoint_of_debugger(const CrashScene& scene, const Crash& crash, const unwind::Walk& walk) {
  const Dump& dump = scene.dump();
  if (!dump.is_from_debugger || crash.cause != "SIGTRAP" || !is_among(crash.code, {"SI_KERNEL", "TRAP_BRKPT"}))
    return false;
  const u64 address = walk.frames[0].address;
  const auto is_at_breakpoint = scene.processor().is_at_breakpoint;
  const Bytes code = scene.bytes_from(address);
  return is_at_breakpoint != nullptr && !code.empty() &&
         !is_at_breakpoint(unwind::code_before(scene.target(), address), code);
}

}  // namespace

std::optional<Crash> explain_crash(CrashScene& scene, const DumpThread& thread, const unwind::Walk& walk,
                                   bool disassembles) {
  std::optional<Crash> crash = scene.dump().crash;
  if (!crash || walk.frames.empty() || crash->kind == CrashKind::sent) return crash;
  if (is_at_breakpoint_of_debugger(scene, *crash, walk)) return std::nullopt;
  // A damaged file costs only what it would have added.
  ignoring_damage([&] { explain_fault(scene, thread, walk, disassembles, *crash); });
  ignoring_damage([&] { explain_exception(scene, thread, walk, *crash); });
  if (crash->kind == CrashKind::unknown) ignoring_damage([&] { explain_panic(scene, walk, *crash); });
  if (crash->cause == "SIGABRT" && crash->message.empty() && scene.dump().image_format == Format::elf) {
    ignoring_damage([&] { crash->message = trim(glibc_abort_message(scene, walk)); });
    if (crash->message.empty()) crash->message = trim(android_abort_message(scene));
  }
  return crash;
}

}  // namespace inspect
