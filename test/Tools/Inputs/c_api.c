// Uses the C API on model.so, which has one input and one output of floats.
// The argument names the test.

#include "model.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                       \
  do {                                                                         \
    if (!(condition)) {                                                        \
      fprintf(stderr, "line %d: %s\n", __LINE__, nnoptRtGetLastError());       \
      exit(1);                                                                 \
    }                                                                          \
  } while (0)

enum { kCallers = 8, kRuns = 20 };

static NNOptRtCompiledModel *model;
static float inputs[kCallers][MODEL_INPUT_0_ELEMENTS];
static float serial[kCallers][MODEL_OUTPUT_0_ELEMENTS];
static pthread_barrier_t start;

static NNOptRtCompiledModel *load(void) {
  NNOptRtCompiledModel *loaded;
  CHECK(nnoptRtLoad("model.so", 2, &loaded) == NNOptRtSuccess);
  return loaded;
}

static NNOptRtStatus run(NNOptRtCompiledModel *on, const void *input,
                         void *output) {
  return nnoptRtRun(on, &input, 1, &output, 1);
}

static void *runRepeatedly(void *number) {
  pthread_barrier_wait(&start);
  for (size_t i = 0; i < kRuns; ++i) {
    size_t which = ((size_t)number + i) % kCallers;
    float output[MODEL_OUTPUT_0_ELEMENTS];
    CHECK(run(model, inputs[which], output) == NNOptRtSuccess);
    CHECK(memcmp(output, serial[which], sizeof(output)) == 0);
  }
  return NULL;
}

static void testThreads(void) {
  for (size_t i = 0; i < kCallers; ++i) {
    for (size_t j = 0; j < MODEL_INPUT_0_ELEMENTS; ++j)
      inputs[i][j] = (float)rand() / (float)RAND_MAX;
    CHECK(run(model, inputs[i], serial[i]) == NNOptRtSuccess);
  }
  CHECK(memcmp(serial[0], serial[1], sizeof(serial[0])) != 0);
  pthread_t threads[kCallers];
  pthread_barrier_init(&start, NULL, kCallers);
  for (size_t i = 0; i < kCallers; ++i)
    CHECK(pthread_create(&threads[i], NULL, runRepeatedly, (void *)i) == 0);
  for (size_t i = 0; i < kCallers; ++i)
    pthread_join(threads[i], NULL);
}

static void printResult(NNOptRtCompiledModel *of) {
  inputs[0][0] = 5;
  CHECK(run(of, inputs[0], serial[0]) == NNOptRtSuccess);
  printf("%g\n", serial[0][0]);
}

/// Loads the path again after each of the shell's `commands`.
static void testReload(char **commands) {
  for (; *commands; ++commands) {
    CHECK(system(*commands) == 0);
    NNOptRtCompiledModel *next = load();
    printResult(model);
    printResult(next);
    nnoptRtUnload(model);
    model = next;
  }
}

static void testSpecs(void) {
  const int64_t shape[] = MODEL_INPUT_0_SHAPE;
  const NNOptRtTensorSpec *spec = nnoptRtGetInput(model, 0);
  CHECK(nnoptRtGetNumInputs(model) == MODEL_NUM_INPUTS);
  CHECK(nnoptRtGetNumOutputs(model) == MODEL_NUM_OUTPUTS);
  CHECK(spec->type == NNOptRtF32 && spec->rank == MODEL_INPUT_0_RANK);
  CHECK(memcmp(spec->shape, shape, sizeof(shape)) == 0);
  CHECK(strcmp(spec->name, MODEL_INPUT_0_NAME) == 0);
  CHECK(nnoptRtGetOutput(model, 0)->bytes == MODEL_OUTPUT_0_BYTES);
  CHECK(!nnoptRtGetInput(model, 1) && !nnoptRtGetOutput(model, 1));
  printf("%s %zu %d\n", spec->name, spec->bytes, (int)spec->shape[1]);
}

static void testErrors(void) {
  NNOptRtCompiledModel *other = model;
  CHECK(nnoptRtLoad("absent.so", 1, &other) == NNOptRtInvalidArgument);
  CHECK(!other && strstr(nnoptRtGetLastError(), "absent.so"));
  CHECK(nnoptRtLoad(NULL, 1, &other) == NNOptRtInvalidArgument);
  CHECK(nnoptRtLoad("model.so", -1, &other) == NNOptRtInvalidArgument);
  CHECK(run(NULL, inputs[0], serial[0]) == NNOptRtInvalidArgument);
  CHECK(run(model, inputs[0], NULL) == NNOptRtInvalidArgument);
  CHECK(nnoptRtRun(model, NULL, 0, NULL, 0) == NNOptRtInvalidArgument);
  CHECK(strstr(nnoptRtGetLastError(), "expected 1 inputs"));
  CHECK(run(model, inputs[0], serial[0]) == NNOptRtSuccess);
  nnoptRtUnload(NULL);
}

int main(int argc, char **argv) {
  CHECK(argc > 1);
  model = load();
  if (strcmp(argv[1], "threads") == 0)
    testThreads();
  else if (strcmp(argv[1], "reload") == 0)
    testReload(argv + 2);
  else if (strcmp(argv[1], "specs") == 0)
    testSpecs();
  else if (strcmp(argv[1], "errors") == 0)
    testErrors();
  else
    return 2;
  nnoptRtUnload(model);
  return 0;
}
