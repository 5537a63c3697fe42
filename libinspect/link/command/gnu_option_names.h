// The options of lld, GNU ld, gold and mold, as is_listed() takes them. One that is in no list makes the cause unknown.
#pragma once

#include <string_view>

namespace inspect::gc::gnu {

/// The value is joined by `=` or is the next word.
inline constexpr std::string_view with_value =
    "A F G I L O P R T Y b c e f h l m o u y z Map Tbss Tdata Tldata-segment Trodata-segment Ttext Ttext-segment "
    "architecture assert audit auxiliary call-graph-ordering-file chroot compress-debug-sections compress-sections dT "
    "default-script defsym depaudit dependency-file dynamic-linker dynamic-list entry error-handling-script "
    "error-limit exclude-libs export-dynamic-symbol export-dynamic-symbol-list filler filter fini format gpsize "
    "hash-size hash-style icf icf-iterations image-base in-implib init just-symbols keep-unique library library-path "
    "mllvm mri-script oformat opt-remarks-filename opt-remarks-format opt-remarks-passes orphan-handling out-implib "
    "output pack-dyn-relocs plugin plugin-opt print-symbol-counts print-symbol-order remap-inputs remap-inputs-file "
    "reproduce require-defined retain-symbols-file rpath rpath-link rsp-quoting script section-align section-order "
    "section-ordering-file section-start soname sort-section spare-dynamic-tags split-stack-adjust-size "
    "stub-group-size symbol-ordering-file sysroot target2 task-link thinlto-cache-policy thread-count trace-symbol "
    "undefined undefined-glob unresolved-symbols version-exports-section version-script wrap";

/// Any value is joined by `=`. Each may start with `no-`.
inline constexpr std::string_view without_value =
    "( ) E EB EL M N Qy S Ur V X d dc dn dp dy g i n q r s t v x Bdynamic Bgroup Bno-symbolic Bshareable Bstatic "
    "Bsymbolic* accept-unknown-input-arch add-needed allow-multiple-definition allow-shlib-undefined "
    "apply-dynamic-relocs as-needed be8 branch-to-branch build-id* call-graph-profile-sort call_shared "
    "check-dynamic-relocations check-sections cmse-implib color-diagnostics copy-dt-needed-entries cref "
    "ctf-share-types ctf-variables ctors-in-init-array debug-names default-imported-symver default-symver "
    "define-common demangle dependent-libraries detect-odr-violations disable-new-dtags disable-verify discard-all "
    "discard-locals discard-none dynamic-linker dynamic-list-cpp-new dynamic-list-cpp-typeinfo dynamic-list-data "
    "eh-frame-hdr embedded-relocs emit-relocs enable-new-dtags enable-non-contiguous-regions end-group end-lib "
    "enum-size-warning error-execstack error-rwx-segments error-unresolved-symbols execute-only export-dynamic "
    "fat-lto-objects fatal-warnings flto flto-partition fno-lto force-group-allocation fork fortran-common fuse-ld "
    "gc-keep-exported gc-sections gdb-index gnu-unique ignore-data-address-equality "
    "ignore-function-address-equality incremental keep-files-mapped keep-memory ld-generated-unwind-info long-plt "
    "lto-* map-whole-files max-cache-size merge-exidx-entries mmap-output-file nmagic noinhibit-exec non_shared "
    "nostdlib omagic optimize-bb-jumps package-metadata perf pic-executable pic-veneer pie pop-state "
    "posix-fallocate push-state quick-exit reduce-memory-overheads relax* relocatable repro rosegment save-temps "
    "secure-plt separate-debug-file shared shuffle-sections sort-common start-group start-lib start-stop static "
    "stats strip-all strip-debug target1-abs target1-rel thinlto-* threads time-trace* toc-optimize trace "
    "traditional-format undefined undefined-version unique use-android-relr-tags use-blx verbose warnings "
    "wchar-size-warning whole-archive why-extract why-live";

inline constexpr std::string_view harmless_families = "warn-* print-* fix-* bp-* opt-remarks-* thread-count-* plt-*";

/// Known, and known to change the inputs or the roots in ways that the model does not follow.
inline constexpr std::string_view not_modelled =
    "R b c chroot cmse-implib dT default-script dynamic-list-cpp-new dynamic-list-cpp-typeinfo dynamic-list-data "
    "enable-non-contiguous-regions fat-lto-objects format just-symbols mri-script remap-inputs remap-inputs-file "
    "task-link unique";

/// `--verify` leaves these out: each writes a file, or makes the output something other than ELF.
inline constexpr std::string_view writing =
    "o output Map dependency-file incremental lto-obj-path oformat opt-remarks-* out-implib print-archive-stats "
    "print-gc-sections print-icf-sections print-symbol-counts print-symbol-order repro reproduce save-temps "
    "separate-debug-file stats thinlto-cache-dir thinlto-emit-* thinlto-index-only time-trace* why-extract";

inline constexpr std::string_view writing_plugin_options =
    "cache-dir=* dwo_dir=* obj-path=* opt-remarks-* save-temps stats-file=* thinlto-emit-* thinlto-index-only* "
    "time-trace*";

}  // namespace inspect::gc::gnu
