# The libraries that conda-forge lacks for Windows, or builds with 50 MB of others, from Debian's sources. Only the
# parts that xinspect uses are built, and the libraries' own scripts would spend minutes asking about one known system.
# Each NAME_SOURCE is a source package's folder, and CONDA is the `Library` folder of conda-forge's packages.
cmake_minimum_required(VERSION 3.20)
project(windows_libraries LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 17)
add_compile_options(-w -DNDEBUG -ferror-limit=3)
add_link_options(-s)

# add_library_from(NAME KIND FOLDER PATTERN...)
function(add_library_from name kind folder)
  list(TRANSFORM ARGN PREPEND ${folder}/)
  file(GLOB sources ${ARGN})
  add_library(${name} ${kind} ${sources})
  target_include_directories(${name} PRIVATE ${folder})
  install(TARGETS ${name})
endfunction()

# write_config(NAME DEFINITION...) gives the library a config.h. A definition with no value has the value 1.
function(write_config name)
  list(TRANSFORM ARGN APPEND " 1" REGEX "^[^ ]+$")
  list(TRANSFORM ARGN PREPEND "#define ")
  list(JOIN ARGN "\n" text)
  file(CONFIGURE OUTPUT ${name}/config.h CONTENT "${text}\n")
  target_include_directories(${name} PRIVATE ${PROJECT_BINARY_DIR}/${name})
  target_compile_definitions(${name} PRIVATE HAVE_CONFIG_H)
endfunction()

add_library_from(deflate STATIC ${LIBDEFLATE_SOURCE} lib/*.c lib/x86/*.c)
# Its code for AVX-512 names a feature that clang 22 no longer has.
target_compile_options(deflate PRIVATE -O2 -DLIBDEFLATE_ASSEMBLER_DOES_NOT_SUPPORT_AVX512VNNI
  -DLIBDEFLATE_ASSEMBLER_DOES_NOT_SUPPORT_VPCLMULQDQ)
install(FILES ${LIBDEFLATE_SOURCE}/libdeflate.h TYPE INCLUDE)

add_library_from(LLVMDemangle STATIC ${LLVM_SOURCE} lib/Demangle/*.cpp)
target_include_directories(LLVMDemangle PRIVATE ${LLVM_INCLUDE_DIR})
target_compile_options(LLVMDemangle PRIVATE -O2 -fno-exceptions -DLLVM_BUILD_STATIC)

# Only these files have the linking exception.
add_library_from(iberty STATIC ${LIBIBERTY_SOURCE}/libiberty cp-demangle.c cplus-dem.c d-demangle.c)
write_config(iberty HAVE_LIMITS_H HAVE_STDLIB_H HAVE_STRING_H)
target_include_directories(iberty PRIVATE .. ${LIBIBERTY_SOURCE}/include)
target_compile_options(iberty PRIVATE -O2 -std=gnu17)
# Only its demangler for Ada is called, but the linker wants a definition for all that the others use.
set_source_files_properties(${LIBIBERTY_SOURCE}/libiberty/cplus-dem.c PROPERTIES COMPILE_DEFINITIONS
  "xmalloc=malloc;xstrdup=_strdup;rust_demangle=cplus_demangle_v3;dlang_demangle=cplus_demangle_v3")
install(FILES ${LIBIBERTY_SOURCE}/include/ansidecl.h ${LIBIBERTY_SOURCE}/include/demangle.h
  ${LIBIBERTY_SOURCE}/include/libiberty.h DESTINATION include/libiberty)

# xinspect hands it sections that are already unpacked.
add_library_from(dwarf SHARED ${DWARFUTILS_SOURCE}/src/lib/libdwarf *.c)
file(STRINGS ${DWARFUTILS_SOURCE}/src/lib/libdwarf/libdwarf.h version REGEX "define DW_LIBDWARF_VERSION ")
string(REGEX MATCH "\".*\"" version "${version}")
write_config(dwarf HAVE_FCNTL_H HAVE_STDINT_H HAVE_SYS_STAT_H HAVE_SYS_TYPES_H "PACKAGE_VERSION ${version}")
target_compile_options(dwarf PRIVATE -O1 -DLIBDWARF_BUILD)
install(FILES ${DWARFUTILS_SOURCE}/src/lib/libdwarf/dwarf.h ${DWARFUTILS_SOURCE}/src/lib/libdwarf/libdwarf.h
  DESTINATION include/libdwarf)

# It decodes one instruction for each crash, so it is not worth optimising.
add_library_from(capstone SHARED ${CAPSTONE_SOURCE} *.c arch/AArch64/*.c arch/ARM/*.c arch/PowerPC/*.c arch/RISCV/*.c
  arch/SystemZ/*.c arch/X86/*.c)
target_include_directories(capstone PRIVATE ${CAPSTONE_SOURCE}/include)
target_compile_definitions(capstone PRIVATE CAPSTONE_USE_SYS_DYN_MEM CAPSTONE_X86_ATT_DISABLE CAPSTONE_HAS_ARM
  CAPSTONE_HAS_ARM64 CAPSTONE_HAS_POWERPC CAPSTONE_HAS_RISCV CAPSTONE_HAS_SYSZ CAPSTONE_HAS_X86)
install(DIRECTORY ${CAPSTONE_SOURCE}/include/capstone TYPE INCLUDE)

# TLS and its certificates are the system's. curl supports being compiled as one unit, and has its own settings for Windows.
add_library_from(curl SHARED ${CURL_SOURCE}/lib *.c */*.c)
set_target_properties(curl PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(curl PRIVATE ${CURL_SOURCE}/include ${CONDA}/include)
target_compile_definitions(curl PRIVATE BUILDING_LIBCURL HTTP_ONLY USE_SCHANNEL USE_WINDOWS_SSPI USE_IPV6 USE_WIN32_IDN
  HAVE_LIBZ UNICODE _UNICODE CURL_DISABLE_WEBSOCKETS)
target_link_libraries(curl PRIVATE ${CONDA}/lib/zlib.lib bcrypt crypt32 iphlpapi normaliz secur32 ws2_32)
install(DIRECTORY ${CURL_SOURCE}/include/curl TYPE INCLUDE FILES_MATCHING PATTERN *.h)

set(parts acl check_magic cmdline cryptor entry entry_sparse entry_xattr hmac options ppmd8 random rb read
  read_add_passphrase read_open_memory read_set_options string string_sprintf util virtual windows)
foreach(filter bzip2 gzip)
  list(APPEND parts read_support_filter_${filter})
endforeach()
foreach(format ar cab empty raw tar zip)
  list(APPEND parts read_support_format_${format})
endforeach()
list(TRANSFORM parts REPLACE ".+" "archive_\\0.c")
add_library_from(archive SHARED ${LIBARCHIVE_SOURCE}/libarchive ${parts})
set_target_properties(archive PROPERTIES PREFIX "")
set(features BCRYPT_H BZLIB_H CTYPE_H EILSEQ ERRNO_H FCNTL_H FSTAT INTMAX_T INTTYPES_H IO_H LIBBZ2 LIBLZMA LIBZ LIBZSTD
  LIMITS_H LOCALE_H LZMA_H MBRTOWC MEMMOVE SETLOCALE STDARG_H STDINT_H STDLIB_H STRCHR STRDUP STRING_H STRRCHR SYS_STAT_H
  SYS_TYPES_H TIME_H UINTMAX_T UNISTD_H WCHAR_H WCHAR_T WCRTOMB WCSCPY WCSLEN WINCRYPT_H WMEMCMP WMEMCPY WMEMMOVE ZLIB_H
  ZSTD_H DECL_INT32_MAX DECL_INT32_MIN DECL_INT64_MAX DECL_INT64_MIN DECL_INTMAX_MAX DECL_INTMAX_MIN DECL_SIZE_MAX
  DECL_SSIZE_MAX DECL_UINT32_MAX DECL_UINT64_MAX DECL_UINTMAX_MAX)
list(TRANSFORM features PREPEND HAVE_)
write_config(archive ${features} __LIBARCHIVE_CONFIG_H_INCLUDED "SIZEOF_WCHAR_T 2" "gid_t short" "uid_t short" "id_t short")
target_include_directories(archive PRIVATE ${CONDA}/include)
target_compile_options(archive PRIVATE -O1)
target_link_libraries(archive PRIVATE bcrypt ${CONDA}/lib/libbz2.lib ${CONDA}/lib/lzma.lib ${CONDA}/lib/zlib.lib
  ${CONDA}/lib/zstd.lib)
install(FILES ${LIBARCHIVE_SOURCE}/libarchive/archive.h ${LIBARCHIVE_SOURCE}/libarchive/archive_entry.h TYPE INCLUDE)
