# The first sets NDEBUG for LLVM's headers, and the second may be compiled for another C++ library.
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/itanium.cpp ${CMAKE_CURRENT_LIST_DIR}/llvm_shim.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
if(WIN32)
  # Otherwise those headers take the demangler to be in a DLL.
  set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/itanium.cpp ${CMAKE_CURRENT_LIST_DIR}/llvm_shim.cpp
    PROPERTIES COMPILE_DEFINITIONS LLVM_BUILD_STATIC)
endif()

# Linux distributions build LLVM for libstdc++, whose std::string_view is laid out differently from libc++'s.
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(_LIBCPP_VERSION version XINSPECT_USES_LIBCXX)
if(XINSPECT_USES_LIBCXX)
  file(STRINGS ${LLVM_DEMANGLE_LIBRARY} libstdcxx_symbols REGEX "_ZNSt7__cxx11" LIMIT_COUNT 1)
  if(libstdcxx_symbols)
    set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/llvm_shim.cpp PROPERTIES COMPILE_OPTIONS -stdlib=libstdc++)
    # libc++'s runtime comes first, so that it is the one that throws and catches.
    target_link_libraries(inspect PRIVATE c++ c++abi -l:libstdc++.so.6)
  endif()
endif()

find_path(IBERTY_INCLUDE_DIR libiberty/demangle.h)
find_library(IBERTY_LIBRARY iberty)
if(IBERTY_INCLUDE_DIR AND IBERTY_LIBRARY)
  set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/gnu_schemes.cpp PROPERTIES
    COMPILE_DEFINITIONS INSPECT_HAVE_LIBIBERTY)
  target_include_directories(inspect SYSTEM PRIVATE ${IBERTY_INCLUDE_DIR})
  target_link_libraries(inspect PRIVATE ${IBERTY_LIBRARY})
else()
  message(STATUS "No libiberty: Ada and D names stay mangled, and addr2line spells C++ names as LLVM does")
endif()

include(${CMAKE_CURRENT_LIST_DIR}/metered.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/swift.cmake)
