// Prints the class that a compiled model gives to an image of raw floats.
//
//   nnopt-compile net.onnx -o model.so
//   cc classify.c -I. -L$LIB -lNNOptRuntime -Wl,-rpath,$LIB -o classify
//   ./classify model.so image.bin
//
// LIB is the folder that holds libNNOptRuntime.so.

#include "model.h"

#include <stdio.h>

_Static_assert(MODEL_INPUT_0_TYPE == NNOptRtF32 &&
                   MODEL_OUTPUT_0_TYPE == NNOptRtF32,
               "the model must take and give floats");

static float image[MODEL_INPUT_0_ELEMENTS];
static float scores[MODEL_OUTPUT_0_ELEMENTS];

static int fail(const char *message) {
  fprintf(stderr, "classify: %s\n", message);
  return 1;
}

static int readImage(const char *path) {
  FILE *file = fopen(path, "rb");
  if (!file)
    return 0;
  int fits = fread(image, sizeof(image), 1, file) == 1 && fgetc(file) == EOF;
  fclose(file);
  return fits;
}

static int classify(const NNOptRtCompiledModel *model) {
  // The model may have been compiled again since this program was.
  const NNOptRtTensorSpec *input = nnoptRtGetInput(model, 0);
  const NNOptRtTensorSpec *output = nnoptRtGetOutput(model, 0);
  if (!input || input->bytes != sizeof(image) || !output ||
      output->bytes != sizeof(scores))
    return fail("the model does not match model.h");

  const void *inputs[] = {image};
  void *outputs[] = {scores};
  if (nnoptRtRun(model, inputs, 1, outputs, 1) != NNOptRtSuccess)
    return fail(nnoptRtGetLastError());

  size_t best = 0;
  for (size_t i = 1; i < MODEL_OUTPUT_0_ELEMENTS; ++i)
    if (scores[i] > scores[best])
      best = i;
  printf("%s[%zu] = %g\n", output->name, best, scores[best]);
  return 0;
}

int main(int argc, char **argv) {
  if (argc != 3)
    return fail("expected MODEL.so and IMAGE.bin");
  if (!readImage(argv[2]))
    return fail("cannot read an image of the model's size");

  NNOptRtCompiledModel *model;
  if (nnoptRtLoad(argv[1], /*threads=*/0, &model) != NNOptRtSuccess)
    return fail(nnoptRtGetLastError());
  int status = classify(model);
  nnoptRtUnload(model);
  return status;
}
