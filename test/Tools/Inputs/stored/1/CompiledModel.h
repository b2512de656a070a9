//===- CompiledModel.h - Runs a model from nnopt-compile ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_COMPILEDMODEL_H
#define NNOPT_RUNTIME_COMPILEDMODEL_H

#include <stddef.h>
#include <stdint.h>

#define NNOPT_RT_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-use-using): this header is also C.

typedef enum NNOptRtStatus {
  NNOptRtSuccess = 0,
  NNOptRtInvalidArgument = 1,
  NNOptRtUnsupported = 2,
  NNOptRtOutOfMemory = 3,
  NNOptRtInternalError = 4,
} NNOptRtStatus;

typedef enum NNOptRtElementType {
  /// One byte, which is 0 or 1.
  NNOptRtBool = 0,
  NNOptRtI8 = 1,
  NNOptRtI16 = 2,
  NNOptRtI32 = 3,
  NNOptRtI64 = 4,
  NNOptRtU8 = 5,
  NNOptRtU16 = 6,
  NNOptRtU32 = 7,
  NNOptRtU64 = 8,
  NNOptRtF16 = 9,
  NNOptRtBF16 = 10,
  NNOptRtF32 = 11,
  NNOptRtF64 = 12,
} NNOptRtElementType;

/// An input or output. Its elements are contiguous, in row-major order.
typedef struct NNOptRtTensorSpec {
  const char *name;
  NNOptRtElementType type;
  size_t rank;
  const int64_t *shape;
  size_t bytes;
} NNOptRtTensorSpec;

typedef struct NNOptRtCompiledModel NNOptRtCompiledModel;

// NOLINTEND(modernize-use-using)

/// Describes the calling thread's most recent failure.
NNOPT_RT_API const char *nnoptRtGetLastError(void);

/// Loads the library at `path`, and the weights beside it. Neither file is
/// needed afterwards. Each run will use `threads` threads; 0 stands for
/// OpenMP's default. On failure, `*model` is null.
NNOPT_RT_API NNOptRtStatus nnoptRtLoad(const char *path, int32_t threads,
                                       NNOptRtCompiledModel **model);
/// No run may be in progress. `model` may be null.
NNOPT_RT_API void nnoptRtUnload(NNOptRtCompiledModel *model);

NNOPT_RT_API size_t nnoptRtGetNumInputs(const NNOptRtCompiledModel *model);
NNOPT_RT_API size_t nnoptRtGetNumOutputs(const NNOptRtCompiledModel *model);

/// The result lasts as long as `model`. It is null if `index` is too large.
NNOPT_RT_API const NNOptRtTensorSpec *
nnoptRtGetInput(const NNOptRtCompiledModel *model, size_t index);
NNOPT_RT_API const NNOptRtTensorSpec *
nnoptRtGetOutput(const NNOptRtCompiledModel *model, size_t index);

/// Takes one buffer per input and per output. None may overlap an output. Any
/// number of threads may run one model at once.
NNOPT_RT_API NNOptRtStatus nnoptRtRun(const NNOptRtCompiledModel *model,
                                      const void *const *inputs,
                                      size_t numInputs, void *const *outputs,
                                      size_t numOutputs);

#ifdef __cplusplus
}
#endif

#endif // NNOPT_RUNTIME_COMPILEDMODEL_H
