# LLVM's and libiberty's demanglers come as archives. Copies of their objects join libinspect with their calls of the
# allocator renamed to those of meter.cpp, and with their own symbols renamed, since a client may link the originals too.
# The tests of names that double at each level fail if a demangler is not metered.
cmake_path(GET llvm_library_dir PARENT_PATH llvm_prefix)
find_program(DEMANGLER_OBJCOPY NAMES ${CMAKE_OBJCOPY} llvm-objcopy objcopy HINTS ${llvm_prefix}/bin
  NO_CMAKE_FIND_ROOT_PATH REQUIRED)

# Adds the members of `archive` that match MEMBERS. CALLS has pairs: a pattern of undefined symbols, and the meter's
# function for them. Each symbol that the members define has OWN_FROM replaced by OWN_TO.
function(add_metered_objects archive)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "MEMBERS;OWN_FROM;OWN_TO" CALLS)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${archive})
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/metered)
  file(MAKE_DIRECTORY ${folder}/work)
  set(in_folder WORKING_DIRECTORY ${folder}/work COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND ${CMAKE_AR} t ${archive} OUTPUT_VARIABLE members ${in_folder})
  string(REGEX MATCHALL "[^\n]+" members "${members}")
  list(FILTER members INCLUDE REGEX "^(${given_MEMBERS})\\.")
  if(NOT members)
    message(STATUS "${archive} has no ${given_MEMBERS}, so the link must find them elsewhere")
    return()
  endif()
  execute_process(COMMAND ${CMAKE_AR} x ${archive} ${members} ${in_folder})

  set(renamings "")
  execute_process(COMMAND ${CMAKE_NM} -P -g --defined-only ${members} OUTPUT_VARIABLE defined ${in_folder})
  string(REGEX MATCHALL "[^ \n]*${given_OWN_FROM}[^ \n]*" defined "${defined}")
  foreach(name IN LISTS defined)
    string(REPLACE ${given_OWN_FROM} ${given_OWN_TO} renamed ${name})
    list(APPEND renamings "${name} ${renamed}")
  endforeach()
  list(REMOVE_DUPLICATES renamings)

  foreach(member IN LISTS members)
    set(lines ${renamings})
    execute_process(COMMAND ${CMAKE_NM} -P -u ${member} OUTPUT_VARIABLE undefined ${in_folder})
    set(calls ${given_CALLS})
    while(calls)
      list(POP_FRONT calls pattern function)
      # Mach-O puts an underscore before each name.
      if("\n${undefined}" MATCHES "\n(_?)(${pattern})[ \n]")
        list(APPEND lines "${CMAKE_MATCH_1}${CMAKE_MATCH_2} ${CMAKE_MATCH_1}inspect_metered_${function}")
      endif()
    endwhile()
    list(JOIN lines "\n" lines)
    file(WRITE ${folder}/work/renamings "${lines}\n")
    execute_process(COMMAND ${DEMANGLER_OBJCOPY} --redefine-syms=renamings ${member} ${in_folder})
    configure_file(${folder}/work/${member} ${folder}/${member} COPYONLY)
    set_source_files_properties(${folder}/${member} PROPERTIES EXTERNAL_OBJECT ON)
    target_sources(inspect PRIVATE ${folder}/${member})
  endforeach()
endfunction()

add_metered_objects(${LLVM_DEMANGLE_LIBRARY} MEMBERS "MicrosoftDemangle|MicrosoftDemangleNodes|RustDemangle|DLangDemangle"
  OWN_FROM 4llvm OWN_TO 12inspect_llvm
  CALLS malloc malloc realloc realloc free free abort abort
        "_Znw[jmy]" new "_Zna[jmy]" new_array _ZdlPv delete _ZdaPv delete_array
        "_ZdlPv[jmy]" sized_delete "_ZdaPv[jmy]" sized_delete_array)
if(IBERTY_INCLUDE_DIR AND IBERTY_LIBRARY)
  # This one can read a name many times over into one buffer. It copies an identifier each time.
  add_metered_objects(${IBERTY_LIBRARY} MEMBERS d-demangle OWN_FROM dlang_demangle OWN_TO libinspect_dlang_demangle
    CALLS xmalloc malloc xrealloc realloc free free memcpy memcpy)
endif()
