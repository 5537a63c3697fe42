// Bitcode has no sections until the linker compiles it, but it has a symbol table, which decides what is extracted.
#pragma once

#include "formats/coff/file.h"
#include "formats/elf/file.h"
#include "link/inputs/object_file.h"

namespace inspect::link {

bool is_llvm_bitcode(Bytes bytes);
ObjectPtr read_llvm_bitcode(Bytes bytes);

/// Null if the file holds no GCC bitcode, or holds machine code too and `prefers_bitcode` is false.
ObjectPtr read_gcc_bitcode(const elf::File& file, bool prefers_bitcode);
ObjectPtr read_gcc_bitcode(const coff::File& file, bool prefers_bitcode);

}  // namespace inspect::link
