// Hosts a model of one input and one output of equal size, beside OpenMP loops
// of its own. Usage: program MODEL.so THREADS INPUT. Prints the status, the
// distinct values of the output, and the threads whose mode the run changed.

#include "model.h"

#include <stdio.h>
#include <stdlib.h>

static int countFlushingThreads(int threads) {
  int count = 0;
#pragma omp parallel num_threads(threads) reduction(+ : count)
  {
    volatile float denormal = 1e-40F;
    count += denormal * 2 == 0;
  }
  return count;
}

int main(int argc, char **argv) {
  static float x[MODEL_INPUT_0_ELEMENTS], y[MODEL_INPUT_0_ELEMENTS];
  NNOptRtCompiledModel *model;
  if (argc != 4 || nnoptRtLoad(argv[1], atoi(argv[2]), &model))
    return 2;
#pragma omp parallel for
  for (int i = 0; i < MODEL_INPUT_0_ELEMENTS; ++i)
    x[i] = strtof(argv[3], NULL);
  const void *inputs[] = {x};
  void *outputs[] = {y};
  printf("status %d, values", nnoptRtRun(model, inputs, 1, outputs, 1));
  for (int i = 0; i < MODEL_INPUT_0_ELEMENTS; ++i)
    if (i == 0 || y[i] != y[i - 1])
      printf(" %g", y[i]);
  printf(", flushing %d\n", countFlushingThreads(atoi(argv[2])));
  nnoptRtUnload(model);
  return 0;
}
