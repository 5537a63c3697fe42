// Answers the walker's questions from a dump and the files of its images.
#pragma once

#include <unordered_map>

#include "dumps/image_unwinder.h"
#include "unwind/target.h"

namespace inspect {

class DumpTarget final : public unwind::Target {
 public:
  /// Throws, with its name, for an architecture that cannot be unwound.
  explicit DumpTarget(DumpImages& images);

  const unwind::Processor& processor() const override { return *processor_; }
  const unwind::Memory& memory() const override { return dump_.memory; }
  bool has_linux_signals() const override { return dump_.image_format == Format::elf; }
  Place place_of(u64 address) override;
  bool is_in_one_image(u64 address, u64 other) override;
  std::optional<unwind::Step> step_by_unwind_info(const unwind::Callee& callee) override;
  bool omits_leaves(u64 address) override;
  Bytes code_from(u64 address) override;
  Function function_at(u64 address) override;
  std::optional<FunctionCalls> calls_of(u64 address) override;
  bool has_name(u64 start, std::string_view name) override;
  std::optional<u64> function_named(std::string_view name, u64 address) override;
  bool dispatches_exception(u64 address) override;
  bool starts_thread(u64 address, bool returns_to_zero) override;
  Reason why_no_unwind_info(u64 address) override;
  std::string file_with_code(u64 address) override;

 private:
  struct PlacedModule {
    const Module* module = nullptr;
    u64 slide = 0;
  };

  /// The module is null if the address is in no image, or the image has no file.
  PlacedModule module_at(u64 address);
  /// Null if the address is in no image.
  ImageUnwinder* unwinder_at(u64 address);

  DumpImages& images_;
  const Dump& dump_;
  const unwind::Processor* processor_;
  std::vector<std::unique_ptr<ImageUnwinder>> unwinders_;
  std::unordered_map<u64, Function> functions_;
};

}  // namespace inspect
