// The options of lld, GNU ld, gold and mold. One that is in no list makes the cause unknown.
#pragma once

#include "support/name_set.h"

namespace inspect::link::gnu {

/// The value is joined by `=` or is the next word.
inline constexpr auto with_value = name_set(
    "A", "C", "F", "G", "I", "L", "O", "P", "R", "T", "Y", "a", "b", "c", "e", "f", "h", "l", "m", "o", "u", "y", "z",
    "Map", "Tbss", "Tdata", "Tldata-segment", "Trodata-segment", "Ttext", "Ttext-segment", "android-memtag-mode",
    "architecture", "assert", "audit", "auxiliary", "call-graph-ordering-file", "chroot", "compress-debug-sections",
    "compress-sections", "dT", "default-script", "defsym", "depaudit", "dependency-file", "dynamic-linker",
    "dynamic-list", "entry", "error-handling-script", "error-limit", "exclude-libs", "export-dynamic-symbol",
    "export-dynamic-symbol-list", "filler", "filter", "fini", "format", "gpsize", "hash-bucket-empty-fraction",
    "hash-size", "hash-style", "icf", "icf-iterations", "image-base", "in-implib", "init", "irpgo-profile",
    "just-symbols", "keep-unique", "library", "library-path", "load-pass-plugin", "lto", "mllvm", "mri-script",
    "oformat", "opt-remarks-filename", "opt-remarks-format", "opt-remarks-passes", "orphan-handling", "out-implib",
    "output", "pack-dyn-relocs", "plugin", "plugin-opt", "print-symbol-counts", "print-symbol-order",
    "randomize-section-padding", "remap-inputs", "remap-inputs-file", "reproduce", "require-defined",
    "retain-symbols-file", "rosegment-gap", "rpath", "rpath-link", "rsp-quoting", "script", "section-align",
    "section-order", "section-ordering-file", "section-start", "soname", "sort-section", "spare-dynamic-tags",
    "split-stack-adjust-size", "stub-group-size", "symbol-ordering-file", "sysroot", "target2", "task-link",
    "thinlto-cache-policy", "thread-count", "trace-symbol", "undefined", "undefined-glob", "unresolved-symbols",
    "version-exports-section", "version-script", "wrap", "base_file", "build-id-chunk-size-for-treehash",
    "build-id-min-file-size-for-treehash", "debug", "directory", "discard-section", "ignore-unresolved-symbol",
    "incremental-base", "incremental-patch", "no-discard-section", "physical-image-base", "spare-program-headers",
    "thread-count-final", "thread-count-initial", "thread-count-middle", "time-trace-granularity",
    "opt-remarks-hotness-threshold");

/// Any value is joined by `=`. Each may start with `no-`.
inline constexpr auto without_value = name_set(
    "(", ")", "E", "M", "N", "S", "V", "X", "d", "g", "i", "n", "q", "r", "s", "t", "v", "w", "x", "Bdynamic", "Bgroup",
    "Bno-symbolic", "Bshareable", "Bstatic", starting("Bsymbolic"), "EB", "EL", "Qy", "Ur", "accept-unknown-input-arch",
    "add-needed", "allow-multiple-definition", "allow-shlib-undefined", "android-memtag-heap", "android-memtag-stack",
    "apply-dynamic-relocs", "as-needed", "be8", "branch-to-branch", starting("build-id"), "call-graph-profile-sort",
    "call_shared", "check-dynamic-relocations", "check-sections", "cmse-implib", "color-diagnostics",
    "copy-dt-needed-entries", "cref", "ctf-share-types", "ctf-variables", "ctors-in-init-array", "dc", "debug-names",
    "default-imported-symver", "default-symver", "define-common", "demangle", "dependent-libraries",
    "detect-odr-violations", "disable-new-dtags", "disable-verify", "discard-all", "discard-locals", "discard-none",
    "dn", "dp", "dy", "dynamic-linker", "dynamic-list-cpp-new", "dynamic-list-cpp-typeinfo", "dynamic-list-data",
    "eh-frame-hdr", "embedded-relocs", "emit-relocs", "emit-stub-syms", "enable-new-dtags",
    "enable-non-contiguous-regions", "end-group", "end-lib", "enum-size-warning", "error-execstack",
    "error-rwx-segments", "error-unresolved-symbols", "execute-only", "export-dynamic", "fat-lto-objects",
    "fatal-warnings", "flto", "flto-partition", "fno-lto", "force-group-allocation", "fork", "fortran-common",
    "fuse-ld", "gc-keep-exported", "gc-sections", "gdb-index", "gnu-unique", "ignore-data-address-equality",
    "ignore-function-address-equality", "incremental", "keep-files-mapped", "keep-memory", "ld-generated-unwind-info",
    "long-plt", starting("lto-"), "map-whole-files", "max-cache-size", "merge-exidx-entries", "mmap-output-file",
    "nmagic", "noinhibit-exec", "non_shared", "nostdlib", "omagic", "optimize-bb-jumps", "package-metadata",
    "pcrel-optimize", "perf", "pic-executable", "pic-veneer", "pie", "pop-state", "posix-fallocate", "power10-stubs",
    "preread-archive-symbols", "push-state", "quick-exit", "reduce-memory-overheads", starting("relax"), "relocatable",
    "repro", "reverse-sections", "rosegment", "save-temps", "secure-plt", "separate-debug-file", "shared",
    "shuffle-sections", "sort-common", "start-group", "start-lib", "start-stop", "static", "stats", "strip-all",
    "strip-debug", starting("strip-debug-"), "strip-discarded", "strip-lto-sections", "stub-group-multi", "target1-abs",
    "target1-rel", "text-reorder", starting("thinlto-"), "threads", starting("time-trace"), "tls-get-addr-optimize",
    "tls-optimize", "toc-optimize", "toc-sort", "trace", "traditional-format", "undefined", "undefined-version",
    "unique", "use-android-relr-tags", "use-blx", "verbose", "vs-diagnostics", "warnings", "wchar-size-warning",
    "whole-archive", "why-extract", "why-live", "xosegment", "be32", "detach", "enable-non-contiguous-regions-warnings",
    "force-exe-suffix", "icf", starting("incremental-"), "nodefaultlibs", "nopie", "p", "pipeline-knowledge", "qmagic",
    "relocatable-merge-sections", "split-by-file", "split-by-reloc", "weak-unresolved-symbols");

/// What MinGW's linkers add to those two lists.
inline constexpr auto pe_with_value =
    name_set("Xlink", "base-file", "delayload", "dependent-load-flag", "dll-search-prefix",
             "exclude-modules-for-implib", "exclude-symbols", "file-alignment", "heap", "major-image-version",
             "major-os-version", "major-subsystem-version", "minor-image-version", "minor-os-version",
             "minor-subsystem-version", "output-def", "pdb", "section-alignment", "stack", "subsystem", "thumb-entry");
inline constexpr auto pe_without_value =
    name_set("add-stdcall-alias", "appcontainer", "bind", "compat-implib", starting("disable-auto-"),
             "disable-dynamicbase", "disable-forceinteg", "disable-high-entropy-va", "disable-large-address-aware",
             "disable-long-section-names", starting("disable-no-"), "disable-nxcompat", "disable-reloc-section",
             "disable-runtime-pseudo-reloc", "disable-stdcall-fixup", "disable-tsaware", "disable-wdmdriver", "dll",
             "dynamicbase", starting("enable-auto-"), starting("enable-extra-pe"), "enable-long-section-names",
             "enable-reloc-section", starting("enable-runtime-pseudo-reloc"), "enable-stdcall-fixup",
             "exclude-all-symbols", "export-all-symbols", "forceinteg", "functionpadmin", "guard-cf", "guard-longjmp",
             "high-entropy-va", "insert-timestamp", "isolation", "kill-at", "large-address-aware", "leading-underscore",
             "nxcompat", "seh", "support-old-code", "tsaware", "wdmdriver");

inline constexpr auto harmless_families =
    name_set(starting("warn-"), starting("print-"), starting("fix-"), starting("bp-"), starting("opt-remarks-"),
             starting("thread-count-"), starting("plt-"));

/// Those of the families that can be cut short, since they bear on a link's status or are often typed.
inline constexpr auto warnings_that_matter =
    name_set("warn-unresolved-symbols", "warn-common", "print-gc-sections", "print-map", "print-memory-usage");

/// Other linkers' options that start as one of GNU ld's does, and so must not make its abbreviations ambiguous.
inline constexpr auto foreign_to_gnu_ld =
    name_set("end-lib", "start-lib", "start-stop", "undefined-glob", "gdb-index", "why-extract", "why-live",
             "execute-only", "repro", "reproduce", "relocatable-merge-sections", "error-limit");

/// Known, and known to change the inputs or the roots in ways that the model does not follow.
inline constexpr auto not_modelled =
    name_set("C", "Xlink", "c", "cmse-implib", "directory", "discard-section", "fat-lto-objects", "mri-script",
             "remap-inputs", "remap-inputs-file", "task-link");

/// These can move an entry out from between a section's bounds, and change nothing else that is modelled.
inline constexpr auto moving_sections = name_set("enable-non-contiguous-regions", "unique");

/// A trial link leaves these out: each can write a file, or makes the output something other than ELF.
inline constexpr auto writing = name_set(
    "o", "output", "Map", "base_file", "dependency-file", "force-exe-suffix", starting("incremental"), "lto-obj-path",
    "oformat", starting("opt-remarks-"), "out-implib", starting("print-"), "repro", "reproduce", "base-file",
    "output-def", "pdb", "save-temps", "separate-debug-file", "stats", "thinlto-cache-dir", starting("thinlto-emit-"),
    "thinlto-index-only", starting("time-trace"), "why-extract");

inline constexpr auto writing_plugin_options = name_set(
    starting("cache-dir="), starting("dwo_dir="), starting("obj-path="), starting("opt-remarks-"), "save-temps",
    starting("stats-file="), starting("thinlto-emit-"), starting("thinlto-index-only"), starting("time-trace"));

}  // namespace inspect::link::gnu
