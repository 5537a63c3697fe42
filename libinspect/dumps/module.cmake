# Capstone is loaded when the first fault is met, so only its header is needed here.
find_path(CAPSTONE_INCLUDE_DIR capstone/capstone.h REQUIRED)
target_include_directories(inspect SYSTEM PRIVATE ${CAPSTONE_INCLUDE_DIR})
# That header declares thousands of short names for registers and instructions.
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/causes/instruction.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
