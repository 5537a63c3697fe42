// Starts the Windows build under Wine. Windows gives a program its file's name, so the stand-ins, which the tests reach
// through links to this, each get a hard link beside the program.
#include <signal.h>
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
  setenv("WINEDEBUG", "-all", 0);
  setenv("LC_ALL", "C.UTF-8", 1);
  // Wine gives its programs these under the names without its own, and would keep its server's socket in TMPDIR.
  if (getenv("HOME") != NULL) setenv("WINEHOME", getenv("HOME"), 1);
  if (getenv("XDG_CACHE_HOME") != NULL) setenv("WINEXDG_CACHE_HOME", getenv("XDG_CACHE_HOME"), 1);
  unsetenv("TMPDIR");
  // A limit on the size of files then acts as a full disk does.
  signal(SIGXFSZ, SIG_IGN);
  char* words[argc + 2];
  words[0] = WINE;
  words[1] = program;
  memcpy(words + 2, argv + 1, argc * sizeof *argv);
  execv(WINE, words);
  perror(WINE);
  return EXIT_FAILURE;
}
