cmake_minimum_required(VERSION 3.20)
project(xinspect VERSION 0.2.0 DESCRIPTION "Symbolizer and linker diagnostics for Mach-O, ELF and PE" LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# -O3 takes far longer to compile, and measures no faster.
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
option(BUILD_TESTING "Build the tests" ON)
option(XINSPECT_WERROR "Treat warnings as errors" $ENV{XINSPECT_WERROR})
option(XINSPECT_BUNDLED "Load the on-demand libraries from where tools/package.sh bundles them" OFF)
add_compile_definitions($<$<BOOL:${XINSPECT_BUNDLED}>:INSPECT_BUNDLED>)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Records are often built with designated initialisers that leave the other fields at their defaults.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${XINSPECT_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # In a unity build GCC takes each source for a header, where a member's type must not be in an unnamed namespace.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)
  # On x86 GCC clears a small record with a `rep` instruction, which takes longer to start than a few stores take.
  include(CheckCXXCompilerFlag)
  check_cxx_compiler_flag(-mstringop-strategy=libcall XINSPECT_HAS_STRINGOP_STRATEGY)
  if(XINSPECT_HAS_STRINGOP_STRATEGY)
    add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-mstringop-strategy=libcall>)
  endif()
  if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # GCC 12 reports impossible overlaps and sizes inside std::string's own code (GCC bug 105329).
    add_compile_options(-Wno-restrict -Wno-stringop-overread)
  else()
    # From GCC 13 this warns of any function that takes a temporary and returns a reference to something else.
    add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-dangling-reference>)
  endif()
elseif(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  # libstdc++ 12's stable_sort calls a function that it has itself deprecated.
  add_compile_options(-Wno-deprecated-declarations)
endif()

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  # The linker can then leave out what the program never calls, and put together what it calls first.
  add_compile_options(-ffunction-sections)
endif()

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/sources.cmake)
add_subdirectory(libinspect)
add_subdirectory(tools/xinspect)
include(cmake/install.cmake)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(test)
endif()
