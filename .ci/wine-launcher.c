// Starts the Windows build under Wine. Windows gives a program its file's name, so the stand-ins, which the tests reach
// through links to this, each get a hard link beside the program.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char** argv) {
  const char* slash = strrchr(argv[0], '/');
  char program[4096];
  snprintf(program, sizeof program, "%s/%s.exe", FOLDER, slash != NULL ? slash + 1 : argv[0]);
  link(FOLDER "/xinspect.exe", program);
  // Some tests give an environment of their own. Wine reads names in the locale's encoding.
  setenv("WINEPREFIX", PREFIX, 1);
  setenv("WINEDEBUG", "-all", 1);
  setenv("LC_ALL", "C.UTF-8", 1);
  // Wine keeps these from its programs, unless their names start with its own.
  const char* const hidden[] = {"HOME", "XDG_CACHE_HOME"};
  for (size_t index = 0; index < sizeof hidden / sizeof *hidden; ++index) {
    char name[64];
    snprintf(name, sizeof name, "WINE%s", hidden[index]);
    if (getenv(hidden[index]) != NULL) setenv(name, getenv(hidden[index]), 1);
  }
  char* words[argc + 2];
  words[0] = WINE;
  words[1] = program;
  memcpy(words + 2, argv + 1, argc * sizeof *argv);
  execv(WINE, words);
  perror(WINE);
  return EXIT_FAILURE;
}
