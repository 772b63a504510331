/* Opens, calls and closes a model, from the tables of its library. */

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define FERRULE_MOST_WORKSPACE ((size_t)256 << 20)

typedef struct ferrule_level {
  const char *name;
  ferrule_query *query; /* Null if it has no kernels. */
  const ferrule_plan *plans;
} ferrule_level;

typedef struct ferrule_size {
  int64_t least, greatest;
  const char *before, *after; /* The error text around a size that is out of bounds. */
} ferrule_size;

typedef struct ferrule_entry {
  const char *name;
  int size_count, array_count;
  const ferrule_size *sizes;
  const int64_t *least, *greatest;
  const char *const *arrays; /* Their names, or null for one that may be empty. */
} ferrule_entry;

typedef struct ferrule_state {
  const char *name;
  size_t bytes;
  int64_t first; /* Offset of the initial value in the weights, or -1 for zeros. */
  bool has_spare;
} ferrule_state;

typedef struct ferrule_library {
  int level_count, entry_count, state_count;
  const ferrule_level *levels; /* The best first. */
  const ferrule_entry *entries;
  const ferrule_state *state;
  const void *built_in; /* If null, the weights are in the file of this name, size and CRC-32. */
  const char *file;
  size_t bytes;
  uint32_t checksum;
  bool may_use_threads, is_unbounded;
} ferrule_library;

/* Processes eight bytes per step. */
static inline uint32_t ferrule_crc32(const unsigned char *data, size_t bytes) {
  uint32_t table[8][256], crc = 0xffffffff;
  for (uint32_t n = 0; n < 256; n++) {
    uint32_t word = n;
    for (int bit = 1; bit <= 64; bit++) {
      word = word >> 1 ^ (word & 1 ? 0xedb88320 : 0);
      if (bit % 8 == 0) table[bit / 8 - 1][n] = word;
    }
  }
  for (; bytes >= 8; data += 8, bytes -= 8) {
    uint64_t x = (uint64_t)ferrule_int64(data) ^ crc;
    crc = table[7][x & 255] ^ table[6][x >> 8 & 255] ^ table[5][x >> 16 & 255] ^
          table[4][x >> 24 & 255] ^ table[3][x >> 32 & 255] ^ table[2][x >> 40 & 255] ^
          table[1][x >> 48 & 255] ^ table[0][x >> 56];
  }
  while (bytes--) crc = crc >> 8 ^ table[0][(crc ^ *data++) & 255];
  return ~crc;
}

static inline ferrule_status ferrule_open_weights(ferrule_model *model, const char *path) {
  const ferrule_library *library = model->library;
  if ((model->weights = library->built_in))
    return path ? ferrule_fail(model, FERRULE_WEIGHTS_ERROR,
                               "the weights are built in, so %s would not be read", path)
                : FERRULE_OK;
  if (!path)
    return ferrule_fail(model, FERRULE_WEIGHTS_ERROR,
                        "the option `weights` must give the path of %s", library->file);
  struct stat about;
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0 || fstat(file, &about)) {
    ferrule_fail(model, FERRULE_WEIGHTS_ERROR, "cannot read %s: %s", path, strerror(errno));
  } else if ((size_t)about.st_size != library->bytes) {
    ferrule_fail(model, FERRULE_WEIGHTS_ERROR,
                 "%s is truncated or another model's: it has %zu bytes, not %zu", path,
                 (size_t)about.st_size, library->bytes);
  } else {
    void *mapping = mmap(NULL, library->bytes, PROT_READ, MAP_PRIVATE, file, 0);
    if (mapping == MAP_FAILED)
      ferrule_fail(model, FERRULE_WEIGHTS_ERROR, "cannot map %s: %s", path, strerror(errno));
    else if (ferrule_crc32(model->mapping = mapping, library->bytes) != library->checksum)
      ferrule_fail(model, FERRULE_WEIGHTS_ERROR,
                   "%s was altered or is another model's: its checksum differs", path);
  }
  if (file >= 0) close(file);
  model->weights = model->mapping;
  return model->status;
}

/* Pages that are zeros already stay untouched, and so take no memory. */
static inline void ferrule_clear(char *data, size_t bytes) {
  for (size_t done = 0, more; done < bytes; done += more) {
    more = bytes - done < 4096 ? bytes - done : 4096;
    if (data[done] || memcmp(data + done, data + done + 1, more - 1)) memset(data + done, 0, more);
  }
}

static inline void ferrule_first_state(ferrule_model *model, bool is_new) {
  for (int n = 0; n < model->library->state_count; n++) {
    const ferrule_state *array = &model->library->state[n];
    if (array->first >= 0)
      memcpy(model->state[n], model->weights + array->first, array->bytes);
    else if (!is_new)
      ferrule_clear(model->state[n], array->bytes);
  }
}

static inline bool ferrule_open_state(ferrule_model *model) {
  const ferrule_state *arrays = model->library->state;
  size_t count = (size_t)model->library->state_count,
         bytes = 2 * count * sizeof(void *) + FERRULE_ALIGNMENT;
  for (size_t n = 0; n < count; n++)
    bytes += ferrule_aligned(arrays[n].bytes) * (1u + arrays[n].has_spare);
  if (!(model->state = model->state_memory = calloc(bytes, 1))) return false;
  model->spare = model->state + count;
  char *next = (char *)(model->spare + count);
  next += -(uintptr_t)next % FERRULE_ALIGNMENT;
  for (size_t n = 0; n < count; n++) {
    model->state[n] = next;
    model->spare[n] = next + ferrule_aligned(arrays[n].bytes);
    next += ferrule_aligned(arrays[n].bytes) * (1u + arrays[n].has_spare);
  }
  ferrule_first_state(model, true);
  return true;
}

/* Returns a workspace size that suffices on every CPU level. */
static inline size_t ferrule_workspace(const ferrule_library *library, int entry,
                                       const int64_t *sizes) {
  size_t most = 0;
  for (int n = 0; n < library->level_count; n++) {
    size_t bytes = library->levels[n].plans[entry].layout(sizes, NULL, NULL);
    most = bytes > most ? bytes : most;
  }
  return most;
}

static inline size_t ferrule_usual_workspace(const ferrule_library *library) {
  size_t most = 0, spare = library->is_unbounded ? FERRULE_MOST_WORKSPACE : 0;
  for (int n = 0; n < library->entry_count; n++) {
    size_t least = ferrule_workspace(library, n, library->entries[n].least);
    size_t bytes = ferrule_workspace(library, n, library->entries[n].greatest);
    bytes = bytes < FERRULE_MOST_WORKSPACE ? bytes : FERRULE_MOST_WORKSPACE;
    bytes = bytes > least ? bytes : least;
    most = bytes > most ? bytes : most;
  }
  return most < SIZE_MAX - spare ? most + spare : SIZE_MAX;
}

static inline const ferrule_level *ferrule_choose_level(ferrule_model *model, const char *wanted) {
  const ferrule_level *last = NULL;
  for (int n = 0; n < model->library->level_count; n++) {
    const ferrule_level *level = &model->library->levels[n];
    if (wanted && strcmp(wanted, level->name)) continue;
    if (ferrule_cpu_runs((last = level)->name)) return level;
  }
  if (last)
    ferrule_fail(model, FERRULE_CPU_ERROR, "this CPU does not run %s", last->name);
  else
    ferrule_fail(model, FERRULE_ARGUMENT_ERROR, "the library has no level %s", wanted);
  return NULL;
}

static inline ferrule_status ferrule_open(ferrule_model *model, const ferrule_library *library,
                                          const ferrule_options *given) {
  if (!model) return FERRULE_MEMORY_ERROR;
  ferrule_options options = given ? *given : (ferrule_options){0};
  model->library = library;
  if (options.threads < 0)
    return ferrule_fail(model, FERRULE_ARGUMENT_ERROR, "the option `threads` is negative");
  const ferrule_level *level = ferrule_choose_level(model, options.level);
  if (!level || ferrule_open_weights(model, options.weights)) return model->status;
  model->capacity = options.workspace || options.workspace_bytes ? options.workspace_bytes
                                                                 : ferrule_usual_workspace(library);
  model->workspace =
      options.workspace ? options.workspace : (model->own_workspace = malloc(model->capacity));
  if (!model->workspace || !ferrule_open_state(model))
    return ferrule_fail(model, FERRULE_MEMORY_ERROR, "out of memory");
  model->parallel_for = options.parallel_for;
  model->context = options.context;
#ifndef FERRULE_NO_THREADS
  if (!options.parallel_for && library->may_use_threads &&
      (model->pool = ferrule_start_pool(options.threads))) {
    model->parallel_for = ferrule_pool_for;
    model->context = model->pool;
  }
#endif
  if (level->query)
    model->kernels = level->query(FERRULE_KERNELS_VERSION, ferrule_environment)->functions;
  model->plans = level->plans;
  return FERRULE_OK;
}

static inline void ferrule_close(ferrule_model *model) {
  if (!model) return;
#ifndef FERRULE_NO_THREADS
  if (model->pool) ferrule_end_pool(model->pool);
#endif
  if (model->mapping) munmap(model->mapping, model->library->bytes);
  free(model->own_workspace);
  free(model->state_memory);
  free(model);
}

static inline const char *ferrule_message(const ferrule_model *model) {
  return !model          ? "there is no model: opening ran out of memory"
         : model->status ? model->message
                         : "";
}

/* Each function starts with this. A model that did not open keeps the reason. */
static inline ferrule_status ferrule_begin(ferrule_model *model) {
  if (!model) return FERRULE_ARGUMENT_ERROR;
  return model->plans ? (model->status = FERRULE_OK) : model->status;
}

static inline ferrule_status ferrule_set_workspace(ferrule_model *model, void *memory,
                                                   size_t bytes) {
  if (ferrule_begin(model)) return ferrule_begin(model);
  if (!memory) return ferrule_fail(model, FERRULE_ARGUMENT_ERROR, "the workspace is null");
  free(model->own_workspace);
  model->own_workspace = NULL;
  model->workspace = memory;
  model->capacity = bytes;
  return FERRULE_OK;
}

static inline ferrule_status ferrule_reset(ferrule_model *model) {
  if (ferrule_begin(model)) return ferrule_begin(model);
  ferrule_first_state(model, false);
  return FERRULE_OK;
}

/* Copies an array of the state to `target`, or else from `source`. */
static inline ferrule_status ferrule_move_state(ferrule_model *model, const char *name,
                                                void *target, const void *source, size_t bytes) {
  if (ferrule_begin(model)) return ferrule_begin(model);
  if (!name || (bytes && !target && !source))
    return ferrule_fail(model, FERRULE_ARGUMENT_ERROR, "a pointer is null");
  for (int n = 0; n < model->library->state_count; n++) {
    const ferrule_state *array = &model->library->state[n];
    if (strcmp(name, array->name)) continue;
    if (bytes != array->bytes)
      return ferrule_fail(model, FERRULE_SHAPE_ERROR, "`%s` of the state has %zu bytes, not %zu",
                          name, array->bytes, bytes);
    ferrule_copy(target ? target : model->state[n], target ? model->state[n] : source,
                 (int64_t)bytes);
    return FERRULE_OK;
  }
  return ferrule_fail(model, FERRULE_ARGUMENT_ERROR, "the state has no array `%s`", name);
}

static inline ferrule_status ferrule_call(ferrule_model *model, int number, const int64_t *sizes,
                                          void *const *arrays) {
  if (ferrule_begin(model)) return ferrule_begin(model);
  const ferrule_entry *entry = &model->library->entries[number];
  for (int n = 0; n < entry->size_count; n++) {
    const ferrule_size *size = &entry->sizes[n];
    if (sizes[n] < size->least || sizes[n] > size->greatest)
      return ferrule_fail(model, FERRULE_SHAPE_ERROR, "%s%" PRId64 "%s", size->before, sizes[n],
                          size->after);
  }
  for (int n = 0; n < entry->array_count; n++)
    if (!arrays[n] && entry->arrays[n])
      return ferrule_fail(model, FERRULE_ARGUMENT_ERROR, "%s: `%s` is null", entry->name,
                          entry->arrays[n]);
  return model->plans[number].run(model, sizes, arrays);
}
