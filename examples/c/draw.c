/* The prior from C: the exact mean age of a clade, beside the mean of independent draws. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <stemcrown/stemcrown.h>

static double next_uniform(void* state) { return erand48(state); }

int main(void) {
  const int parents[] = {3, 3, 4, 4, -1}; /* ((A,B),C) */
  const double gamma[] = {25, 0.5};
  const stemcrown_calibration calibrations[] = {{3, 10, 30, NULL, NULL, 0},
                                                {4, 0, INFINITY, "gamma", gamma, 2}};
  const stemcrown_epoch rates = {0, 0.1, 0.05, 1};
  stemcrown_prior* prior = NULL;
  stemcrown_error error;
  double means[5];
  if (stemcrown_prior_create(parents, 5, calibrations, 2, &rates, 1, 0, &prior, &error) ||
      stemcrown_marginals(prior, means, NULL, 0, NULL, &error)) {
    puts(error.message);
    return 1;
  }
  unsigned short state[3] = {1, 2, 3};
  double ages[5];
  double sum = 0;
  for (int i = 0; i < 10000; ++i) {
    if (stemcrown_draw(prior, ages, next_uniform, state, NULL)) return 1;
    sum += ages[3];
  }
  printf("%.4f %.4f\n", means[3], sum / 10000);
  stemcrown_prior_destroy(prior);
  return 0;
}
