# CPack runs this on the staged files of the .deb, which gets the notices of the packages whose code is built into it.
foreach(file IN LISTS CPACK_BUILT_IN_FILES)
  if(NOT EXISTS ${file})
    continue()
  endif()
  file(REAL_PATH ${file} file)
  execute_process(COMMAND dpkg-query --search ${file} OUTPUT_VARIABLE owner COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "^[^:,]+" owner "${owner}")
  execute_process(COMMAND python3 -B ${CMAKE_CURRENT_LIST_DIR}/../tools/package/notices.py
    ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX} debian ${owner} COMMAND_ERROR_IS_FATAL ANY)
endforeach()
