/* A host of the library that has no UTF-8 manifest: client FILE FUNCTION prints the frames at the function's start. */
#include <inspect/c.h>
#include <stdio.h>
#include <windows.h>

static const char* in_utf8(const wchar_t* text, char* buffer, int size) {
  WideCharToMultiByte(CP_UTF8, 0, text, -1, buffer, size, NULL, NULL);
  return buffer;
}

int wmain(int count, wchar_t** words) {
  char path[4096], name[256];
  if (count != 3 || GetACP() == CP_UTF8) return 3;
  inspect_error* error = NULL;
  uint64_t address = 0;
  inspect_session* session = inspect_session_open(NULL, &error);
  inspect_image* image = inspect_image_open(session, in_utf8(words[1], path, sizeof path), NULL, &error);
  if (image == NULL || !inspect_image_address_of(image, in_utf8(words[2], name, sizeof name), &address, &error)) {
    printf("%s\n", inspect_error_code(error));
    return 1;
  }
  inspect_result* result = inspect_lookup(image, address, 0, &error);
  const inspect_frame* frame = NULL;
  for (size_t index = 0; (frame = inspect_result_frame(result, index)) != NULL; ++index)
    printf("%s %u\n", frame->function, (unsigned)frame->line);
  inspect_result_free(result);
  inspect_image_free(image);
  inspect_session_free(session);
  return 0;
}
