# Capstone is loaded when the first fault is met, so only its header is needed here.
find_path(CAPSTONE_INCLUDE_DIR capstone/capstone.h REQUIRED)
target_include_directories(inspect SYSTEM PRIVATE ${CAPSTONE_INCLUDE_DIR})
