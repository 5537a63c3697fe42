/* The structs of the C API. Include inspect/c.h, which has the functions.
 *
 * A list is an array of pointers that ends with NULL, and an empty one may be NULL in options. A number that may be
 * unknown or unset is a pointer. Enumerations are text, spelt as in JSON.
 *
 * Later releases add fields at the end of any struct. So never make an array of the library's structs, and fill options
 * like this, which leaves every other field at its default:
 *
 *     inspect_session_options options = {.size = sizeof options, .debug_dirs = folders};
 */
#ifndef INSPECT_C_REPORTS_H
#define INSPECT_C_REPORTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* NOLINTBEGIN(readability-identifier-naming): C's own conventions hold here. */

/* inspect/search.h and inspect/session.h describe these. */
typedef struct inspect_session_options {
  size_t size;
  const char* const* debug_dirs;
  const char* debug_file;
  /* Old and new prefixes by turns. */
  const char* const* prefix_map;
  const char* const* symbol_servers;
  const char* nt_symbol_path;
  const char* download_store;
  uint64_t server_timeout_seconds;
  uint64_t most_images;
  uint64_t most_file_bytes;
  bool allow_mismatch;
  bool no_indexes;
  /* Called on the thread that needs the file. `total` is 0 until the server says. */
  void (*on_download)(void* context, const char* what, uint64_t received, uint64_t total, bool has_ended);
  void* context;
} inspect_session_options;

/* For a log, a dump or triage. */
typedef struct inspect_report_options {
  size_t size;
  /* Binaries, debug files, packages and folders of them, to try first. */
  const char* const* binaries;
  const char* arch;
  const char* sysroot;
  /* Set it for reports from strangers: the paths in them are then not tried on this machine. */
  bool no_recorded_paths;
  bool no_inlines;
  bool no_demangle;
  /* Logs only: a line of JSON for each frame in place of the text, and what places bare addresses. */
  bool json;
  const char* maps;
  const uint64_t* load_address;
  const uint64_t* source_lines;
  /* Dumps only: one thread's ID, and whether to guess frames where unwinding stops. */
  const uint64_t* thread;
  bool scan;
} inspect_report_options;

/* inspect/store.h describes these. */
typedef struct inspect_add_options {
  size_t size;
  const char* const* labels;
  uint64_t threads;
  bool index_only;
  bool breakpad;
  bool sources;
} inspect_add_options;

typedef struct inspect_prune_options {
  size_t size;
  const uint64_t* older_than_seconds;
  const char* const* labels;
  const uint64_t* keep;
  /* Gives the builds that would be removed, and removes nothing. */
  bool dry_run;
} inspect_prune_options;

typedef struct inspect_reason {
  const char* code;
  const char* text;
} inspect_reason;

typedef struct inspect_frame {
  const char* function;
  const char* file;
  uint32_t line;
  uint32_t column;
} inspect_frame;

typedef struct inspect_answer {
  /* Innermost first: all but the last were inlined. */
  const inspect_frame* const* frames;
  /* "proven", "unverified" or "doubtful". Empty with no frames. */
  const char* match;
  /* Why there is no frame, no name or no line; and why the match is doubtful. Each may be NULL. */
  const inspect_reason* reason;
  const inspect_reason* doubt;
} inspect_answer;

typedef struct inspect_batch {
  /* One for each address. */
  const inspect_answer* const* answers;
  const char* const* warnings;
} inspect_batch;

/* All is well if `unnamed` is 0 and there are no problems. */
typedef struct inspect_log {
  /* It may hold NULs, as the log did. */
  const char* text;
  uint64_t text_size;
  /* The frames that lacked a name or a line, and those that still have no name. */
  uint64_t frames;
  uint64_t unnamed;
  const inspect_reason* const* problems;
  /* Each image that lacked names or lines, and why. */
  const inspect_reason* const* shortfalls;
  const char* const* warnings;
} inspect_log;

/* inspect/crash.h describes these. */
typedef struct inspect_crash {
  const char* cause;
  const char* code;
  const char* kind;
  const uint64_t* address;
  const char* access;
  const char* instruction;
  const uint64_t* sender;
  const char* exception;
  const char* message;
} inspect_crash;

/* An inlined call is a frame of its own, with the address of the frame that holds it. */
typedef struct inspect_stack_frame {
  const char* function;
  const char* file;
  uint32_t line;
  uint32_t column;
  uint64_t address;
  /* The image's recorded path, and the distance from its start. */
  const char* image;
  uint64_t offset;
  const char* match;
  const char* found_by;
  bool inlined;
  bool guess;
  bool signal;
  bool tail_call;
  const inspect_reason* reason;
} inspect_stack_frame;

typedef struct inspect_register {
  const char* name;
  uint64_t value;
} inspect_register;

typedef struct inspect_thread {
  uint64_t id;
  const char* name;
  bool crashed;
  const inspect_stack_frame* const* frames;
  /* Why the stack ends early, and why frames may be missing from it. Each may be NULL. */
  const inspect_reason* stopped;
  const inspect_reason* gap;
  const inspect_register* const* registers;
  /* The thread that holds the mutex which this one waits for. */
  const uint64_t* waits_for;
} inspect_thread;

typedef struct inspect_loaded_image {
  const char* path;
  const char* id;
  uint64_t start;
  uint64_t size;
  const char* status;
  /* The file that names its frames. */
  const char* file;
  const inspect_reason* reason;
} inspect_loaded_image;

typedef struct inspect_stack {
  const char* process;
  const uint64_t* pid;
  const char* arch;
  const char* system;
  const char* command_line;
  /* NULL if the process had not crashed. */
  const inspect_crash* crash;
  /* The crashed one first. */
  const inspect_thread* const* threads;
  const inspect_loaded_image* const* images;
  /* The crashed thread's stack, or with none every thread's, is whole and named, with no guess or doubt. */
  bool complete;
  const char* const* problems;
  const char* const* warnings;
} inspect_stack;

/* inspect/triage.h describes these. */
typedef struct inspect_bug {
  const char* signature;
  const inspect_reason* reason;
  const char* function;
  const char* cause;
  const char* message;
  bool uses_offsets;
  bool cut_short;
  bool merged_code;
  const inspect_frame* const* stack;
} inspect_bug;

typedef struct inspect_bugs {
  /* One for each crash. */
  const inspect_bug* const* bugs;
} inspect_bugs;

typedef struct inspect_store_file {
  const char* part;
  /* From the store's root. */
  const char* path;
  uint64_t size;
} inspect_store_file;

typedef struct inspect_addition {
  const char* path;
  const char* id;
  /* "added", "present", "conflict" or "failed". */
  const char* status;
  const inspect_store_file* const* files;
  const inspect_reason* problem;
  const char* const* warnings;
} inspect_addition;

typedef struct inspect_additions {
  const inspect_addition* const* builds;
} inspect_additions;

typedef struct inspect_build {
  const char* id;
  const char* name;
  const char* arch;
  /* Seconds since 1970, or 0. */
  uint64_t added;
  const char* const* labels;
  const inspect_store_file* const* files;
  const inspect_reason* const* faults;
} inspect_build;

typedef struct inspect_builds {
  const inspect_build* const* builds;
  /* Those of files that belong to no build. */
  const inspect_reason* const* faults;
} inspect_builds;

/* NOLINTEND(readability-identifier-naming) */

#endif
