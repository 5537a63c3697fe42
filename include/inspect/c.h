/* libinspect for C, and for languages that call C. docs/library.md has an example.
 *
 * Each object is freed by the function for its type, and each report by inspect_free(). They take NULL too.
 * Objects may be freed in any order, and all
 * are safe to share among threads. Text ends with a NUL and lasts as long as the object that gave it; it comes from the
 * inputs, so it need not be UTF-8. Unknown text is empty, and an unknown number is 0.
 *
 * A function that takes `error` returns NULL or 0 when it fails. If `error` is not NULL it then stores an error there,
 * or NULL if memory ran out even for that. */
#ifndef INSPECT_C_H
#define INSPECT_C_H

#include <stddef.h>
#include <stdint.h>

#include "inspect/c_reports.h"
#include "inspect/export.h"

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(readability-identifier-naming): C's own conventions hold here. */
typedef struct inspect_session inspect_session;
typedef struct inspect_image inspect_image;
typedef struct inspect_result inspect_result;
typedef struct inspect_error inspect_error;

/* Flags for lookups. With none, the address is of code, and is as `nm` prints it. */
enum {
  /* The address is a distance from the image's header. For a run-time address, subtract the load address. */
  INSPECT_IMAGE_OFFSET = 1,
  /* The address follows a call, and the answer is about the call. */
  INSPECT_RETURN_ADDRESS = 2,
  INSPECT_VARIABLE = 4,
  INSPECT_NO_DEMANGLE = 8
};
/* NOLINTEND(readability-identifier-naming) */

/* The cause as `reason_code` spells it in JSON, such as "unreadable-file", and as a sentence. */
INSPECT_API const char* inspect_error_code(const inspect_error* error);
INSPECT_API const char* inspect_error_text(const inspect_error* error);
INSPECT_API void inspect_error_free(inspect_error* error);

/* `options` may be NULL, here and wherever they are taken. */
INSPECT_API inspect_session* inspect_session_open(const inspect_session_options* options, inspect_error** error);
/* For short: `debug_dirs` are `count` more folders to search for debug files. */
INSPECT_API inspect_session* inspect_session_new(const char* const* debug_dirs, size_t count, inspect_error** error);
INSPECT_API void inspect_session_free(inspect_session* session);

/* The build that is at `path` now. `arch` chooses the slice of a universal file, and may be NULL. */
INSPECT_API inspect_image* inspect_image_open(const inspect_session* session, const char* path, const char* arch,
                                              inspect_error** error);
/* The build with this build ID, UUID, or GUID and age. */
INSPECT_API inspect_image* inspect_image_find(const inspect_session* session, const char* identity,
                                              inspect_error** error);
INSPECT_API const char* inspect_image_identity(const inspect_image* image);
/* Stores where a function or variable starts, and returns 1. */
INSPECT_API int inspect_image_address_of(const inspect_image* image, const char* name, uint64_t* address,
                                         inspect_error** error);
INSPECT_API void inspect_image_free(inspect_image* image);

/* An address with no answer is no failure: it gives a result with a reason. */
INSPECT_API inspect_result* inspect_lookup(const inspect_image* image, uint64_t address, unsigned flags,
                                           inspect_error** error);
/* Innermost first: all but the last were inlined. NULL past the last. */
INSPECT_API const inspect_frame* inspect_result_frame(const inspect_result* result, size_t index);
/* Why there is no frame, no name or no line; NULL if the answer is complete. The result owns it. */
INSPECT_API const inspect_error* inspect_result_reason(const inspect_result* result);
/* What the user should hear once, such as damage that this lookup passed over. NULL past the last. */
INSPECT_API const char* inspect_result_warning(const inspect_result* result, size_t index);
/* As inspect_answer has it. */
INSPECT_API const char* inspect_result_match(const inspect_result* result);
INSPECT_API void inspect_result_free(inspect_result* result);

/* The functions below give reports. */
INSPECT_API void inspect_free(const void* report);

/* Many lookups in one image, many times faster than one by one. */
INSPECT_API const inspect_batch* inspect_lookup_batch(const inspect_image* image, const uint64_t* addresses,
                                                      size_t count, unsigned flags, inspect_error** error);

/* A whole log or crash report, with its frames named. The bytes may be compressed, or be UTF-16. */
INSPECT_API const inspect_log* inspect_symbolize_log(const inspect_session* session, const char* bytes, size_t size,
                                                     const inspect_report_options* options, inspect_error** error);

/* The threads of a core or a minidump. */
INSPECT_API const inspect_stack* inspect_read_stack(const inspect_session* session, const char* path,
                                                    const inspect_report_options* options, inspect_error** error);

/* The signature of each crash in a core, a minidump or a log. */
INSPECT_API const inspect_bugs* inspect_triage(const inspect_session* session, const char* path,
                                               const inspect_report_options* options, inspect_error** error);

/* `store` is a store's folder, and `paths` is a list. The session says where else their debug info may be. */
INSPECT_API const inspect_additions* inspect_store_add(const inspect_session* session, const char* store,
                                                       const char* const* paths, const inspect_add_options* options,
                                                       inspect_error** error);
INSPECT_API const inspect_builds* inspect_store_list(const char* store, inspect_error** error);
/* The store is whole if neither it nor any build has a fault. */
INSPECT_API const inspect_builds* inspect_store_verify(const char* store, inspect_error** error);
/* These give the builds that were removed. */
INSPECT_API const inspect_builds* inspect_store_remove(const char* store, const char* identity, inspect_error** error);
INSPECT_API const inspect_builds* inspect_store_prune(const char* store, const inspect_prune_options* options,
                                                      inspect_error** error);

#ifdef __cplusplus
}
#endif

#endif
