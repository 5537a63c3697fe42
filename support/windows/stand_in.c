// Stands for a symbolic link to xinspect, which few users of Windows may make. The program is given the command line
// unchanged, and so sees the name by which this was started.
#include <stdio.h>
#include <wchar.h>
#include <windows.h>

int main(void) {
  enum { longest_path = 32768, status_failed = 2 };
  static wchar_t path[longest_path + sizeof PROGRAM_FROM_HERE];
  GetModuleFileNameW(NULL, path, longest_path);
  wcscpy(wcsrchr(path, L'\\') + 1, PROGRAM_FROM_HERE);

  // A client that kills this process means the program too.
  HANDLE job = CreateJobObjectW(NULL, NULL);
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                     JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE};
  SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
  AssignProcessToJobObject(job, GetCurrentProcess());

  STARTUPINFOW setup = {.cb = sizeof setup,
                        .dwFlags = STARTF_USESTDHANDLES,
                        .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
                        .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
                        .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
  PROCESS_INFORMATION started;
  if (!CreateProcessW(path, GetCommandLineW(), NULL, NULL, TRUE, 0, NULL, NULL, &setup, &started)) {
    fprintf(stderr, "cannot start %ls: error %lu\n", path, GetLastError());
    return status_failed;
  }
  DWORD status = status_failed;
  WaitForSingleObject(started.hProcess, INFINITE);
  GetExitCodeProcess(started.hProcess, &status);
  return (int)status;
}
