#include "support/windows/child_process.h"

#include <map>

#include "support/error.h"
#include "support/text.h"

namespace inspect::windows {
namespace {

/// Names ignore case, and Windows wants them in order. Those of its hidden variables start with `=`.
std::wstring environment_with(const std::vector<std::string>& settings) {
  std::map<std::string, std::wstring> by_name;
  const auto set = [&](std::wstring_view setting) {
    by_name[to_upper(narrow(setting.substr(0, setting.find(L'=', 1))))] = setting;
  };
  const std::unique_ptr<wchar_t, decltype(&FreeEnvironmentStringsW)> inherited(GetEnvironmentStringsW(),
                                                                               FreeEnvironmentStringsW);
  for (const wchar_t* next = inherited.get(); next != nullptr && *next != 0; next += std::wcslen(next) + 1) set(next);
  for (const std::string& setting : settings) set(wide(setting));
  std::wstring block;
  for (const auto& [name, setting] : by_name) block += setting + L'\0';
  return block + L'\0';
}

void check_start(BOOL has_succeeded) {
  if (!has_succeeded) fail("{}", last_error().message());
}

}  // namespace

Pipe::Pipe() {
  HANDLE from = nullptr, to = nullptr;
  if (!CreatePipe(&from, &to, nullptr, 64 << 10)) fail("cannot make a pipe: {}", last_error().message());
  reading.reset(from);
  writing.reset(to);
}

ChildProcess::ChildProcess(Start start) : job_(CreateJobObjectW(nullptr, nullptr)) {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
  SetInformationJobObject(job_.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits);

  const Handle nowhere = open_entry("NUL", GENERIC_READ | GENERIC_WRITE);
  STARTUPINFOEXW setup{};
  setup.StartupInfo.cb = sizeof setup;
  setup.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
  setup.StartupInfo.hStdInput = nowhere.get();
  setup.StartupInfo.hStdOutput = setup.StartupInfo.hStdError = start.output != nullptr ? start.output : nowhere.get();
  start.inherited.push_back(nowhere.get());
  if (start.output != nullptr) start.inherited.push_back(start.output);
  for (const HANDLE handle : start.inherited) SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);

  SIZE_T size = 0;
  InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
  std::vector<u8> attributes(size);
  setup.lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(attributes.data());
  check_start(InitializeProcThreadAttributeList(setup.lpAttributeList, 1, 0, &size));
  const std::unique_ptr<_PROC_THREAD_ATTRIBUTE_LIST, decltype(&DeleteProcThreadAttributeList)> closer(
      setup.lpAttributeList, DeleteProcThreadAttributeList);
  check_start(UpdateProcThreadAttribute(setup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                        static_cast<void*>(start.inherited.data()),
                                        start.inherited.size() * sizeof(HANDLE), nullptr, nullptr));

  std::wstring environment = environment_with(start.settings);
  const std::wstring folder = wide_path(start.folder);
  PROCESS_INFORMATION started{};
  // It must be in the job before it can start a process of its own.
  constexpr DWORD flags = CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT;
  check_start(CreateProcessW(start.program.c_str(), start.command_line.data(), nullptr, nullptr,
                             /*bInheritHandles=*/TRUE, flags, environment.data(),
                             start.folder.empty() ? nullptr : folder.c_str(), &setup.StartupInfo, &started));
  process_.reset(started.hProcess);
  const Handle thread(started.hThread);
  stop_on_signal(process_.get());
  AssignProcessToJobObject(job_.get(), process_.get());
  ResumeThread(thread.get());
}

DWORD ChildProcess::wait() const {
  DWORD status = 0;
  WaitForSingleObject(process_.get(), INFINITE);
  GetExitCodeProcess(process_.get(), &status);
  return status;
}

}  // namespace inspect::windows
