#include "debug_report/coverage.h"

#include <algorithm>
#include <unordered_set>

#include "demangle/demangle.h"
#include "support/name_set.h"
#include "support/parallel.h"
#include "support/text.h"

namespace inspect {
namespace {

/// C++'s own: thunks, the wrappers of thread-locals, `std`, the operators new and delete, and the runtime's namespaces.
constexpr auto itanium_runtime =
    name_set(starting("_ZTh"), starting("_ZTv"), starting("_ZTc"), starting("_ZTW"), starting("_ZTH"), starting("_ZGT"),
             starting("_ZS"), starting("_ZNS"), starting("_ZNKS"), starting("_ZNVS"), starting("_ZNOS"),
             starting("_ZNRS"), starting("_ZNKRS"), starting("_ZZNS"), starting("_ZZNKS"), starting("_Znw"),
             starting("_Zna"), starting("_Zdl"), starting("_Zda"));

/// The same as a Breakpad file has them, demangled.
constexpr auto readable_runtime =
    name_set(starting("std::"), starting("non-virtual thunk to "), starting("virtual thunk to "),
             starting("covariant return thunk to "), starting("thread-local "), starting("operator new"),
             starting("operator delete"));

constexpr auto start_up_code =
    name_set("start", "call_weak_fn", "call_gmon_start", "deregister_tm_clones", "register_tm_clones", "frame_dummy",
             "load_gp", "atexit", "at_quick_exit", "pthread_atfork", "stat", "fstat", "lstat", "fstatat", "stat64",
             "fstat64", "lstat64", "fstatat64", "mknod", "mknodat", "dyld_stub_binder", "dyld_stub_binding_helper",
             "mainCRTStartup", "WinMainCRTStartup", "DllMainCRTStartup", "DllEntryPoint", "register_frame_ctor");

constexpr auto generated_code =
    name_set(starting("OUTLINED_FUNCTION_"), starting("objc_msgSend$"), starting("block_copy_helper"),
             starting("block_destroy_helper"), starting("objectdestroy"), starting("asan.module_"),
             starting("tsan.module_"), starting("msan.module_"), starting("hwasan.module_"), starting("sancov.module_"),
             starting("go:"), starting("go.buildid"), "runtime.text", "runtime.etext", starting("runtime.text."),
             starting("??_9"), starting("@ILT+"), starting(".L"));

/// C and C++ reserve these for the implementation.
bool is_reserved(std::string_view name) {
  if (!name.starts_with("_Z")) return name.starts_with('_') && !may_demangle(name, DemangleStyle::standard);
  name.remove_prefix(std::min(name.find_first_not_of("ZNKL", 1), name.size()));
  const size_t length_end = name.find_first_not_of("0123456789");
  return length_end != 0 && length_end != std::string_view::npos && name.substr(length_end).starts_with("__");
}

/// rustup ships the crates that the standard library depends on without lines, and they instantiate its generics too.
bool is_of_rusts_library(std::string_view name) {
  constexpr size_t legacy_hash_size = 20;
  const bool is_legacy =
      name.size() > legacy_hash_size && name.substr(name.size() - legacy_hash_size).starts_with("17h");
  if (!name.starts_with("_R") && !is_legacy && name.find("E.llvm.") == std::string_view::npos) return false;
  constexpr std::string_view crates[] = {
      "core",           "alloc",     "std",    "addr2line",   "adler",  "adler2",      "compiler_builtins",
      "gimli",          "hashbrown", "memchr", "miniz_oxide", "object", "panic_abort", "panic_unwind",
      "rustc_demangle", "std_detect"};
  return std::ranges::any_of(crates, [&](std::string_view crate) {
    return name.find(fmt::format("{}{}", crate.size(), crate)) != std::string_view::npos ||
           name.find(fmt::format("${}..", crate)) != std::string_view::npos;
  });
}

bool holds_stubs(const Section& section) {
  return section.name.find("stub") != std::string_view::npos ||
         is_among(section.name, {starting(".plt"), ".iplt", ".glink"});
}

struct ListedFunction {
  u64 address = 0;
  std::string_view name;
  bool is_toolchains = false;
};

/// One for each address. A PDB's public symbols are not among the module's own.
std::vector<ListedFunction> list_functions(const Module& module) {
  const Binary& binary = module.binary();
  std::vector<std::pair<u64, const Symbol*>> symbols;
  for (const Symbol* symbol : module.symbols().all()) symbols.emplace_back(symbol->address, symbol);
  for (const Home& home : module.search().homes()) {
    if (home.file == nullptr || home.file == &binary || (home.kind != HomeKind::pdb && home.kind != HomeKind::breakpad))
      continue;
    ignoring_damage([&] {
      for (const Symbol& symbol : home.file->symbols())
        symbols.emplace_back(binary.image_base() + symbol.address, &symbol);
    });
  }
  constexpr std::string_view import_prefix = "__imp_";
  std::unordered_set<std::string_view> imports;
  bool is_rust = false;
  for (const auto& [address, symbol] : symbols) {
    if (symbol->name_onwards.starts_with(import_prefix)) imports.insert(symbol->name().substr(import_prefix.size()));
    is_rust = is_rust || symbol->name().find("lang_start") != std::string_view::npos;
  }
  std::ranges::stable_sort(symbols, {}, &std::pair<u64, const Symbol*>::first);

  std::vector<ListedFunction> functions;
  for (const auto& [address, symbol] : symbols) {
    const Section* section = symbol->kind == SymbolKind::function ? binary.section_at({address}) : nullptr;
    if (section == nullptr || !section->is_code || holds_stubs(*section)) continue;
    const std::string_view name = symbol->unprefixed_name();
    if (functions.empty() || functions.back().address != address) functions.push_back({address, name});
    // rustc writes `main` itself, and gives it no line.
    functions.back().is_toolchains |=
        is_toolchain_function(name) || imports.contains(symbol->name()) || (is_rust && name == "main");
  }
  return functions;
}

}  // namespace

bool is_toolchain_function(std::string_view name) {
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  return is_reserved(name) || is_among(name, itanium_runtime) || is_among(name, readable_runtime) ||
         is_among(name, start_up_code) || is_among(name, generated_code) || is_of_rusts_library(name) ||
         has("___rustc") || has(".island") || has(".thunk.") || has(".plt_call.") || has(".long_branch.") ||
         has("@plt");
}

Coverage measure_coverage(const Module& module, SourceKind best, unsigned threads) {
  const std::vector<ListedFunction> functions = list_functions(module);
  std::vector<ImageAddress> addresses;
  addresses.reserve(functions.size());
  for (const ListedFunction& function : functions) addresses.push_back({function.address});

  std::vector<u8> has_line(functions.size()), is_mapped(functions.size());
  std::vector<std::string> damage(functions.size());
  const auto note = [&](size_t index, ImageAddress /*address*/, const Answer& answer) {
    // Where several units claim the code there is no line to give, but nothing is missing.
    const bool is_described = has_place(answer) || answer.reason.code == ReasonCode::ambiguous_address;
    has_line[index] = is_described && (best != SourceKind::dwarf || answer.source != SourceKind::debug_map) ? 1 : 0;
    if (answer.reason.code == ReasonCode::bad_input) damage[index] = answer.reason.text;
    is_mapped[index] = answer.source == SourceKind::debug_map ? 1 : 0;
  };
  module.answer_together(addresses, {}, threads, note);
  std::vector<Answer> answers(threads);
  parallel_for(addresses.size(), threads, [&](size_t index, unsigned worker) {
    if (has_line[index] != 0) return;
    module.find_code({addresses[index]}, answers[worker]);
    note(index, addresses[index], answers[worker]);
  });

  Coverage coverage;
  for (size_t index = 0; index < functions.size(); ++index) {
    if (coverage.damage.empty()) coverage.damage = std::move(damage[index]);
    if (has_line[index] == 0 && functions[index].is_toolchains) continue;
    ++coverage.functions;
    if (has_line[index] != 0) continue;
    coverage.uncovered.emplace_back(functions[index].name);
    coverage.lacks_mapped_function |= is_mapped[index] != 0;
  }
  return coverage;
}

std::string describe(const Coverage& coverage) {
  constexpr size_t most_named = 3, longest_name = 80;
  std::vector<std::string> names;
  for (const std::string& name : std::span(coverage.uncovered).first(std::min(most_named, coverage.uncovered.size()))) {
    const std::string readable = demangle(name).value_or(name);
    names.push_back(fmt::format("{}{}", readable.substr(0, longest_name), readable.size() > longest_name ? "..." : ""));
  }
  const size_t count = coverage.uncovered.size();
  return fmt::format("{} of {} {} no lines{} {}", count, count_of(coverage.functions, "function"),
                     count == 1 ? "has" : "have", count > most_named ? ", such as" : ":", join(names, ", "));
}

}  // namespace inspect
