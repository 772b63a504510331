/* What the plan of an entry point calls. All of it is static, so that libraries do not clash. */

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* These follow version 6 of IREE's executable_library.h, which the object files implement. */
typedef struct ferrule_dispatch {
  uint32_t size_x, size_y;
  uint16_t size_z, constant_count;
  uint32_t count_x, count_y;
  uint16_t count_z;
  uint8_t threads, binding_count;
  const uint32_t *constants;
  const void *const *bindings;
  const size_t *lengths;
} ferrule_dispatch;

typedef struct ferrule_workgroup {
  uint32_t x, y;
  uint16_t z, unused;
  uint32_t processor;
  void *memory;
  uint32_t bytes;
} ferrule_workgroup;

typedef int ferrule_kernel(const void *environment, const ferrule_dispatch *,
                           const ferrule_workgroup *);

typedef struct ferrule_kernels {
  const void *header;
  struct {
    uint32_t count;
    const void *names;
  } imports;
  uint32_t count;
  ferrule_kernel *const *functions;
} ferrule_kernels;

typedef const ferrule_kernels *ferrule_query(uint32_t version, const void *environment);

enum { FERRULE_KERNELS_VERSION = 6, FERRULE_ALIGNMENT = 64 };

typedef struct ferrule_model ferrule_model;

typedef struct ferrule_plan {
  /* Gives the bytes of workspace. If a model has so many, it also gives `memory` their addresses.
   */
  size_t (*layout)(const int64_t *sizes, ferrule_model *model, void **memory);
  ferrule_status (*run)(ferrule_model *model, const int64_t *sizes, void *const *arrays);
} ferrule_plan;

typedef struct ferrule_check {
  ferrule_status status;
  const char *message;
} ferrule_check;

struct ferrule_model {
  const struct ferrule_library *library;
  /* Null unless it is open. */
  const ferrule_plan *plans;
  ferrule_kernel *const *kernels;
  const char *weights;
  /* The address of each array of the state, and where a call writes its next value. */
  void **state, **spare;
  char *workspace;
  size_t capacity, used;
  ferrule_parallel_for *parallel_for;
  void *context;
  bool is_parallel;
  /* What closing frees. */
  void *mapping, *state_memory, *own_workspace, *pool;
  ferrule_status status;
  const char *message;
  char text[1024];
};

static inline ferrule_status ferrule_fail(ferrule_model *model, ferrule_status status,
                                          const char *format, ...) {
  va_list values;
  va_start(values, format);
  vsnprintf(model->text, sizeof model->text, format, values);
  va_end(values);
  model->message = model->text;
  return model->status = status;
}

/* Sizes. Division rounds down, as in Python. */

static inline int64_t ferrule_min(int64_t x, int64_t y) { return x < y ? x : y; }
static inline int64_t ferrule_max(int64_t x, int64_t y) { return x > y ? x : y; }
static inline int64_t ferrule_floordiv(int64_t x, int64_t y) {
  return x / y - (x % y && (x < 0) != (y < 0));
}
static inline int64_t ferrule_mod(int64_t x, int64_t y) { return x - ferrule_floordiv(x, y) * y; }
static inline double ferrule_min_real(double x, double y) { return x < y ? x : y; }
static inline double ferrule_max_real(double x, double y) { return x > y ? x : y; }
static inline double ferrule_floordiv_real(double x, double y) { return floor(x / y); }
static inline double ferrule_mod_real(double x, double y) { return x - floor(x / y) * y; }

/* The workspace. */

static inline size_t ferrule_aligned(size_t bytes) { return bytes + -bytes % FERRULE_ALIGNMENT; }

static inline size_t ferrule_lay_out(ferrule_model *model, void **memory, const double *bytes,
                                     int count) {
  size_t used = model ? -(uintptr_t)model->workspace % FERRULE_ALIGNMENT : 0,
         total = FERRULE_ALIGNMENT;
  for (int n = 0; n < count; n++) {
    if (!(bytes[n] < 0x1p48)) return SIZE_MAX;
    size_t own = ferrule_aligned(bytes[n] > 0 ? (size_t)bytes[n] : 0);
    total += own;
    if (model && total <= model->capacity) memory[n] = model->workspace + used;
    used += own;
  }
  if (model) model->used = used;
  return total;
}

static inline bool ferrule_has_room(ferrule_model *model, size_t bytes) {
  if (bytes <= model->capacity) return true;
  ferrule_fail(model, FERRULE_MEMORY_ERROR,
               "the call needs at least %zu bytes of workspace, and has %zu", bytes,
               model->capacity);
  return false;
}

/* For an array whose size depends on data, and has no bound. */
static inline void *ferrule_take(ferrule_model *model, int64_t bytes) {
  size_t start = model->used;
  model->used += ferrule_aligned((size_t)bytes);
  return ferrule_has_room(model, model->used) ? model->workspace + start : NULL;
}

/* Arrays. An empty one may be null. */

static inline void ferrule_copy(void *target, const void *source, int64_t bytes) {
  if (bytes > 0) memcpy(target, source, (size_t)bytes);
}

static inline void ferrule_fill(void *target, const void *element, int64_t size, int64_t count) {
  ferrule_copy(target, element, count > 0 ? size : 0);
  for (int64_t done = size, all = size * count, more; done < all; done += more)
    ferrule_copy((char *)target + done, target,
                 more = ferrule_min(ferrule_min(done, 4096), all - done));
}

static inline void *ferrule_row(const void *stack, int64_t row, int64_t bytes) {
  return bytes ? (char *)stack + row * bytes : (void *)stack;
}

static inline void ferrule_swap(void **first, void **second) {
  void *kept = *first;
  *first = *second;
  *second = kept;
}

static inline bool ferrule_bool(const void *scalar) { return *(const unsigned char *)scalar & 1; }

static inline int32_t ferrule_int32(const void *scalar) {
  int32_t value;
  memcpy(&value, scalar, sizeof value);
  return value;
}

static inline int64_t ferrule_int64(const void *scalar) {
  int64_t value;
  memcpy(&value, scalar, sizeof value);
  return value;
}

static inline void ferrule_fail_check(ferrule_model *model, const ferrule_check *checks,
                                      const void *number) {
  const ferrule_check *failed = &checks[ferrule_int32(number) - 1];
  model->status = failed->status;
  model->message = failed->message;
}

/* Kernels. */

typedef struct ferrule_launch {
  ferrule_dispatch dispatch;
  ferrule_kernel *kernel;
} ferrule_launch;

static const uint64_t ferrule_environment[16] = {0};

static inline void ferrule_run_workgroup(void *work, int number) {
  const ferrule_launch *launch = work;
  launch->kernel(ferrule_environment, &launch->dispatch,
                 &(ferrule_workgroup){.x = (uint32_t)number});
}

static inline void ferrule_run(ferrule_model *model, int kernel, int groups,
                               const void *const *arrays) {
  ferrule_launch launch = {{1, 1, 1, 0, (uint32_t)groups, 1, 1, 1, 0, NULL, arrays, NULL},
                           model->kernels[kernel]};
  if (groups > 1 && model->is_parallel && model->parallel_for)
    model->parallel_for(model->context, groups, ferrule_run_workgroup, &launch);
  else
    for (int number = 0; number < groups; number++) ferrule_run_workgroup(&launch, number);
}

#define FERRULE_SIZES(...) \
  (const int64_t[]) { __VA_ARGS__ }
#define FERRULE_RUN(kernel, groups, ...) \
  ferrule_run(model, kernel, groups, (const void *const[]){__VA_ARGS__})
