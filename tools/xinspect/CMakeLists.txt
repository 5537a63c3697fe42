add_executable(xinspect)
add_sources_under(xinspect ${CMAKE_CURRENT_SOURCE_DIR})
compile_together(link_commands link_commands stack)
precompile_common_headers(xinspect)
target_include_directories(xinspect PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(xinspect PRIVATE XINSPECT_VERSION="${PROJECT_VERSION}")
target_include_directories(xinspect SYSTEM PRIVATE ${CLI11_INCLUDE_DIR} ${JSON_INCLUDE_DIR})
target_link_libraries(xinspect PRIVATE inspect)

# Loading the shared C++ runtime is a quarter of the time of a single lookup.
option(XINSPECT_STATIC_RUNTIME "Link the C++ runtime into the program" ON)
if(WIN32)
  # The limits on nesting assume the 8 MiB of stack that other systems give a main thread.
  target_link_options(xinspect PRIVATE LINKER:--stack,8388608)
elseif(XINSPECT_STATIC_RUNTIME AND NOT APPLE)
  target_link_options(xinspect PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed)
endif()
