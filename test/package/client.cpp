#include <inspect/symbolizer.h>

#include <cstdio>

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const inspect::Lookup lookup = inspect::Symbolizer(argv[1]).lookup(std::stoull(argv[2], nullptr, 16));
  for (const auto& frame : lookup.frames)
    std::printf("%s %s:%u\n", frame.function.c_str(), frame.file.c_str(), frame.line);
  return lookup.frames.empty() ? 1 : 0;
}
