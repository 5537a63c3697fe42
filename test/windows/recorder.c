/* Stands for a linker or dsymutil. It adds its arguments, each ended by a NUL, to the file that RECORD names. */
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>

int wmain(int count, wchar_t** words) {
  FILE* record = _wfopen(_wgetenv(L"RECORD"), L"ab");
  for (int index = 1; index < count; ++index) fwrite(words[index], sizeof(wchar_t), wcslen(words[index]) + 1, record);
  fclose(record);
  puts("LLD 22.1.0 (compatible with GNU linkers)");
  return count == 2 ? 0 : 1;
}
