/* The types that all of Ferrule's C libraries share. */
#ifndef FERRULE_H
#define FERRULE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum ferrule_status {
  FERRULE_OK,
  FERRULE_SHAPE_ERROR,    /* A size is outside its bounds, or two sizes disagree. */
  FERRULE_INDEX_ERROR,    /* An index is out of range. */
  FERRULE_CHECK_ERROR,    /* Any other check of the program failed. */
  FERRULE_ARGUMENT_ERROR, /* A pointer is null, or a name or an option is unknown. */
  FERRULE_WEIGHTS_ERROR,  /* The file of weights is missing, damaged or another model's. */
  FERRULE_CPU_ERROR,      /* This CPU runs none of the library's levels. */
  FERRULE_MEMORY_ERROR    /* The workspace is too small, or opening ran out of memory. */
} ferrule_status;

typedef void ferrule_task(void *work, int number);

/* Calls task(work, number) for each number from 0 to count - 1, on any threads and in any order,
   and returns once all are done. A task needs 64 KiB of stack. */
typedef void ferrule_parallel_for(void *context, int count, ferrule_task *task, void *work);

/* Zero is the default of each field. */
typedef struct ferrule_options {
  /* The path of the file of weights, unless they are built in. */
  const char *weights;
  /* How many threads work on a call, with the caller's. By default, one for each core. */
  int threads;
  /* Replaces the library's own thread pool, and is passed `context`. */
  ferrule_parallel_for *parallel_for;
  void *context;
  /* Memory for the arrays inside a call. If it is null, opening allocates `workspace_bytes`:
     by default what the largest sizes need, up to 256 MiB. */
  void *workspace;
  size_t workspace_bytes;
  /* A level such as "x86-64-v2". By default, the best that this CPU runs. */
  const char *level;
} ferrule_options;

#ifdef __cplusplus
}
#endif

#endif
