/* Reads digits of 8x8 pixels from 0 to 16, one on each line, and prints what each shows.
   digits_in_c.py writes the library, and builds this. */
#include <stdio.h>

#include "digits.h"

int main(void) {
  digits_model *model;
  ferrule_status status = digits_open(&model, NULL);
  float image[64], scores[10];
  for (int n = 0; !status && scanf("%f", &image[n]) == 1; n = (n + 1) % 64) {
    image[n] /= 16;
    if (n < 63 || (status = digits_classify(model, 1, image, scores))) continue;
    int best = 0;
    for (int digit = 1; digit < 10; digit++) best = scores[digit] > scores[best] ? digit : best;
    printf("%d\n", best);
  }
  if (status) fprintf(stderr, "%s\n", digits_message(model));
  digits_close(model);
  return status;
}
