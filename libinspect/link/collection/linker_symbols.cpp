#include "link/collection/linker_symbols.h"

#include "link/tables/bounds.h"
#include "support/name_set.h"

namespace inspect::link {
namespace {

constexpr auto elf_linker_symbols = name_set(
    "_DYNAMIC", "_GLOBAL_OFFSET_TABLE_", "_PROCEDURE_LINKAGE_TABLE_", "_TLS_MODULE_BASE_", "__GNU_EH_FRAME_HDR",
    "__bss_start", "__dso_handle", "__ehdr_start", "__etext", "__executable_start", "__tdata_start", "_edata", "_end",
    "_etext", "edata", "end", "etext", starting("__fini_array_"), starting("__init_array_"), starting("__load_start_"),
    starting("__load_stop_"), starting("__phys_start_"), starting("__phys_stop_"), starting("__preinit_array_"),
    starting("__rel_iplt_"), starting("__rela_iplt_"), starting(".sizeof."), starting(".startof."));

/// Those of Arm, RISC-V, MIPS and PowerPC.
constexpr auto elf_processor_symbols = name_set(
    "__bss_end__", "__bss_start__", "__data_start", "__end__", "__exidx_end", "__exidx_start", "_bss_end__", "_stack",
    "__BSS_END__", "__DATA_BEGIN__", "__SDATA_BEGIN__", "__global_pointer$", "__gnu_local_gp", "_fbss", "_fdata",
    "_ftext", "_gp", "_gp_disp", ".TOC.", "_SDA2_BASE_", "_SDA_BASE_", starting("_restfpr"), starting("_restgpr"),
    starting("_restvr"), starting("_savefpr"), starting("_savegpr"), starting("_savevr"));

/// In a program, linkers rewrite the code that calls these.
constexpr auto elf_relaxed_calls = name_set("__tls_get_addr", "___tls_get_addr", "__tls_get_offset");

constexpr auto macho_linker_symbols =
    name_set("___dso_handle", "__mh_bundle_header", "__mh_dylib_header", "__mh_dylinker_header", "__mh_execute_header",
             "__mh_object_header", "__mh_preload_header", starting("___dtrace_"), starting("_objc_msgSend$"),
             starting("_objc_msgSendClass$"), starting("segment$"));

}  // namespace

bool is_linker_symbol(std::string_view symbol, Format format) {
  if (parse_bound(symbol, format)) return true;
  if (format == Format::macho) return is_among(symbol, macho_linker_symbols);
  if (format == Format::elf) {
    return is_among(symbol, elf_linker_symbols) || is_among(symbol, elf_processor_symbols) ||
           is_among(symbol, elf_relaxed_calls);
  }
  // PE's linkers add to theirs with each new feature of the loader, under names that a program must not use.
  if (is_among(symbol, {starting("__Z"), starting("__imp_")})) return false;
  return is_among(symbol, {starting("__"), "end", "etext", "_end", "_etext", "_tls_start__", "_tls_end__"});
}

}  // namespace inspect::link
