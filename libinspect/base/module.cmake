# Writes library_names/NAME.h, whose macro has the names by which to load `library` on demand: its soname, and then its
# path here.
function(write_library_names name library)
  file(REAL_PATH ${library} file)
  set(names "\"${library}\"")
  if(file MATCHES "/([^/]+\\.so\\.[0-9]+)[.0-9]*$")
    set(names "\"${CMAKE_MATCH_1}\"")
    if(NOT XINSPECT_BUNDLED)
      string(APPEND names ", \"${file}\"")
    endif()
  endif()
  string(TOUPPER ${name} macro)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/library_names/${name}.h
    CONTENT "#define INSPECT_${macro}_NAMES ${names}\n")
endfunction()

# Most runs need neither, and each would cost every start.
find_path(ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)
find_path(LZMA_INCLUDE_DIR lzma.h REQUIRED)
find_library(LZMA_LIBRARY lzma REQUIRED)
write_library_names(zstd ${ZSTD_LIBRARY})
write_library_names(lzma ${LZMA_LIBRARY})
target_include_directories(inspect SYSTEM PRIVATE ${ZSTD_INCLUDE_DIR} ${LZMA_INCLUDE_DIR} ${PROJECT_BINARY_DIR}/generated)
