# See output_limit.h. --undefined pulls the wrapper in even where only the C++ runtime calls realloc().
target_link_options(inspect INTERFACE LINKER:--wrap=realloc,--undefined=__wrap_realloc)
