#include "dumps/dump_target.h"

#include "formats/elf/file.h"
#include "support/name_set.h"
#include "support/text.h"

namespace inspect {

DumpTarget::DumpTarget(DumpImages& images)
    : images_(images),
      dump_(images.dump()),
      processor_(unwind::Processor::of(dump_.arch)),
      unwinders_(dump_.images.size()) {
  if (processor_ == nullptr)
    fail(ReasonCode::unsupported, "{}: its processor is {}, whose stacks cannot be unwound", dump_.path,
         dump_.arch.name());
}

ImageUnwinder* DumpTarget::unwinder_at(u64 address) {
  const DumpImage* image = images_.at(address);
  if (image == nullptr) return nullptr;
  std::unique_ptr<ImageUnwinder>& unwinder = unwinders_[images_.index_of(*image)];
  if (unwinder == nullptr) unwinder = std::make_unique<ImageUnwinder>(*processor_, images_, *image);
  return unwinder.get();
}

DumpTarget::PlacedModule DumpTarget::module_at(u64 address) {
  const DumpImage* image = images_.at(address);
  const Module* module = image != nullptr ? images_.find(*image).module() : nullptr;
  return module != nullptr ? PlacedModule{module, image->slide_of(module->binary())} : PlacedModule();
}

DumpTarget::Function DumpTarget::function_at(u64 address) {
  const auto [entry, is_new] = functions_.try_emplace(address);
  const auto [module, slide] = is_new ? module_at(address) : PlacedModule();
  if (module == nullptr) return entry->second;
  Answer answer;
  module->find_code({.address = {address - slide}}, answer);
  if (!answer.frames.empty()) entry->second.name = answer.frames.back().function;
  if (answer.start) entry->second.start = answer.start->value + slide;
  return entry->second;
}

std::optional<FunctionCalls> DumpTarget::calls_of(u64 address) {
  const auto [module, slide] = module_at(address);
  std::optional<FunctionCalls> function = module != nullptr ? module->calls_of({address - slide}) : std::nullopt;
  if (!function) return std::nullopt;
  function->start += slide;
  for (DescribedCall& call : function->calls) {
    call.address += slide;
    if (call.target) *call.target += slide;
  }
  return function;
}

bool DumpTarget::has_name(u64 start, std::string_view name) {
  if (function_at(start).name == name) return true;
  const auto [module, slide] = module_at(start);
  return module != nullptr &&
         std::ranges::any_of(module->symbols().starting_at({start - slide}), [&](const Symbol* symbol) {
           return symbol->unprefixed_name().substr(0, symbol->unprefixed_name().find('@')) == name;
         });
}

std::optional<u64> DumpTarget::function_named(std::string_view name, u64 address) {
  const auto [module, slide] = module_at(address);
  const std::vector<const Symbol*> symbols =
      module != nullptr ? module->symbols().named(name) : std::vector<const Symbol*>();
  if (symbols.size() != 1 || symbols[0]->kind != SymbolKind::function) return std::nullopt;
  return symbols[0]->address + slide;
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

bool DumpTarget::is_in_one_image(u64 address, u64 other) { return images_.at(address) == images_.at(other); }

bool DumpTarget::omits_leaves(u64 address) {
  const ImageUnwinder* unwinder = unwinder_at(address);
  return unwinder != nullptr && unwinder->omits_leaves();
}

bool DumpTarget::dispatches_exception(u64 address) {
  const DumpImage* image = dump_.image_format == Format::pe ? images_.at(address) : nullptr;
  return image != nullptr && to_lower(image->name()) == "ntdll.dll" &&
         function_at(address).name == "KiUserExceptionDispatcher";
}

bool DumpTarget::starts_thread(u64 address, bool returns_to_zero) {
  const DumpImage* image = images_.at(address);
  if (image == nullptr) return false;
  const std::string library = to_lower(image->name());
  const bool is_system =
      is_among(library, {"ntdll.dll", "kernel32.dll", "dyld", "libdyld.dylib", "libsystem_pthread.dylib"});
  if (is_system && returns_to_zero) return true;
  const Function function = function_at(address);
  const Module* firmware = image->is_firmware ? module_at(address).module : nullptr;
  const elf::File* file = firmware != nullptr ? firmware->binary().elf() : nullptr;
  const std::optional<u64> entry = file != nullptr ? file->header().entry : image->entry_address;
  if (function.start && entry && function.start == processor_->instruction_address(*entry)) return true;
  if (is_among(function.name,
               {"_start", "__start_context", "__startcontext", "__clone", "__clone3", "runtime.goexit", "runtime.clone",
                "runtime.clone.abi0", starting("RtlUserThreadStart"), starting("_RtlUserThreadStart"),
                starting("BaseProcessStart"), starting("BaseThreadStart")}))
    return true;
  // A program may well have functions of its own with these names.
  const bool is_libc = is_among(library, {starting("libc.so"), starting("libc-2"), starting("ld-musl")});
  return (is_system || is_libc) &&
         is_among(function.name, {"start", "thread_start", "start_wqthread", "clone", "clone3"});
}

Reason DumpTarget::why_no_unwind_info(u64 address) {
  constexpr ReasonCode code = ReasonCode::no_unwind_info;
  const DumpImage* image = images_.at(address);
  if (place_of(address) == Place::not_code)
    return make_reason(ReasonCode::bad_stack, "{:#x} is in no image's code, and nothing shows what led there", address);
  if (image == nullptr) return make_reason(code, "{:#x} is in generated code, which has no unwind info", address);
  const ImageRecord& record = images_.find(*image);
  const bool needs_pdb = dump_.image_format == Format::pe && processor_->pe_table == unwind::TableKind::x86_frame_data;
  const std::string wanted = needs_pdb ? images_.describe_debug_info(*image) : images_.describe_binary(*image);
  if (record.module() == nullptr)
    return make_reason(record.reason().code, "unwinding needs {}: {}", wanted, record.reason().text);
  if (!needs_pdb && images_.code_of(*image) == nullptr) {
    return make_reason(code, "unwinding needs {}: {} has no unwind info for this code", wanted,
                       record.module()->binary().name());
  }
  Reason reason = make_reason(code, "{} has no unwind info for {:#x}", image->name(),
                              address - image->slide_of(record.module()->binary()));
  const auto is_debug_info = [](const Home& home) {
    return home.file != nullptr && home.kind != HomeKind::minidebuginfo;
  };
  if (image->logged.identity && std::ranges::none_of(record.module()->search().homes(), is_debug_info)) {
    reason.text += fmt::format("; {} may have some", images_.describe_debug_info(*image));
  }
  return reason;
}

std::string DumpTarget::file_with_code(u64 address) {
  const DumpImage* image = images_.at(address);
  return image != nullptr ? images_.describe_binary(*image) : "a dump that holds that code";
}

}  // namespace inspect
