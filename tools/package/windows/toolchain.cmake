# Cross-compiles for Windows x86-64 with clang, and Debian's MinGW-w64 with its libstdc++. clang is much the faster.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(target x86_64-w64-mingw32)

set(release "")
if(DEFINED ENV{XINSPECT_LLVM})
  set(release -$ENV{XINSPECT_LLVM})
endif()
set(CMAKE_C_COMPILER clang${release})
set(CMAKE_CXX_COMPILER clang++${release})
set(CMAKE_RC_COMPILER ${target}-windres)
set(CMAKE_C_COMPILER_TARGET ${target})
set(CMAKE_CXX_COMPILER_TARGET ${target})

# clang would take the other of Debian's two builds of libstdc++, which has no threads.
execute_process(COMMAND ${target}-gcc-posix -print-libgcc-file-name OUTPUT_VARIABLE libgcc COMMAND_ERROR_IS_FATAL ANY)
cmake_path(GET libgcc PARENT_PATH gcc_folder)
set(headers ${gcc_folder}/include/c++)
set(CMAKE_C_FLAGS_INIT "-ffunction-sections -fdata-sections")
# Thread-local variables must be Windows' own. With GCC's kind (-femulated-tls), a thread's are freed before their
# destructors run. That libstdc++ has GCC's kind in std::call_once, so code that uses it or <future> does not link.
set(CMAKE_CXX_FLAGS_INIT "-nostdinc++ -isystem ${headers} -isystem ${headers}/${target} -isystem ${headers}/backward")
set(CMAKE_EXE_LINKER_FLAGS_INIT "-fuse-ld=lld -L${gcc_folder} -static -pthread -Wl,--gc-sections,--no-insert-timestamp")
set(CMAKE_SHARED_LINKER_FLAGS_INIT ${CMAKE_EXE_LINKER_FLAGS_INIT})

set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
