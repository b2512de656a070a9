// Uses the C API at open sizes. model.so takes `past` and `x`, both 2 x ? x 4,
// and returns `past` with the negation of `x` appended. The argument names the
// test.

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

enum { kRows = 2, kWidth = 4, kMaxCount = 8, kSteps = 100, kCallers = 4 };

static NNOptRtCompiledModel *model;

static float getElement(int64_t row, int64_t entry, int64_t column) {
  return (float)((entry * kRows + row) * kWidth + column);
}

static NNOptRtTensor getEmpty(void) {
  return (NNOptRtTensor){.rank = 3, .shape = {kRows, 0, kWidth}};
}

/// Appends `count` entries to `past`, and checks all of the result.
static NNOptRtStatus step(NNOptRtTensor past, int64_t count,
                          NNOptRtTensor *result,
                          const NNOptRtRunOptions *options) {
  float x[kRows * kMaxCount * kWidth];
  for (int64_t i = 0; i < kRows * count * kWidth; ++i)
    x[i] = -getElement(i / kWidth / count, past.shape[1] + i / kWidth % count,
                       i % kWidth);
  NNOptRtTensor inputs[] = {
      past, {.data = x, .rank = 3, .shape = {kRows, count, kWidth}}};
  NNOptRtStatus status = nnoptRtRunSized(model, inputs, 2, result, 1, options);
  if (status != NNOptRtSuccess)
    return status;

  int64_t length = result->shape[1];
  int64_t pitch = result->capacity ? result->capacity : length;
  CHECK(result->rank == 3 && length == past.shape[1] + count);
  const float *data = result->data;
  for (int64_t row = 0; row < kRows; ++row)
    for (int64_t i = 0; i < length * kWidth; ++i)
      CHECK(data[row * pitch * kWidth + i] ==
            getElement(row, i / kWidth, i % kWidth));
  return status;
}

/// Returns how often the cache has moved.
static int grow(int isDonated, int64_t count) {
  NNOptRtTensor past = getEmpty(), result;
  past.isDonated = isDonated;
  int moves = 0;
  for (int i = 0; i < kSteps; ++i, past = result) {
    CHECK(step(past, count, &result, NULL) == NNOptRtSuccess);
    if (result.data != past.data) {
      free(past.data);
      ++moves;
    }
  }
  free(past.data);
  return moves;
}

static void testDonation(void) {
  const NNOptRtExtension *extension = nnoptRtGetExtension(model, 0);
  CHECK(extension && extension->input == 0 && extension->axis == 1);
  CHECK(!nnoptRtGetExtension(model, 1));
  CHECK(grow(/*isDonated=*/0, 1) == kSteps);
  CHECK(grow(/*isDonated=*/1, 1) <= 4);
}

static void *growByNumber(void *number) {
  grow((int)((size_t)number % 2), 1 + (int64_t)(size_t)number);
  return NULL;
}

static void testThreads(void) {
  pthread_t threads[kCallers];
  for (size_t i = 0; i < kCallers; ++i)
    CHECK(pthread_create(&threads[i], NULL, growByNumber, (void *)i) == 0);
  for (size_t i = 0; i < kCallers; ++i)
    pthread_join(threads[i], NULL);
}

static void *giveState(void *state, size_t output, const NNOptRtTensor *tensor,
                       size_t bytes) {
  CHECK(output == 0 && tensor->shape[1] == 3);
  CHECK(bytes == sizeof(float[kRows][3][kWidth]));
  return state;
}

static void testAllocator(void) {
  float buffer[kRows][3][kWidth];
  NNOptRtTensor result;
  NNOptRtRunOptions options = {sizeof(options), giveState, NULL, NULL};
  CHECK(step(getEmpty(), 3, &result, &options) == NNOptRtOutOfMemory);
  CHECK(!result.data && strstr(nnoptRtGetLastError(), "output 'y'"));
  options.state = buffer;
  CHECK(step(getEmpty(), 3, &result, &options) == NNOptRtSuccess);
  CHECK(result.data == buffer);
  options.size = 0;
  CHECK(step(getEmpty(), 3, &result, &options) == NNOptRtInvalidArgument);
}

static void checkRefused(NNOptRtTensor past, const char *cause) {
  NNOptRtTensor result;
  CHECK(step(past, 1, &result, NULL) == NNOptRtInvalidArgument);
  CHECK(!result.data && strstr(nnoptRtGetLastError(), cause));
}

static void testErrors(void) {
  float data[kRows * 2 * kWidth] = {0};
  checkRefused((NNOptRtTensor){.rank = 99}, "rank 99");
  checkRefused((NNOptRtTensor){data, 3, {kRows, -1, kWidth}, 0, 0}, "?x?x4");
  checkRefused((NNOptRtTensor){NULL, 3, {kRows, 1, kWidth}, 0, 0}, "null");
  checkRefused((NNOptRtTensor){data, 3, {kRows, 2, kWidth}, 1, 1}, "capacity");
  checkRefused((NNOptRtTensor){data, 3, {3, 1, kWidth}, 0, 0}, "node 'y'");
  checkRefused((NNOptRtTensor){data, 3, {kRows, 1LL << 50, kWidth}, 0, 0},
               "limit");
  checkRefused((NNOptRtTensor){data, 3, {kRows, 1, kWidth}, 1LL << 39, 1},
               "limit");

  const void *inputs[] = {data, data};
  void *outputs[] = {data};
  CHECK(nnoptRtRun(model, inputs, 2, outputs, 1) == NNOptRtInvalidArgument);
  CHECK(strstr(nnoptRtGetLastError(), "nnoptRtRunSized"));
  grow(/*isDonated=*/0, 1);
}

static size_t readFile(const char *path, char *bytes, size_t room) {
  FILE *file = fopen(path, "rb");
  CHECK(file);
  size_t size = fread(bytes, 1, room, file);
  CHECK(size < room && fclose(file) == 0);
  return size;
}

static void testMemory(void) {
  static char library[1 << 20], weights[1 << 10];
  size_t libraryBytes = readFile("model.so", library, sizeof(library));
  size_t weightBytes = readFile("model.weights", weights, sizeof(weights));
  nnoptRtUnload(model);
  CHECK(nnoptRtLoadFromMemory(library, libraryBytes - 1, weights, weightBytes,
                              1, &model) == NNOptRtInvalidArgument);
  CHECK(nnoptRtLoadFromMemory(library, libraryBytes, weights, weightBytes, 1,
                              &model) == NNOptRtSuccess);
  memset(library, 0, libraryBytes);
  const NNOptRtTensorSpec *spec = nnoptRtGetInput(model, 0);
  CHECK(spec->shape[1] == -1 && spec->bytes == 0 && MODEL_INPUT_0_IS_OPEN);
  CHECK(strcmp(spec->symbols[1], "P") == 0 && !*spec->symbols[2]);
  grow(/*isDonated=*/0, 2);
}

int main(int argc, char **argv) {
  CHECK(argc > 1);
  CHECK(nnoptRtLoad("model.so", 1, &model) == NNOptRtSuccess);
  if (strcmp(argv[1], "donation") == 0)
    testDonation();
  else if (strcmp(argv[1], "threads") == 0)
    testThreads();
  else if (strcmp(argv[1], "allocator") == 0)
    testAllocator();
  else if (strcmp(argv[1], "errors") == 0)
    testErrors();
  else if (strcmp(argv[1], "memory") == 0)
    testMemory();
  else
    return 2;
  nnoptRtUnload(model);
  return 0;
}
