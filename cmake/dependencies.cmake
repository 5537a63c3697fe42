# Everything comes from the system; docs/dependencies.md gives each library's job and licence.

# CMake does not search every place where Homebrew may be, and Homebrew keeps LLVM out of its own prefix.
find_program(HOMEBREW brew)
if(APPLE AND HOMEBREW)
  execute_process(COMMAND ${HOMEBREW} --prefix OUTPUT_VARIABLE homebrew_prefix OUTPUT_STRIP_TRAILING_WHITESPACE)
  list(APPEND CMAKE_PREFIX_PATH ${homebrew_prefix})
endif()

find_package(Threads REQUIRED)

find_path(CLI11_INCLUDE_DIR CLI/CLI.hpp REQUIRED)
find_path(JSON_INCLUDE_DIR nlohmann/json.hpp REQUIRED)
find_path(FMT_INCLUDE_DIR fmt/format-inl.h REQUIRED)
find_path(DEFLATE_INCLUDE_DIR libdeflate.h REQUIRED)
find_library(DEFLATE_LIBRARY deflate REQUIRED)

# These are loaded on demand, so only their headers are needed.
find_path(ARCHIVE_INCLUDE_DIR archive_entry.h PATHS ${homebrew_prefix}/opt/libarchive/include REQUIRED)
find_path(CURL_INCLUDE_DIR curl/curl.h REQUIRED)
if(NOT APPLE AND NOT WIN32)
  find_path(OPENSSL_INCLUDE_DIR openssl/sha.h REQUIRED)
endif()

# LLVM's own CMake package needs all of LLVM to be installed. Its demangler stands alone, under Debian's versioned prefix.
file(GLOB llvm_prefixes /usr/lib/llvm-*)
list(SORT llvm_prefixes COMPARE NATURAL ORDER DESCENDING)
find_library(LLVM_DEMANGLE_LIBRARY LLVMDemangle PATHS ${llvm_prefixes} ${homebrew_prefix}/opt/llvm
  PATH_SUFFIXES lib REQUIRED)
cmake_path(GET LLVM_DEMANGLE_LIBRARY PARENT_PATH llvm_library_dir)
find_path(LLVM_INCLUDE_DIR llvm/Demangle/Demangle.h HINTS ${llvm_library_dir}/../include REQUIRED)
