find_package(doctest REQUIRED)
find_package(ZLIB REQUIRED)
# The time of these tests goes on compiling them, and on the library that they call.
add_compile_options($<$<CONFIG:Release>:-O0>)

add_library(doctest_main OBJECT main.cpp)
target_link_libraries(doctest_main PUBLIC doctest::doctest)

add_executable(unit_tests)
add_sources_under(unit_tests ${CMAKE_CURRENT_SOURCE_DIR}/unit)
target_link_libraries(unit_tests PRIVATE inspect doctest_main ZLIB::ZLIB)
target_compile_definitions(unit_tests PRIVATE TESTDATA="${PROJECT_SOURCE_DIR}/testdata")
add_test(NAME unit COMMAND unit_tests)

# The tests that need only the library, which CI runs under the sanitizers too.
add_custom_target(library_tests DEPENDS unit_tests)
set_tests_properties(unit PROPERTIES LABELS library)

# A client of the shared library, which sees only the public headers.
add_executable(api_tests api/process_test.cpp api/session_test.cpp)
target_link_libraries(api_tests PRIVATE inspect_shared doctest_main Threads::Threads)
target_compile_definitions(api_tests PRIVATE TESTDATA="${PROJECT_SOURCE_DIR}/testdata")
add_test(NAME api COMMAND api_tests)
add_dependencies(library_tests api_tests)
set_tests_properties(api PROPERTIES LABELS library)

# pytest is looked for when the tests run, so that building does not need it. A file's tests share what it builds, so
# each file goes to one worker.
add_test(NAME pytest COMMAND pytest-3 --numprocesses auto --dist loadfile interop cli
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(pytest PROPERTIES
  TIMEOUT 2400 ENVIRONMENT
  "XINSPECT=$<TARGET_FILE:xinspect>;XINSPECT_SKIP_LIST=${PROJECT_BINARY_DIR}/skipped-tests.txt;PYTHONDONTWRITEBYTECODE=1")

add_subdirectory(fuzz)
