install(TARGETS xinspect)
install(DIRECTORY man/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 FILES_MATCHING PATTERN "*.1")
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES README.md CHANGELOG.md CONTRIBUTING.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES tools/completions/xinspect.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
  RENAME xinspect)
install(FILES tools/completions/xinspect.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions
  RENAME _xinspect)

# The stand-ins shadow nothing until the user puts their folder on PATH.
set(stand_in_dir ${CMAKE_INSTALL_LIBEXECDIR}/xinspect)
file(RELATIVE_PATH program_from_links ${CMAKE_INSTALL_FULL_LIBEXECDIR}/xinspect ${CMAKE_INSTALL_FULL_BINDIR}/xinspect)
set(stand_ins addr2line atos llvm-addr2line llvm-symbolizer)
if(WIN32)
  add_executable(stand_in support/windows/stand_in.c)
  target_compile_definitions(stand_in PRIVATE PROGRAM_FROM_HERE=L"${program_from_links}.exe")
  foreach(name IN LISTS stand_ins)
    install(PROGRAMS $<TARGET_FILE:stand_in> DESTINATION ${stand_in_dir} RENAME ${name}.exe)
  endforeach()
else()
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links)
  foreach(name IN LISTS stand_ins)
    file(CREATE_LINK ${program_from_links} ${PROJECT_BINARY_DIR}/links/${name} SYMBOLIC)
  endforeach()
  install(DIRECTORY ${PROJECT_BINARY_DIR}/links/ DESTINATION ${stand_in_dir})
endif()

include(cmake/install_library.cmake)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The xinspect maintainers")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Names the frames of a crash wherever the debug info lives, and explains a link
that loses a section.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# Loaded at run time, so dpkg-shlibdeps cannot see them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libzstd1, liblzma5, liblz4-1, libdwarf1")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libssl3 | libssl3t64, libarchive13 | libarchive13t64, libyaml-0-2, libcurl4 | libcurl4t64")
# What a program that links the static libinspect needs.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libdeflate-dev, libiberty-dev")
set(CPACK_BUILT_IN_FILES ${CLI11_INCLUDE_DIR}/CLI/CLI.hpp ${FMT_INCLUDE_DIR}/fmt/format.h
  ${JSON_INCLUDE_DIR}/nlohmann/json.hpp ${DEFLATE_LIBRARY} ${LLVM_DEMANGLE_LIBRARY} ${IBERTY_LIBRARY} ${SWIFT_DEMANGLER_DIR})
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/deb_notices.cmake)
include(CPack)
