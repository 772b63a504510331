/* Goes on from a prompt with SmolLM2: smollm WEIGHTS MOST TOKEN...
   It prints the new tokens, and then the seconds that they took. `smollm.py c` builds it. */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "smollm.h"

enum { WORDS = 49152, END_OF_TURN = 2, PIECE = 256 };

static int32_t likeliest(const float *logits) {
  int32_t best = 0;
  float largest = logits[0];
  for (int32_t word = 1; word < WORDS; word++)
    if (logits[word] > largest) largest = logits[best = word];
  return best;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int main(int count, char **arguments) {
  static float logits[WORDS];
  if (count < 4) return fputs("Usage: smollm WEIGHTS MOST TOKEN...\n", stderr), 2;
  smollm_model *model;
  ferrule_options options = {.weights = arguments[1],
                             .workspace_bytes = smollm_read_workspace(PIECE)};
  ferrule_status status = smollm_open(&model, &options);

  double start = now();
  for (int next = 3; next < count && !status;) {
    int32_t piece[PIECE], length = 0;
    while (length < PIECE && next < count) piece[length++] = atoi(arguments[next++]);
    status = smollm_read(model, length, piece, logits);
  }
  for (int left = atoi(arguments[2]); left > 0 && !status; left--) {
    int32_t token = likeliest(logits);
    printf("%d ", token);
    status = smollm_decode(model, token, logits);
    if (token == END_OF_TURN) break;
  }
  printf("\n%.4f\n", now() - start);

  if (status) fprintf(stderr, "%s\n", smollm_message(model));
  smollm_close(model);
  return status;
}
