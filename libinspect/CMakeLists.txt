add_library(inspect STATIC)
add_sources_under(inspect ${CMAKE_CURRENT_SOURCE_DIR})
add_sources_under(inspect ${PROJECT_SOURCE_DIR}/support)
# A client links whole units, so those that it may not need stay apart.
compile_together(readers ${PROJECT_SOURCE_DIR}/support base demangle formats object)
compile_together(debuginfo debuginfo)
compile_together(lookups debug_report locate store symbolize)
compile_together(shipping shipping)
compile_together(api api)
compile_together(crashes dumps images traces triage unwind)
compile_together(link link)
compile_together(dwarfdump dwarfdump)
if(WIN32)
  # windows.h has macros for many plain words, so the sources that include it stay together.
  compile_together(windows ${PROJECT_SOURCE_DIR}/support/windows)
  set_source_files_properties(${PROJECT_SOURCE_DIR}/support/http.cpp ${PROJECT_SOURCE_DIR}/support/packed.cpp
    PROPERTIES UNITY_GROUP windows)
  target_compile_definitions(inspect PUBLIC $<BUILD_INTERFACE:NOMINMAX> $<BUILD_INTERFACE:WIN32_LEAN_AND_MEAN>
    PRIVATE "INSPECT_API=__declspec(dllexport)")
endif()
precompile_common_headers(inspect base/line_source.h object/binary.h ${PROJECT_SOURCE_DIR}/support/text.h)
set_target_properties(inspect PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_compile_features(inspect PUBLIC cxx_std_20)
target_include_directories(inspect PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_include_directories(inspect SYSTEM PRIVATE
  ${DEFLATE_INCLUDE_DIR} ${JSON_INCLUDE_DIR} ${LLVM_INCLUDE_DIR} ${OPENSSL_INCLUDE_DIR} ${ARCHIVE_INCLUDE_DIR}
  ${CURL_INCLUDE_DIR})
# fmt's namespace is renamed because a client of the static library may link its own fmt.
target_include_directories(inspect SYSTEM PUBLIC $<BUILD_INTERFACE:${FMT_INCLUDE_DIR}>)
target_compile_definitions(inspect PUBLIC $<BUILD_INTERFACE:fmt=inspect_fmt>)
set_source_files_properties(${PROJECT_SOURCE_DIR}/support/fmt_library.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(inspect
  PRIVATE Threads::Threads ${DEFLATE_LIBRARY} ${LLVM_DEMANGLE_LIBRARY}
          ${CMAKE_DL_LIBS})

# A module with a dependency of its own brings it in itself.
file(GLOB module_settings CONFIGURE_DEPENDS */module.cmake)
foreach(settings IN LISTS module_settings)
  include(${settings})
endforeach()

# The shared library starts from the objects of the public API and takes only what they need from the static one, so it
# holds nothing of the link reports and does not load libdwarf.
add_library(inspect_shared SHARED "$<FILTER:$<TARGET_OBJECTS:inspect>,INCLUDE,(/api/|/unity_api_)[^/]*$>")
set_target_properties(inspect_shared PROPERTIES
  OUTPUT_NAME inspect EXPORT_NAME shared VERSION ${PROJECT_VERSION} SOVERSION 1 LINKER_LANGUAGE CXX)
target_link_libraries(inspect_shared PRIVATE inspect)
target_compile_features(inspect_shared INTERFACE cxx_std_20)
target_include_directories(inspect_shared INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# Hidden visibility does not reach the standard library's templates, nor the demanglers that come as archives.
if(APPLE)
  # Without -w the linker warns of each hidden symbol that the list's patterns match.
  target_link_options(inspect_shared PRIVATE
    LINKER:-w LINKER:-dead_strip_dylibs LINKER:-exported_symbols_list,${CMAKE_CURRENT_SOURCE_DIR}/api/exports.txt)
elseif(NOT WIN32)
  target_link_options(inspect_shared PRIVATE
    LINKER:--as-needed LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)
endif()
