add_executable(xinspect)
add_sources_under(xinspect ${CMAKE_CURRENT_SOURCE_DIR})
compile_together(link_commands link_commands stack)
precompile_common_headers(xinspect)
target_include_directories(xinspect PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(xinspect PRIVATE XINSPECT_VERSION="${PROJECT_VERSION}")
target_include_directories(xinspect SYSTEM PRIVATE ${CLI11_INCLUDE_DIR} ${JSON_INCLUDE_DIR})

# Loading the shared C++ runtime is a quarter of the time of a single lookup.
option(XINSPECT_STATIC_RUNTIME "Link the C++ runtime and libdeflate into the program" ON)
if(WIN32)
  # The limits on nesting assume the 8 MiB of stack that other systems give a main thread.
  target_link_options(xinspect PRIVATE LINKER:--stack,8388608)
elseif(XINSPECT_STATIC_RUNTIME AND NOT APPLE)
  target_link_options(xinspect PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed)
  cmake_path(REPLACE_EXTENSION DEFLATE_LIBRARY .a OUTPUT_VARIABLE deflate_archive)
  if(EXISTS ${deflate_archive})
    # The library comes twice, so that its calls are met before its own link to the shared libdeflate is.
    target_link_libraries(xinspect PRIVATE inspect ${deflate_archive})
  endif()
endif()
target_link_libraries(xinspect PRIVATE inspect)

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  # A lookup calls functions all over the program, and mapping their pages would be a sixth of its time. GNU ld has no
  # option for an order file, so it becomes a script. tools/order-functions.sh writes the file.
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS startup.order)
  file(STRINGS startup.order functions)
  list(TRANSFORM functions REPLACE ".+" ".text.\\0 .text.startup.\\0")
  list(JOIN functions "\n" sections)
  file(CONFIGURE OUTPUT startup.ld CONTENT "SECTIONS { .text.first : { *(${sections}) } } INSERT BEFORE .text;\n")
  set(script ${CMAKE_CURRENT_BINARY_DIR}/startup.ld)
  # gold and mold do not know INSERT.
  include(CheckLinkerFlag)
  check_linker_flag(CXX LINKER:-T,${script} XINSPECT_CAN_ORDER)
  if(XINSPECT_CAN_ORDER)
    target_link_options(xinspect PRIVATE "$<$<CONFIG:Release>:LINKER:-T,${script}>")
    set_property(TARGET xinspect APPEND PROPERTY LINK_DEPENDS ${script})
  endif()
  target_link_options(xinspect PRIVATE LINKER:--gc-sections)
endif()
