find_package(doctest REQUIRED)
add_executable(unit_tests)
add_sources_under(unit_tests ${CMAKE_CURRENT_SOURCE_DIR}/unit)
set_source_files_properties(unit/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(unit_tests PRIVATE inspect doctest::doctest ZLIB::ZLIB)
target_compile_definitions(unit_tests PRIVATE TESTDATA="${PROJECT_SOURCE_DIR}/testdata")
add_test(NAME unit COMMAND unit_tests)

# The tests that need only the library, which CI runs under the sanitizers too.
add_custom_target(library_tests DEPENDS unit_tests)
set_tests_properties(unit PROPERTIES LABELS library)

# pytest is looked for when the tests run, so that building does not need it.
foreach(suite cli interop)
  add_test(NAME ${suite} COMMAND pytest-3 ${CMAKE_CURRENT_SOURCE_DIR}/${suite})
  set_tests_properties(${suite} PROPERTIES
    ENVIRONMENT "XINSPECT=$<TARGET_FILE:xinspect>;PYTHONDONTWRITEBYTECODE=1" TIMEOUT 1500)
endforeach()

add_subdirectory(fuzz)
