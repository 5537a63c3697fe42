include(CMakePackageConfigHelpers)

install(TARGETS xinspect)
install(DIRECTORY man/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 FILES_MATCHING PATTERN "*.1")
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES tools/completions/xinspect.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
  RENAME xinspect)
install(FILES tools/completions/xinspect.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions
  RENAME _xinspect)

# The stand-ins shadow nothing until the user puts their folder on PATH.
set(stand_in_dir ${CMAKE_INSTALL_LIBEXECDIR}/xinspect)
file(RELATIVE_PATH program_from_links ${CMAKE_INSTALL_FULL_LIBEXECDIR}/xinspect ${CMAKE_INSTALL_FULL_BINDIR}/xinspect)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links)
foreach(name addr2line atos llvm-symbolizer)
  file(CREATE_LINK ${program_from_links} ${PROJECT_BINARY_DIR}/links/${name} SYMBOLIC)
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/links/ DESTINATION ${stand_in_dir})

# find_package(inspect) gives inspect::inspect.
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/inspect)
install(TARGETS inspect EXPORT inspect-targets)
install(DIRECTORY include/inspect TYPE INCLUDE)
install(EXPORT inspect-targets NAMESPACE inspect:: DESTINATION ${package_dir})
write_basic_package_version_file(inspect-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/inspect-config.cmake ${PROJECT_BINARY_DIR}/inspect-config-version.cmake DESTINATION ${package_dir})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The xinspect maintainers")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Names the frames of a crash wherever the debug info lives, and explains a link
that loses a section.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Loaded at run time, so dpkg-shlibdeps cannot see it.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libdebuginfod1)
# What a program that links the static libinspect needs.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "zlib1g-dev, libdeflate-dev, libzstd-dev, liblzma-dev, libdwarf-dev, llvm-dev")
include(CPack)
