/* Runs a test vector, whose file is a series of little-endian records:

   the sizes; for each argument, its count of bytes and those; a ferrule_expected for each array of
   the state and each result; and for each of those, the values of any codes, and its pieces.
   A piece is a start and a count of bytes, those bytes, and the error that each element may have.
   Outside the pieces, the state must stay as it was. */

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct ferrule_expected {
  int64_t bytes, is_lent, pieces; /* The call gives the address of a result that is lent. */
  int64_t
      kind; /* 'u', 'i', 'f' and 'c' as in NumPy, 'b' for bfloat16 and 't' for codes in a table */
  int64_t bits; /* Of an element, or of each part of a complex one. */
} ferrule_expected;

typedef struct ferrule_vector {
  const char *file;
  int size_count, argument_count, result_count;
  const char *const *results;
  ferrule_status (*call)(void *model, const int64_t *sizes, void *const *arrays);
  size_t (*workspace)(const int64_t *sizes);
} ferrule_vector;

static inline void *ferrule_room(int64_t bytes) {
  void *data = calloc(bytes ? (size_t)bytes : 1, 1);
  if (!data) abort();
  return data;
}

static inline void *ferrule_read(FILE *file, void *data, int64_t bytes) {
  if (fread(data, 1, (size_t)bytes, file) == (size_t)bytes) return data;
  fputs("The test vector is truncated.\n", stderr);
  exit(2);
}

static inline uint64_t ferrule_bits(const unsigned char *data, int64_t bits, int64_t place) {
  uint64_t word = 0;
  memcpy(&word, data + place * bits / 8, (size_t)(bits + 7) / 8);
  return bits < 8 ? word >> place * bits % 8 & ((1u << bits) - 1) : word;
}

static inline double ferrule_real(const ferrule_expected *type, const double *table,
                                  uint64_t word) {
  union {
    uint64_t word;
    double value;
  } wide = {word};
  union {
    uint32_t word;
    float value;
  } single = {(uint32_t)(type->kind == 'b' ? word << 16 : word)};
  if (type->kind == 't') return table[word];
  if (type->bits > 16 || type->kind == 'b') return type->bits == 64 ? wide.value : single.value;
  int exponent = word >> 10 & 31, fraction = word & 1023;
  double size = exponent ? ldexp(fraction + 1024, exponent - 25) : ldexp(fraction, -24);
  return (exponent < 31 ? size : fraction ? NAN : INFINITY) * (word >> 15 ? -1 : 1);
}

/* It is 0 between NaNs, and infinite between a finite value and any other. */
static inline double ferrule_distance(const ferrule_expected *type, const double *table,
                                      const unsigned char *found, const unsigned char *wanted,
                                      int64_t place) {
  int parts = type->kind == 'c' ? 2 : 1;
  double distance = 0, size_x = 0, size_y = 0;
  bool has_nan = false;
  for (int64_t n = place * parts; n < (place + 1) * parts; n++) {
    uint64_t a = ferrule_bits(found, type->bits, n), b = ferrule_bits(wanted, type->bits, n);
    if (type->kind == 'u' || type->kind == 'i') {
      uint64_t sign = (uint64_t)(type->kind == 'i') << (type->bits - 1);
      return (double)((a ^ sign) > (b ^ sign) ? (a ^ sign) - (b ^ sign) : (b ^ sign) - (a ^ sign));
    }
    double x = ferrule_real(type, table, a), y = ferrule_real(type, table, b);
    distance = hypot(distance, x == y || (isnan(x) && isnan(y)) ? 0
                               : isnan(x - y)                   ? INFINITY
                                                                : x - y);
    size_x = hypot(size_x, x), size_y = hypot(size_y, y);
    has_nan |= isnan(x) || isnan(y);
  }
  /* NumPy leaves open which parts of a complex number are infinite, and which NaN. */
  return parts == 2 && has_nan && !isfinite(size_x) && !isfinite(size_y) ? 0 : distance;
}

/* `before` is null for a result. */
static inline bool ferrule_agrees(FILE *file, const ferrule_expected *type, const char *name,
                                  const unsigned char *found, unsigned char *before) {
  double table[256];
  bool agrees = true;
  if (type->kind == 't') ferrule_read(file, table, 8 << type->bits);
  for (int64_t piece = 0, span[2]; piece < type->pieces; piece++) {
    ferrule_read(file, span, sizeof span);
    int64_t bits = type->bits * (type->kind == 'c' ? 2 : 1), count = span[1] * 8 / bits;
    unsigned char *wanted = ferrule_read(file, ferrule_room(span[1]), span[1]);
    double *allowed = ferrule_read(file, ferrule_room(8 * count), 8 * count);
    for (int64_t n = 0; n < count && agrees; n++) {
      double distance = ferrule_distance(type, table, found + span[0], wanted, n);
      if (!(agrees = distance <= allowed[n]))
        printf("`%s` differs at %lld by %g, where %g is allowed\n", name,
               (long long)(span[0] * 8 / bits + n), distance, allowed[n]);
    }
    if (before) memcpy(before + span[0], found + span[0], (size_t)span[1]);
    free(allowed);
    free(wanted);
  }
  if (before && memcmp(before, found, (size_t)type->bytes)) {
    printf("`%s` changed where it should not\n", name);
    return false;
  }
  return agrees;
}

typedef struct ferrule_subject {
  void *model;
  int state_count;
  const char *const *state;
  ferrule_status (*get_state)(void *model, const char *name, void *data, size_t bytes);
  ferrule_status (*set_workspace)(void *model, void *memory, size_t bytes);
  size_t spare_bytes; /* For arrays whose sizes have no bound. */
} ferrule_subject;

/* The model must be in its first state. It is left with no workspace. */
static inline bool ferrule_passes(const ferrule_vector *vector, const ferrule_subject *subject) {
  FILE *file = fopen(vector->file, "rb");
  if (!file) {
    perror(vector->file);
    return false;
  }
  int states = subject->state_count, given = vector->argument_count,
      outputs = states + vector->result_count;
  int64_t *sizes = ferrule_read(file, ferrule_room(8 * vector->size_count), 8 * vector->size_count);
  /* The first state, the arguments and the results. */
  void **arrays = ferrule_room((int64_t)sizeof(void *) * (given + outputs));
  for (int n = 0; n < given; n++) {
    int64_t length;
    ferrule_read(file, &length, sizeof length);
    arrays[states + n] = ferrule_read(file, ferrule_room(length), length);
  }
  int64_t table = (int64_t)sizeof(ferrule_expected) * outputs;
  ferrule_expected *types = ferrule_read(file, ferrule_room(table), table);
  for (int n = 0; n < outputs; n++) {
    void *room = arrays[n < states ? n : given + n] =
        ferrule_room(types[n].is_lent ? 8 : types[n].bytes);
    if (n < states)
      subject->get_state(subject->model, subject->state[n], room, (size_t)types[n].bytes);
  }
  size_t bytes = vector->workspace(sizes) + subject->spare_bytes;
  void *workspace = ferrule_room((int64_t)bytes);
  subject->set_workspace(subject->model, workspace, bytes);
  bool has_run = vector->call(subject->model, sizes, arrays + states) == FERRULE_OK,
       passes = has_run;
  for (int n = 0; n < outputs && has_run; n++) {
    if (n < states) {
      void *after = ferrule_room(types[n].bytes);
      subject->get_state(subject->model, subject->state[n], after, (size_t)types[n].bytes);
      passes &= ferrule_agrees(file, &types[n], subject->state[n], after, arrays[n]);
      free(after);
    } else {
      const void *found = arrays[given + n];
      if (types[n].is_lent) memcpy(&found, arrays[given + n], sizeof found);
      passes &= ferrule_agrees(file, &types[n], vector->results[n - states], found, NULL);
    }
  }
  for (int n = 0; n < given + outputs; n++) free(arrays[n]);
  free(types);
  free(arrays);
  free(sizes);
  free(workspace);
  fclose(file);
  return passes;
}
