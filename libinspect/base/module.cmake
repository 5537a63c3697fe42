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
  elseif(WIN32)
    # The file is an import library, and MinGW's DLLs have a prefix that Visual C++'s lack.
    cmake_path(GET file STEM stem)
    string(REGEX REPLACE "^lib" "" stem ${stem})
    set(names "\"${stem}.dll\", \"lib${stem}.dll\"")
  endif()
  string(TOUPPER ${name} macro)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/library_names/${name}.h
    CONTENT "#define INSPECT_${macro}_NAMES ${names}\n")
endfunction()

# Most runs need none of these, and each would cost every start.
find_path(ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)
find_path(LZMA_INCLUDE_DIR lzma.h REQUIRED)
find_library(LZMA_LIBRARY lzma REQUIRED)
find_path(LZ4_INCLUDE_DIR lz4frame.h REQUIRED)
find_library(LZ4_LIBRARY lz4 REQUIRED)
write_library_names(lz4 ${LZ4_LIBRARY})
write_library_names(zstd ${ZSTD_LIBRARY})
write_library_names(lzma ${LZMA_LIBRARY})
target_include_directories(inspect SYSTEM PRIVATE ${ZSTD_INCLUDE_DIR} ${LZMA_INCLUDE_DIR} ${LZ4_INCLUDE_DIR}
  ${PROJECT_BINARY_DIR}/generated)
