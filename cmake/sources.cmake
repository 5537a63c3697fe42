# Most of a small file's compile time goes on the same headers and templates as its neighbours', so each layer is
# compiled as one unit. That makes a full build much faster, and lets the compiler inline across a layer.
# Names in unnamed namespaces must therefore differ within a unit.
option(XINSPECT_UNITY "Compile each layer as one unit; turn it off for quick rebuilds while editing" ON)

set(other_system windows)
if(WIN32)
  set(other_system posix)
endif()

# Makes one unit of every .cpp file under the folders that follow its name.
function(compile_together unit)
  foreach(folder IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH folder)
    file(GLOB_RECURSE sources ${folder}/*.cpp)
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${unit})
  endforeach()
endfunction()

# Gives `target` every .cpp file under `folder` but those for another system. They form one unit, unless
# compile_together() then moves them.
function(add_sources_under target folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/support/${other_system}/[^/]*$")
  target_sources(${target} PRIVATE ${sources})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${XINSPECT_UNITY} UNITY_BUILD_MODE GROUP)
  cmake_path(GET folder FILENAME unit)
  compile_together(${unit} ${folder})
endfunction()

# CMAKE_DISABLE_PRECOMPILE_HEADERS turns this off.
function(precompile_common_headers target)
  target_precompile_headers(${target} PRIVATE <algorithm> <atomic> <chrono> <filesystem> <functional> <map> <memory>
    <mutex> <optional> <ranges> <set> <span> <string> <unordered_map> <variant> <vector> <fmt/format.h> ${ARGN})
endfunction()
