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

/// A program that was built against an earlier version runs unchanged.
#define NNOPT_RT_API_VERSION 2

#define NNOPT_RT_MAX_RANK 32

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
  NNOptRtInterrupted = 5,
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
  /// An open dimension, whose size may differ from run to run, is -1.
  const int64_t *shape;
  /// 0 if a dimension is open.
  size_t bytes;
  /// For each dimension, the name that the model gives it, or an empty string.
  const char *const *symbols;
} NNOptRtTensorSpec;

/// Says that an output is an input with more entries along an axis, as the keys
/// and values of a decoder are.
typedef struct NNOptRtExtension {
  size_t input;
  size_t axis;
} NNOptRtExtension;

/// An input or output of one run.
typedef struct NNOptRtTensor {
  void *data;
  size_t rank;
  int64_t shape[NNOPT_RT_MAX_RANK];
  /// The last two fields are 0, except in the two ends of an extension. There,
  /// a capacity other than 0 says that the elements lie as if the extension's
  /// axis had this size.
  int64_t capacity;
  /// A donated input is extended in place if its capacity suffices, and its
  /// output then has the same `data`. Otherwise that output gets capacity to
  /// spare. Either way the input's own elements do not change, and the output
  /// has this flag too, so that it can be the next run's input as it is.
  int32_t isDonated;
} NNOptRtTensor;

typedef struct NNOptRtRunOptions {
  /// sizeof(NNOptRtRunOptions), by which a runtime knows which fields there
  /// are. A field that is 0 has no effect.
  size_t size;
  /// Returns `bytes` of memory for an output, aligned for its elements, or null
  /// to fail the run. All of `tensor` but its data is set, and `bytes` may be
  /// 0. This is called on the thread of the run, at most once for each output.
  void *(*allocate)(void *state, size_t output, const NNOptRtTensor *tensor,
                    size_t bytes);
  void *state;
  /// Returns nonzero to end the run. While the model is in a loop, this is
  /// called on the thread of the run, about every 20 milliseconds.
  int32_t (*shouldStop)(void *state);
} NNOptRtRunOptions;

typedef struct NNOptRtCompiledModel NNOptRtCompiledModel;

// NOLINTEND(modernize-use-using)

/// Describes the calling thread's most recent failure.
NNOPT_RT_API const char *nnoptRtGetLastError(void);

/// Loads the library at `path`, and the weights beside it. Neither file is
/// needed afterwards. Each run will use `threads` threads; 0 stands for
/// OpenMP's default, within the process's CPU quota. On failure, `*model` is
/// null.
NNOPT_RT_API NNOptRtStatus nnoptRtLoad(const char *path, int32_t threads,
                                       NNOptRtCompiledModel **model);
/// As nnoptRtLoad, from the contents of the two files.
NNOPT_RT_API NNOptRtStatus nnoptRtLoadFromMemory(
    const void *library, size_t libraryBytes, const void *weights,
    size_t weightBytes, int32_t threads, NNOptRtCompiledModel **model);

/// No run may be in progress. `model` may be null.
NNOPT_RT_API void nnoptRtUnload(NNOptRtCompiledModel *model);

NNOPT_RT_API size_t nnoptRtGetNumInputs(const NNOptRtCompiledModel *model);
NNOPT_RT_API size_t nnoptRtGetNumOutputs(const NNOptRtCompiledModel *model);

/// The result lasts as long as `model`. It is null if `index` is too large.
NNOPT_RT_API const NNOptRtTensorSpec *
nnoptRtGetInput(const NNOptRtCompiledModel *model, size_t index);
NNOPT_RT_API const NNOptRtTensorSpec *
nnoptRtGetOutput(const NNOptRtCompiledModel *model, size_t index);

/// The result lasts as long as `model`. It is null if the output extends no
/// input.
NNOPT_RT_API const NNOptRtExtension *
nnoptRtGetExtension(const NNOptRtCompiledModel *model, size_t output);

/// Runs a model that has no open dimension. Takes one buffer per input and per
/// output. None may overlap an output. Any number of threads may run one model
/// at once.
NNOPT_RT_API NNOptRtStatus nnoptRtRun(const NNOptRtCompiledModel *model,
                                      const void *const *inputs,
                                      size_t numInputs, void *const *outputs,
                                      size_t numOutputs);

/// Runs any model at the shapes of `inputs`, and fills in `outputs`, which is
/// another array. `options` may be null. Without an allocator, the outputs are
/// for the caller to free(), and a run that fails leaves none.
NNOPT_RT_API NNOptRtStatus nnoptRtRunSized(const NNOptRtCompiledModel *model,
                                           const NNOptRtTensor *inputs,
                                           size_t numInputs,
                                           NNOptRtTensor *outputs,
                                           size_t numOutputs,
                                           const NNOptRtRunOptions *options);

#ifdef __cplusplus
}
#endif

#endif // NNOPT_RUNTIME_COMPILEDMODEL_H
