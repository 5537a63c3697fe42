# Debian 12 has no Swift toolchain, but it has the sources of Apple's demangler inside a Rust crate. macOS has the
# library itself.
set(adapter ${CMAKE_CURRENT_LIST_DIR}/swift_built_in.cpp)
set_source_files_properties(${adapter} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(APPLE)
  return()
endif()

file(GLOB crate_folders /usr/share/cargo/registry/symbolic-demangle-*/vendor/swift)
find_path(SWIFT_DEMANGLER_DIR lib/Demangling/NodePrinter.cpp PATHS ${crate_folders} NO_DEFAULT_PATH
  NO_CMAKE_FIND_ROOT_PATH)
if(NOT SWIFT_DEMANGLER_DIR)
  message(STATUS "No sources of Swift's demangler: Swift names will need an installed Swift toolchain")
  return()
endif()

set(copies ${CMAKE_CURRENT_BINARY_DIR}/swift)

# Makes a copy of `source`. The other arguments are pairs of a pattern and its replacement, in which SEMICOLON stands for
# that character. The build stops if a pattern is not there.
function(patch_swift source)
  file(READ ${SWIFT_DEMANGLER_DIR}/${source} text)
  while(ARGN)
    list(POP_FRONT ARGN from to)
    if(NOT text MATCHES "${from}")
      message(FATAL_ERROR "${SWIFT_DEMANGLER_DIR}/${source} has no ${from}")
    endif()
    string(REGEX REPLACE "${from}" "${to}" text "${text}")
  endwhile()
  string(REPLACE SEMICOLON ";" text "${text}")
  file(CONFIGURE OUTPUT ${copies}/${source} CONTENT "@text@" @ONLY)
endfunction()

# The crate changed one call so that the simplified form has no argument labels. Apple's tools print them, as in
# `Till.init(items:)`, so the change is undone.
patch_swift(lib/Demangling/NodePrinter.cpp
  "if \\(Options.ShowFunctionArgumentTypes\\) {[ \n]*(printFunctionParameters\\([^\n]*)true\\)"
  "{ \\1Options.ShowFunctionArgumentTypes)"
  "fprintf\\(stderr, .fatal error" "inspect::swift_built_in::give_up()SEMICOLON \\0")
# Each look at a node, piece of output and block of memory is charged to the meter. See swift_checks/assert.h.
set(look "inspect::swift_built_in::look_at(this)SEMICOLON \\0")
patch_swift(include/swift/Demangling/Demangle.h "return NodeKind" ${look} "return NodePayloadKind ==" ${look}
  "Stream.append\\(Value" "inspect::swift_built_in::print(Value.size())SEMICOLON \\0")
patch_swift(include/swift/Demangling/Demangler.h
  "Slab \\*newSlab =" "inspect::swift_built_in::charge(AllocSize)SEMICOLON \\0")
patch_swift(lib/Demangling/Demangler.cpp "switch \\(NodePayloadKind\\)" ${look})

set(swift_sources Context ManglingUtils NodeDumper OldDemangler Punycode Remangler)
list(TRANSFORM swift_sources REPLACE ".+" "${SWIFT_DEMANGLER_DIR}/lib/Demangling/\\0.cpp")
list(APPEND swift_sources ${copies}/lib/Demangling/Demangler.cpp ${copies}/lib/Demangling/NodePrinter.cpp)
target_sources(inspect PRIVATE ${swift_sources})

# The namespaces are renamed because a client of the static library may link its own LLVM or Swift runtime. Optimising it
# would add much to the time of a build, for names that are each demangled once.
set_source_files_properties(${swift_sources} ${adapter} PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON
  SKIP_PRECOMPILE_HEADERS ON
  INCLUDE_DIRECTORIES "${CMAKE_CURRENT_LIST_DIR}/swift_checks;${copies}/include;${SWIFT_DEMANGLER_DIR}/include"
  COMPILE_DEFINITIONS
  "INSPECT_HAVE_SWIFT_SOURCES;LLVM_DISABLE_ABI_BREAKING_CHECKS_ENFORCING=1;llvm=inspect_swift_llvm;swift=inspect_swift"
  COMPILE_OPTIONS "-w;-O0;-UNDEBUG;-fno-delete-null-pointer-checks;-fno-sanitize=undefined")
# They use std::result_of, which libc++ no longer has in C++20.
set_property(SOURCE ${swift_sources} APPEND PROPERTY COMPILE_OPTIONS -std=c++17)
