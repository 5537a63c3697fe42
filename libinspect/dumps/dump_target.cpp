#include "dumps/dump_target.h"

#include "support/text.h"
#include "unwind/signal_frames.h"

namespace inspect {

DumpTarget::DumpTarget(DumpImages& images)
    : images_(images),
      dump_(images.dump()),
      machine_(unwind::Machine::of(dump_.arch)),
      unwinders_(dump_.images.size()) {
  if (machine_ == nullptr) {
    fail(ReasonCode::unsupported,
         "{}: its processor is {}, and only the stacks of x86, x86-64 and arm64 can be unwound", dump_.path,
         dump_.arch.name());
  }
}

ImageUnwinder* DumpTarget::unwinder_at(u64 address) {
  const DumpImage* image = images_.at(address);
  if (image == nullptr) return nullptr;
  std::unique_ptr<ImageUnwinder>& unwinder = unwinders_[images_.index_of(*image)];
  if (unwinder == nullptr) unwinder = std::make_unique<ImageUnwinder>(images_, *image);
  return unwinder.get();
}

const DumpTarget::Function& DumpTarget::function_at(u64 address) {
  const auto [entry, is_new] = functions_.try_emplace(address);
  const DumpImage* image = is_new ? images_.at(address) : nullptr;
  const Module* module = image != nullptr ? images_.find(*image).module : nullptr;
  if (module == nullptr) return entry->second;
  const u64 slide = image->slide_of(module->binary());
  Answer answer;
  module->find_code({.address = {address - slide}}, answer);
  if (!answer.frames.empty()) entry->second.name = answer.frames.back().function;
  if (answer.start) entry->second.start = answer.start->value + slide;
  return entry->second;
}

DumpTarget::Place DumpTarget::place_of(u64 address) {
  const ImageUnwinder* unwinder = unwinder_at(address);
  if (unwinder != nullptr && unwinder->may_be_code(address)) return Place::image_code;
  return unwinder == nullptr && dump_.memory.is_executable(address) ? Place::other_code : Place::not_code;
}

std::optional<unwind::Step> DumpTarget::step_by_unwind_info(const unwind::Callee& callee) {
  ImageUnwinder* unwinder = unwinder_at(callee.lookup_address());
  return unwinder != nullptr ? unwinder->step(callee) : std::nullopt;
}

Bytes DumpTarget::code_from(u64 address) {
  const ImageUnwinder* unwinder = unwinder_at(address);
  return unwinder != nullptr ? unwinder->bytes_from(address) : dump_.memory.bytes_from(address);
}

bool DumpTarget::is_signal_return(u64 address) {
  if (dump_.image_format != Format::elf || machine_->cpu == Cpu::x86) return false;
  if (const Bytes code = code_from(address); !code.empty()) return unwind::is_signal_stub(machine_->cpu, code);
  const Function& function = function_at(address);
  return function.start == address && is_listed(function.name, "__restore_rt __kernel_rt_sigreturn");
}

bool DumpTarget::starts_thread(u64 address, bool returns_to_zero) {
  const DumpImage* image = images_.at(address);
  if (image == nullptr) return false;
  const std::string library = to_lower(image->name());
  const bool is_system = is_listed(library, "ntdll.dll kernel32.dll dyld libdyld.dylib libsystem_pthread.dylib");
  if (is_system && returns_to_zero) return true;
  const Function& function = function_at(address);
  if (function.start && function.start == image->entry_address) return true;
  if (is_listed(function.name,
                "_start __start_context __startcontext __clone __clone3 runtime.goexit runtime.clone "
                "runtime.clone.abi0 RtlUserThreadStart* _RtlUserThreadStart* BaseProcessStart* BaseThreadStart"))
    return true;
  // A program may well have functions of its own with these names.
  const bool is_libc = is_listed(library, "libc.so* libc-2* ld-musl*");
  return (is_system || is_libc) && is_listed(function.name, "start thread_start start_wqthread clone clone3");
}

Reason DumpTarget::why_no_unwind_info(u64 address) {
  constexpr ReasonCode code = ReasonCode::no_unwind_info;
  const DumpImage* image = images_.at(address);
  if (place_of(address) == Place::not_code)
    return make_reason(ReasonCode::bad_stack, "{:#x} is in no image's code, and nothing shows what led there", address);
  if (image == nullptr) return make_reason(code, "{:#x} is in generated code, which has no unwind info", address);
  const DumpImages::Outcome& outcome = images_.find(*image);
  const bool needs_pdb = dump_.image_format == Format::pe && machine_->cpu == Cpu::x86;
  const std::string wanted = needs_pdb ? images_.describe_debug_info(*image) : images_.describe_binary(*image);
  if (outcome.module == nullptr)
    return make_reason(outcome.doubt.code, "unwinding needs {}: {}", wanted, outcome.doubt.text);
  if (!needs_pdb && images_.code_of(*image) == nullptr) {
    return make_reason(code, "unwinding needs {}: {} has no unwind info for this code", wanted,
                       outcome.module->binary().name());
  }
  Reason reason = make_reason(code, "{} has no unwind info for {:#x}", image->name(),
                              address - image->slide_of(outcome.module->binary()));
  const auto is_debug_info = [](const Home& home) {
    return home.file != nullptr && home.kind != HomeKind::minidebuginfo;
  };
  if (image->logged.identity && std::ranges::none_of(outcome.module->search().homes(), is_debug_info)) {
    reason.text += fmt::format("; {} may have some", images_.describe_debug_info(*image));
  }
  return reason;
}

std::string DumpTarget::file_with_code(u64 address) {
  const DumpImage* image = images_.at(address);
  return image != nullptr ? images_.describe_binary(*image) : "a dump that holds that code";
}

}  // namespace inspect
