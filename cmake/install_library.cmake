include(CMakePackageConfigHelpers)

install(TARGETS inspect_shared EXPORT inspect-targets)
# A client of the static library would need the build's own dependencies, which a bundle does not have.
if(NOT XINSPECT_BUNDLED)
  install(TARGETS inspect EXPORT inspect-targets)
endif()
install(DIRECTORY include/inspect TYPE INCLUDE)

# find_package(inspect) gives inspect::inspect, which is static, and inspect::shared.
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/inspect)
install(EXPORT inspect-targets NAMESPACE inspect:: DESTINATION ${package_dir})
write_basic_package_version_file(inspect-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/inspect-config.cmake ${PROJECT_BINARY_DIR}/inspect-config-version.cmake DESTINATION ${package_dir})

# pkg-config needs files and flags where CMake has targets, and the C++ runtime for a client that is written in C.
get_target_property(private_libraries inspect LINK_LIBRARIES)
list(FILTER private_libraries INCLUDE REGEX "^/")
list(APPEND private_libraries -pthread)
foreach(name IN LISTS CMAKE_DL_LIBS CMAKE_CXX_IMPLICIT_LINK_LIBRARIES)
  if(name MATCHES "^(dl|m|stdc\\+\\+|c\\+\\+)$")
    list(APPEND private_libraries -l${name})
  endif()
endforeach()
list(JOIN private_libraries " " private_libraries)
if(XINSPECT_BUNDLED)
  set(private_libraries "")
endif()
file(RELATIVE_PATH prefix_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
configure_file(cmake/inspect.pc.in inspect.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/inspect.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

configure_file(cmake/install_python.cmake.in install_python.cmake @ONLY)
if(WIN32)
  install(CODE "set(shared_library_name \"$<TARGET_FILE_NAME:inspect_shared>\")")
else()
  install(CODE "set(shared_library_name \"$<TARGET_SONAME_FILE_NAME:inspect_shared>\")")
endif()
install(SCRIPT ${PROJECT_BINARY_DIR}/install_python.cmake)
