// Prints a library's results on a file of floats, through version 1 of the API.

#include "CompiledModel.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  NNOptRtCompiledModel *model;
  if (argc != 3 || nnoptRtLoad(argv[1], 1, &model) != NNOptRtSuccess)
    return 1;
  size_t inputBytes = nnoptRtGetInput(model, 0)->bytes;
  size_t outputBytes = nnoptRtGetOutput(model, 0)->bytes;
  float *input = malloc(inputBytes), *output = malloc(outputBytes);
  const void *inputs[] = {input};
  void *outputs[] = {output};
  FILE *file = fopen(argv[2], "rb");
  if (!file || fread(input, inputBytes, 1, file) != 1 ||
      nnoptRtRun(model, inputs, 1, outputs, 1) != NNOptRtSuccess)
    return 1;
  for (size_t i = 0; i < outputBytes / sizeof(float); ++i)
    printf("%.9g\n", output[i]);
  fclose(file);
  free(input);
  free(output);
  nnoptRtUnload(model);
  return 0;
}
