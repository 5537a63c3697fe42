// An uncaught C++ exception's type, and the text of the standard ones.

#include "demangle/demangle.h"
#include "dumps/causes/causes.h"
#include "dumps/limits.h"

namespace inspect {
namespace {

/// The demangled form of a symbol that is made around a type's name, less the words that the demangler adds.
std::string type_name_in(const std::string& symbol, std::initializer_list<std::string_view> prefixes,
                         std::string_view suffix, std::string_view mangled) {
  const std::optional<std::string> readable = demangle(symbol);
  if (!readable) return std::string(mangled);
  std::string_view name = *readable;
  for (const std::string_view prefix : prefixes) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
  return std::string(name.substr(0, name.find_last_not_of(' ') + 1));
}

/// The Itanium ABI's `__cxa_exception`, as distances from the `_Unwind_Exception` that ends it.
struct ExceptionLayout {
  u64 to_type = 0;
  u64 to_handler_count = 0;
  u64 to_object = 0;
  /// libstdc++ has this count before the header.
  u64 to_references = 0;
};

/// Arm's exception ABI has its own unwind tables, and its own record in place of `_Unwind_Exception`.
bool has_arm_exceptions(const unwind::Processor& processor) {
  return processor.elf_table == unwind::TableKind::arm_index;
}

ExceptionLayout exception_layout(const unwind::Processor& processor) {
  if (processor.word_size == 8) return {80, 40, 32, 96};
  return has_arm_exceptions(processor) ? ExceptionLayout{32, 12, 88, 40} : ExceptionLayout{48, 28, 32, 64};
}

class ItaniumException {
 public:
  explicit ItaniumException(const CrashScene& scene)
      : scene_(scene), word_(scene.word_size()), layout_(exception_layout(scene.processor())) {}

  /// `__cxa_eh_globals` is among the thread's variables, and points to the header of the exception that is being
  /// handled. Below those that are under the thread pointer comes the stack, which ends at `stack_top`.
  bool find_in_thread_variables(u64 thread_pointer, u64 stack_top) {
    const bool goes_down = scene_.processor().has_thread_variables_below;
    for (u64 index = 1; index <= limits::searched_words; ++index) {
      const u64 address = goes_down ? thread_pointer - index * word_ : thread_pointer + index * word_;
      const auto header = memory().find_word(address);
      if (!header || address == stack_top) break;
      // libc++abi has two more words before the type.
      if (try_record(*header + layout_.to_type) || try_record(*header + layout_.to_type + 2 * word_)) return true;
    }
    return false;
  }

  bool find_in_stack(AddressRange stack) {
    for (u64 address = stack.begin; address < stack.end; address += word_) {
      const u64 pointer = memory().find_word(address).value_or(0);
      if (try_record(pointer) || try_record(pointer + layout_.to_type) || try_record(pointer - layout_.to_object))
        return true;
    }
    return false;
  }

  void describe(Crash& crash) const {
    const u64 type = scene_.word_at(record_ - layout_.to_type);
    const std::string_view name = mangled_name(type);
    if (name.empty()) return;
    crash.kind = CrashKind::uncaught_exception;
    crash.exception = type_name_in("_ZTS" + std::string(name), {"typeinfo name for "}, "", name);
    unsigned budget = 64;
    // Both libraries keep a pointer to the text after the object's pointer to its virtual functions.
    if (const auto base = find_standard_base(type, record_ + layout_.to_object, budget))
      crash.message = scene_.text_at(scene_.word_at(*base + word_));
  }

 private:
  const unwind::Memory& memory() const { return scene_.dump().memory; }

  /// The record starts with eight letters, of which the last tells a rethrown `exception_ptr`.
  std::string vendor_of(u64 record) const {
    if (record % 8 != 0 || scene_.dump().image_at(record) != nullptr) return {};
    std::string letters(as_text(memory().bytes_from(record)).substr(0, 8));
    if (memory().order() == ByteOrder::little && !has_arm_exceptions(scene_.processor())) std::ranges::reverse(letters);
    return letters.size() == 8 && is_among(letters, {starting("GNUCC++"), starting("CLNGC++")}) ? letters : "";
  }

  /// The runtime catches an exception before it terminates, so one with no handler is an old one.
  bool try_record(u64 record) {
    const std::string vendor = vendor_of(record);
    if (vendor.empty() || memory().find(record - layout_.to_handler_count, 4).value_or(0) == 0) return false;
    if (vendor.back() != '\0') {
      const u64 to_primary = vendor.starts_with("GNU") ? layout_.to_type : layout_.to_type + word_;
      record = scene_.word_at(record - to_primary) - layout_.to_object;
      if (vendor_of(record).empty()) return false;
    }
    record_ = record;
    return is_alive(record, vendor.starts_with("GNU"));
  }

  /// An exception that has been freed keeps its mark and its count of handlers. Its count of references is then 0, or
  /// has become one of the allocator's links.
  bool is_alive(u64 record, bool is_gnu) const {
    constexpr u64 most_references = 256;
    if (!is_gnu && word_ != 8) return true;
    const u64 count = is_gnu ? memory().find(record - layout_.to_references, 4).value_or(0)
                             : memory().find_word(record - layout_.to_type - word_).value_or(0);
    return count != 0 && count <= most_references;
  }

  /// GCC marks a local type with a star, and Apple's arm64 marks one in the pointer's top bit.
  std::string_view mangled_name(u64 type) const {
    const std::string_view name = scene_.text_at(scene_.word_at(type + word_) & ~(u64{1} << 63));
    return name.substr(name.starts_with('*') ? 1 : 0);
  }

  /// Where `object` has its std::logic_error or std::runtime_error. The class of a `type_info` says how it lists bases.
  std::optional<u64> find_standard_base(u64 type, u64 object, unsigned& budget) const {
    constexpr u64 is_virtual = 1;
    if (budget == 0) return std::nullopt;
    --budget;
    if (is_among(mangled_name(type), {"St11logic_error", "St13runtime_error"})) return object;
    const u64 functions = scene_.dump().arch.without_tag_and_signature(scene_.word_at(type));
    const std::string_view form = mangled_name(scene_.word_at(functions - word_));
    if (is_among(form, {"N10__cxxabiv120__si_class_type_infoE", "St19__iosfail_type_info"}))
      return find_standard_base(scene_.word_at(type + 2 * word_), object, budget);
    if (form != "N10__cxxabiv121__vmi_class_type_infoE") return std::nullopt;
    const u64 count = scene_.find(type + 2 * word_ + 4, 4).value_or(0);
    for (u64 index = 0; index < count && budget != 0; ++index) {
      const u64 entry = type + 2 * word_ + 8 + index * 2 * word_;
      const u64 flags = scene_.word_at(entry + word_);
      auto offset = static_cast<u64>((word_ == 8 ? static_cast<i64>(flags) : static_cast<std::int32_t>(flags)) >> 8);
      if ((flags & is_virtual) != 0) offset = scene_.word_at(scene_.word_at(object) + offset);
      if (const auto base = find_standard_base(scene_.word_at(entry), object + offset, budget)) return base;
    }
    return std::nullopt;
  }

  const CrashScene& scene_;
  u64 word_;
  ExceptionLayout layout_;
  u64 record_ = 0;
};

/// MSVC's `ThrowInfo` lists each type that could catch the object, its own first. The lists are in the image's file.
void describe_msvc_throw(const CrashScene& scene, const WindowsThrow& thrown, Crash& crash) {
  constexpr u64 most_types = 64;
  const auto follow = [&](u64 link) {
    const u64 offset = scene.find(link, 4).value_or(0);
    return offset != 0 ? thrown.image_base + offset : 0;
  };
  const u64 types = follow(thrown.throw_info + 12);
  for (u64 index = 0; index < std::min(scene.find(types, 4).value_or(0), most_types); ++index) {
    const u64 type = follow(types + 4 + 4 * index);
    const std::string_view name = scene.text_at(follow(type + 4) + 2 * scene.word_size());
    if (!name.starts_with('.')) return;
    if (index == 0) {
      crash.exception =
          type_name_in(fmt::format("??_R0{}@8", name.substr(1)), {"class ", "struct "}, "`RTTI Type Descriptor'", name);
    }
    if (name != ".?AVexception@std@@") continue;
    // The base is at a fixed distance unless it is virtual, which the next field says.
    const std::optional<u64> text =
        scene.dump().memory.find_word(thrown.object + scene.find(type + 8, 4).value_or(0) + scene.word_size());
    if (text && scene.find(type + 12, 4) == 0xffffffff) crash.message = scene.text_at(*text);
  }
}

}  // namespace

void explain_exception(CrashScene& scene, const DumpThread& thread, const unwind::Walk& walk, Crash& crash) {
  static constexpr auto terminators =
      name_set("_ZSt9terminatev", "_ZSt11__terminatePFvvE", "_ZN10__cxxabiv111__terminateEPFvvE",
               "__cxa_call_terminate", "std::terminate()");
  static constexpr auto throwers = name_set("__cxa_throw", "__cxa_rethrow", starting("_ZSt17rethrow_exception"));
  if (const auto& thrown = scene.dump().windows_throw) return describe_msvc_throw(scene, *thrown, crash);
  if (crash.kind != CrashKind::unknown) return;
  if (scene.find_frame(walk, name_set("__cxa_pure_virtual"))) {
    crash.kind = CrashKind::pure_virtual_call;
    return;
  }
  const std::optional<size_t> thrower = scene.find_frame(walk, throwers);
  // The thrower's is the only name that a stripped libc++abi leaves on the stack.
  const bool terminates = scene.find_frame(walk, terminators).has_value();
  if (!terminates && !(thrower && crash.cause == "SIGABRT")) return;
  if (terminates && crash.cause == "SIGABRT") crash.kind = CrashKind::terminate;
  ItaniumException exception(scene);
  const std::optional<u64> variables = thread.registers.find(scene.processor().thread_pointer);
  bool is_found = variables && exception.find_in_thread_variables(*variables, walk.frames.back().stack_pointer);
  // The runtime's own frames have saved the registers in which they and the thrower keep it.
  for (size_t index = thrower ? std::min(*thrower + 2, walk.frames.size()) : 0; !is_found && index-- > 0;)
    is_found = exception.find_in_stack(stack_of_frame(scene, walk, index));
  if (is_found) exception.describe(crash);
}

}  // namespace inspect
