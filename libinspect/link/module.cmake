# libyaml is loaded on demand, so only its header is needed here.
find_path(YAML_INCLUDE_DIR yaml.h REQUIRED)
target_include_directories(inspect SYSTEM PRIVATE ${YAML_INCLUDE_DIR})
