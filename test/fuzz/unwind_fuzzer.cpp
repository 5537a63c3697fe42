// The unwind info of any binary, PDB or Breakpad file, run from many of its addresses on a stack that leads back there,
// with the walker and its search for tail calls, and listed as Breakpad's records.
#include "dumps/dump_target.h"
#include "fuzz_input.h"
#include "unwind/stack_records.h"
#include "unwind/tail_calls.h"

using namespace inspect;

namespace {

constexpr u64 stack_address = 0x7000000;

/// The samples keep their code near the start of a section.
u64 code_start(const Binary& binary) {
  const auto code = std::ranges::find_if(binary.sections(), &Section::is_code);
  return code != binary.sections().end() ? code->address : 0x1000;
}

void unwind_with(const BinaryPtr& binary, const unwind::Processor& processor) {
  const u64 code = code_start(*binary);
  std::vector<u64> words(1024);
  for (size_t index = 0; index < words.size(); ++index)
    words[index] = index % 2 == 0 ? stack_address + 8 * index : code + index;
  const Bytes stack(reinterpret_cast<const u8*>(words.data()), 8 * words.size());

  Dump dump{.path = "/nonexistent/dump", .arch = binary->arch(), .image_format = binary->image_format()};
  dump.images.push_back({.logged = {.identity = binary->identity()}, .range = {binary->image_base(), code + 0x10000}});
  dump.image_parts = RangeIndex<size_t>({{dump.images[0].range, 0}});
  dump.memory = unwind::Memory({{{stack_address, stack_address + stack.size()}, {stack}}}, ByteOrder::little,
                               processor.word_size);
  DumpImages images(dump, std::make_shared<SessionState>(SessionOptions{.watches_files = false}), {});
  images.process().places().named = {binary};
  ImageUnwinder unwinder(processor, images, dump.images[0]);
  unwind::Registers registers;
  for (unsigned number = 0; number < unwind::Registers::count; ++number) registers.set(number, stack_address + 64);
  for (u64 offset = 0; offset < 0x400; offset += 1 + offset / 32) {
    registers.set(processor.program_counter, code + offset);
    ignoring_damage(
        [&] { unwinder.step({processor, dump.memory, registers, offset % 3 != 0, 0, [](u64) { return true; }}); });
  }
  DumpTarget target(images);
  unwind::TailCallFinder tail_calls(target);
  for (u64 offset = 0; offset < 0x100; offset += 13) {
    registers.set(processor.program_counter, code + offset);
    unwind::Walk walk = unwind::walk_stack(target, registers, {.scan = offset % 2 == 0, .most_frames = 16});
    tail_calls.add_frames(walk);
    target.calls_of(code + offset);
  }
  if (const Module* module = images.find(dump.images[0]).module())
    unwind::write_stack_records(*module, [](std::string_view /*lines*/) {});
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  for (const BinaryPtr& binary : fuzz::open_input({data, size})) {
    if (const unwind::Processor* processor = unwind::Processor::of(binary->arch()))
      ignoring_damage([&] { unwind_with(binary, *processor); });
  }
  return 0;
}
