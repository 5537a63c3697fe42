# libdwarf is LGPL, and few runs need it, so it is loaded on demand.
# Its headers lie in a folder whose name changes with its version.
find_path(LIBDWARF_INCLUDE_DIR libdwarf.h PATH_SUFFIXES libdwarf libdwarf-0 libdwarf-2 REQUIRED)
find_library(LIBDWARF_LIBRARY dwarf REQUIRED)
target_include_directories(inspect SYSTEM PRIVATE ${LIBDWARF_INCLUDE_DIR})
write_library_names(libdwarf ${LIBDWARF_LIBRARY})
