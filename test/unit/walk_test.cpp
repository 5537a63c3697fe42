// The stack walker, on programs and stacks that are made up here. The calls that a stack was built from are its frames.
#include "unwind/walk.h"

#include <doctest/doctest.h>

#include <map>
#include <random>

#include "support/error.h"
#include "unwind/tail_calls.h"

using namespace inspect;
using namespace inspect::unwind;

namespace {

constexpr u64 code_start = 0x10000, function_size = 0x40, call_end = 0x20, stack_start = 0x700000, stack_size = 0x8000;

/// Bytes of a call through a register, as each processor's assembler gives them.
const std::map<std::string, std::vector<u8>> indirect_calls{{"i386", {0xff, 0xd0}},
                                                            {"x86_64", {0xff, 0xd0}},
                                                            {"arm", {0x33, 0xff, 0x2f, 0xe1}},
                                                            {"arm64", {0, 0x01, 0x3f, 0xd6}},
                                                            {"riscv32", {0x82, 0x97}},
                                                            {"riscv64", {0x82, 0x97}},
                                                            {"ppc64le", {0x21, 0x04, 0x80, 0x4e}},
                                                            {"s390x", {0x0d, 0xe1}}};

u64 start_of(size_t function) { return code_start + function * function_size; }
u64 return_into(size_t function) { return start_of(function) + call_end; }

/// One image, whose functions each make one call. Function 0 is the outermost.
class FakeProcess final : public Target {
 public:
  explicit FakeProcess(const std::string& arch, size_t functions = 16)
      : rules(functions),
        described(functions),
        processor_(*Processor::of(Arch(arch))),
        code_(functions * function_size) {
    const std::vector<u8>& call = indirect_calls.at(arch);
    for (size_t function = 0; function < functions; ++function) write_code(return_into(function) - call.size(), call);
    rules[0].emplace().transfer = Transfer::end;
  }

  void write_code(u64 address, const std::vector<u8>& bytes) { std::ranges::copy(bytes, &code_[address - code_start]); }

  void store(u64 address, u64 word) {
    for (unsigned index = 0; index < processor_.word_size; ++index) {
      const unsigned byte = processor_.order == ByteOrder::little ? index : processor_.word_size - 1 - index;
      stack_.at(address - stack_start + index) = static_cast<u8>(word >> (8 * byte));
    }
  }

  /// The function keeps its return address in the top word of a frame of `size` bytes.
  void give_frame(size_t function, u64 size) {
    FrameRule& rule = rules[function].emplace();
    rule.cfa = Location::value(processor_.stack_pointer, size + processor_.cfa_bias);
    rule.return_address = Location::saved(processor_.stack_pointer, size - processor_.word_size);
  }

  Registers at(u64 pc, u64 sp = stack_start) const {
    Registers registers;
    registers.set(processor_.program_counter, pc);
    registers.set(processor_.stack_pointer, sp);
    return registers;
  }

  Walk walk(const Registers& context, WalkOptions options = {}, u64 kept = stack_size) {
    memory_ = Memory({{{stack_start, stack_start + kept}, {Bytes(stack_).first(kept)}}}, processor_.order,
                     processor_.word_size);
    return walk_stack(*this, context, options);
  }

  std::vector<std::optional<FrameRule>> rules;
  std::vector<std::optional<FunctionCalls>> described;

  const Processor& processor() const override { return processor_; }
  const Memory& memory() const override { return memory_; }
  bool has_linux_signals() const override { return true; }
  Place place_of(u64 address) override { return index_of(address) ? Place::image_code : Place::not_code; }
  bool is_in_one_image(u64 address, u64 other) override { return place_of(address) == place_of(other); }
  std::optional<Step> step_by_unwind_info(const Callee& callee) override {
    const auto index = index_of(callee.lookup_address());
    return index && rules[*index] ? std::optional(step_by_rule(*rules[*index], callee)) : std::nullopt;
  }
  bool omits_leaves(u64 /*address*/) override { return false; }
  Bytes code_from(u64 address) override {
    return index_of(address) ? Bytes(code_).subspan(address - code_start) : Bytes();
  }
  Function function_at(u64 address) override {
    return index_of(address) ? Function{"f", start_of(*index_of(address))} : Function();
  }
  std::optional<FunctionCalls> calls_of(u64 address) override { return described[*index_of(address)]; }
  bool has_name(u64 /*start*/, std::string_view /*name*/) override { return false; }
  std::optional<u64> function_named(std::string_view /*name*/, u64 /*address*/) override { return std::nullopt; }
  bool dispatches_exception(u64 /*address*/) override { return false; }
  bool starts_thread(u64 /*address*/, bool /*returns_to_zero*/) override { return false; }
  Reason why_no_unwind_info(u64 /*address*/) override { return {ReasonCode::no_unwind_info, "none"}; }
  std::string file_with_code(u64 /*address*/) override { return "the program"; }

 private:
  std::optional<size_t> index_of(u64 address) const {
    return address - code_start < code_.size() ? std::optional((address - code_start) / function_size) : std::nullopt;
  }

  const Processor& processor_;
  std::vector<u8> code_;
  std::vector<u8> stack_ = std::vector<u8>(stack_size);
  Memory memory_;
};

std::vector<u64> addresses_of(const Walk& walk) {
  std::vector<u64> addresses;
  addresses.reserve(walk.frames.size());
  for (const WalkedFrame& frame : walk.frames) addresses.push_back(frame.address);
  return addresses;
}

/// Fills the stack with stale return addresses, and then with the frames of some calls. Returns their addresses.
std::vector<u64> build_random_stack(FakeProcess& process, std::mt19937_64& random) {
  const u64 word = process.processor().word_size;
  for (u64 address = stack_start; address < stack_start + stack_size; address += word)
    process.store(address, return_into(random() % 16));
  std::vector<u64> sizes(16);
  for (size_t function = 1; function < sizes.size(); ++function)
    process.give_frame(function, sizes[function] = 16 * (1 + random() % 20));
  size_t function = 1 + random() % 15;
  std::vector<u64> expected{start_of(function) + 8};
  for (u64 sp = stack_start, left = random() % 60; function != 0; --left) {
    sp += sizes[function];
    function = left == 0 ? 0 : 1 + random() % 15;
    process.store(sp - word, expected.emplace_back(return_into(function)));
  }
  return expected;
}

}  // namespace

TEST_CASE("the walk gives the calls that a stack was built from, on every processor") {
  std::mt19937_64 random(1);
  for (const auto& [arch, call] : indirect_calls) {
    INFO(arch);
    for (int round = 0; round < 20; ++round) {
      FakeProcess process(arch);
      const std::vector<u64> expected = build_random_stack(process, random);
      const Walk walk = process.walk(process.at(expected[0]));
      CHECK(addresses_of(walk) == expected);
      CHECK((!walk.stopped && !walk.gap));
    }
  }
}

TEST_CASE("a stack that is cut off or overwritten gives its first frames, and says that it stopped") {
  std::mt19937_64 random(2);
  for (const auto& [arch, call] : indirect_calls) {
    INFO(arch);
    for (int round = 0; round < 20; ++round) {
      FakeProcess process(arch);
      std::vector<u64> expected = build_random_stack(process, random);
      const Walk whole = process.walk(process.at(expected[0]));
      const size_t lost = 1 + random() % (expected.size() - 1);
      const u64 slot = whole.frames[lost].stack_pointer - process.processor().word_size;
      expected.resize(lost);

      const Walk cut = process.walk(process.at(expected[0]), {}, slot - stack_start);
      CHECK(addresses_of(cut) == expected);
      CHECK(cut.stopped.code == ReasonCode::memory_missing);

      process.store(slot, std::array<u64, 3>{0, 0x41414140, return_into(3) + 8}[random() % 3]);
      const Walk overwritten = process.walk(process.at(expected[0]));
      CHECK(addresses_of(overwritten) == expected);
      CHECK(overwritten.stopped.code == ReasonCode::bad_stack);
    }
  }
}

TEST_CASE("any stack and any rules give a walk that ends") {
  std::mt19937_64 random(3);
  for (const auto& [arch, call] : indirect_calls) {
    for (int round = 0; round < 30; ++round) {
      FakeProcess process(arch);
      const Processor& processor = process.processor();
      const auto any_word = [&] {
        return random() % 2 == 0 ? return_into(random() % 16) : stack_start + random() % 64 * 8;
      };
      const auto any_location = [&] {
        return Location{random() % 2 == 0 ? Location::Kind::value : Location::Kind::saved,
                        random() % 2 == 0 ? processor.stack_pointer : static_cast<u8>(random() % 40),
                        random() % 9 * 8 - 32};
      };
      for (u64 offset = 0; offset < 1024; offset += processor.word_size)
        process.store(stack_start + offset, any_word());
      for (std::optional<FrameRule>& rule : process.rules) {
        if (rule.reset(); random() % 4 == 0) continue;
        rule.emplace().cfa = any_location();
        rule->return_address = any_location();
        rule->transfer = random() % 2 == 0 ? Transfer::call : static_cast<Transfer>(random() % 7);
      }
      Registers context;
      for (unsigned number = 0; number < Registers::count; ++number) context.set(number, any_word());
      context.update(process.at(return_into(1), stack_start + 256));
      const Walk walk = process.walk(context, {.scan = round % 2 == 0, .most_frames = 500}, 1024);
      CHECK((!walk.frames.empty() && walk.frames.size() <= 500));
    }
  }
}

TEST_CASE("a return address of 0 ends a fiber, unless the stack shows that it went on") {
  FakeProcess process("x86_64");
  process.give_frame(1, 32);
  process.store(stack_start + 80, 0x1234);
  CHECK_FALSE(process.walk(process.at(start_of(1) + 8)).stopped);
  process.store(stack_start + 80, return_into(0));
  CHECK(process.walk(process.at(start_of(1) + 8)).stopped.code == ReasonCode::bad_stack);
  process.store(stack_start + 80, 0);
  CHECK(process.walk(process.at(start_of(1) + 8)).stopped.code == ReasonCode::bad_stack);
  // No overflow has passed a saved register that is still there.
  process.store(stack_start + 16, 0x1234);
  CHECK_FALSE(process.walk(process.at(start_of(1) + 8)).stopped);
}

TEST_CASE("the frame pointer passes a rule that cannot be evaluated only with word of a gap") {
  FakeProcess process("arm64");
  process.rules[1].emplace().cfa = Location::value(arm64::vg);
  process.store(stack_start + 40, return_into(0));
  Registers context = process.at(start_of(1) + 8);
  // The top byte is a tag.
  context.set(arm64::fp, (u64{0x10} << 56) + stack_start + 32);
  const Walk walk = process.walk(context);
  CHECK(addresses_of(walk) == std::vector{start_of(1) + 8, return_into(0)});
  CHECK(walk.frames.back().follows_gap);
  CHECK(walk.gap.text.find("vg") != std::string::npos);
}

TEST_CASE("the frame pointer is known to skip nothing only if the next frame called this one") {
  for (const size_t called : {1, 2}) {
    FakeProcess process("x86_64");
    process.write_code(return_into(0) - 5, {0xe8, static_cast<u8>(start_of(called) - return_into(0)), 0, 0, 0});
    process.store(stack_start + 40, return_into(0));
    Registers context = process.at(start_of(1) + 8);
    context.set(x64::rbp, stack_start + 32);
    const Walk walk = process.walk(context);
    CHECK(walk.frames.size() == 2);
    CHECK(static_cast<bool>(walk.gap) == (called == 2));
  }
}

TEST_CASE("a link register leads to a leaf's caller, unless it is left from the function's own call") {
  for (const char* arch : {"arm64", "riscv64", "ppc64le", "s390x"}) {
    INFO(arch);
    FakeProcess process(arch);
    Registers context = process.at(start_of(1) + 0x30);
    context.set(process.processor().link_register, return_into(0));
    CHECK(addresses_of(process.walk(context)) == std::vector{start_of(1) + 0x30, return_into(0)});
    context.set(process.processor().link_register, return_into(1));
    CHECK(process.walk(context).stopped.code == ReasonCode::no_unwind_info);
  }
}

TEST_CASE("Cortex-M's exception frames, with floating-point state and padding") {
  for (const auto& [code, status, size] : {std::tuple<u64, u64, u64>{0xfffffff9, 1 << 24, 0x20},
                                           {0xffffffe9, 1 << 24, 0x68},
                                           {0xfffffff1, 1 << 24 | 1 << 9, 0x24}}) {
    FakeProcess process("arm");
    process.give_frame(1, 8);
    process.give_frame(2, 16);
    process.store(stack_start + 4, code);
    process.store(stack_start + 8 + 24, start_of(2) + 6);
    process.store(stack_start + 8 + 28, status);
    process.store(stack_start + 8 + size + 12, return_into(0));
    Registers context = process.at(start_of(1) + 8);
    context.set(arm::is_cortex_m, 1);
    const Walk walk = process.walk(context);
    CHECK(addresses_of(walk) == std::vector{start_of(1) + 8, code, start_of(2) + 6, return_into(0)});
    CHECK((walk.frames[1].is_signal_frame && walk.frames[2].is_interrupted && !walk.stopped));
    process.store(stack_start + 4, code | 4);
    CHECK(process.walk(context).stopped.code == ReasonCode::memory_missing);
  }
}

TEST_CASE("tail calls are shown as far as every way agrees") {
  // Function 0 calls 1, and the thread is in 9. Each pair is a function and one that it jumps to; 99 is a pointer.
  const auto frames_between = [](std::initializer_list<std::pair<size_t, size_t>> jumps) {
    FakeProcess process("x86_64");
    for (auto& function : process.described) function = {.has_every_tail_call = true};
    process.described[0]->calls.push_back({.address = return_into(0), .target = start_of(1)});
    for (const auto& [from, to] : jumps) {
      process.described[from]->calls.push_back({.address = start_of(from) + 1 + to % 10,
                                                .is_tail_call = true,
                                                .target = to == 99 ? std::nullopt : std::optional(start_of(to))});
    }
    Walk walk{{{.address = start_of(9), .is_interrupted = true}, {.address = return_into(0)}}};
    TailCallFinder(process).add_frames(walk);
    std::vector<u64> functions;
    for (const WalkedFrame& frame : walk.frames) {
      if (frame.is_tail_call) functions.push_back((frame.address - code_start) / function_size);
    }
    return functions;
  };
  CHECK(frames_between({{1, 2}, {2, 9}, {2, 5}}) == std::vector<u64>{2, 1});
  CHECK(frames_between({{1, 2}, {2, 3}, {2, 4}, {3, 5}, {4, 5}, {5, 9}}) == std::vector<u64>{5, 1});
  CHECK(frames_between({{1, 9}, {1, 2}, {2, 9}}).empty());
  CHECK(frames_between({{1, 2}, {2, 9}, {1, 99}}).empty());
  CHECK(frames_between({{1, 2}}).empty());
}
