# inspect::inspect is a static library, so a program that uses it links its dependencies too.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/inspect-targets.cmake)
