//===- Runtime.h - The C ABI that compiled code calls ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A model holds oneDNN primitives and their packed weights. Once its kernels
// are added it is immutable, and any number of threads may use it, each
// through a context of its own. docs/runtime.md gives the kernel descriptions.
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_RUNTIME_H
#define NNOPT_RUNTIME_RUNTIME_H

#include "nnopt/Runtime/CompiledModel.h"

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-use-using): this header is also C.

typedef struct NNOptRtModel NNOptRtModel;
typedef struct NNOptRtContext NNOptRtContext;

/// Does the iterations [begin, end) of a parallel loop.
typedef void (*NNOptRtTask)(int64_t begin, int64_t end, void *captures);

// NOLINTEND(modernize-use-using)

/// Creates an empty model whose kernels will run on `threads` threads.
NNOPT_RT_API NNOptRtStatus nnoptRtCreateModel(int32_t threads,
                                              NNOptRtModel **model);
NNOPT_RT_API void nnoptRtDestroyModel(NNOptRtModel *model);

/// Appends a kernel. `constants` has an entry per tensor of the description:
/// its data, which is copied, or null if the tensor is given at run time.
/// After one failure, further calls do nothing.
NNOPT_RT_API void nnoptRtAddKernel(NNOptRtModel *model, const char *description,
                                   const void *const *constants);

/// Frees what only loading needs, and returns the first failure of
/// nnoptRtAddKernel, if there was one.
NNOPT_RT_API NNOptRtStatus nnoptRtFinishLoad(NNOptRtModel *model);

/// Returns the names of the oneDNN implementations that make up a kernel,
/// separated by spaces, or null if there is no such kernel.
NNOPT_RT_API const char *nnoptRtGetImplementation(const NNOptRtModel *model,
                                                  int64_t kernel);

/// Allocates all that one caller needs to run `model`, which must outlive it.
NNOPT_RT_API NNOptRtStatus nnoptRtCreateContext(const NNOptRtModel *model,
                                                size_t arenaBytes,
                                                NNOptRtContext **context);
NNOPT_RT_API void nnoptRtDestroyContext(NNOptRtContext *context);

/// Returns the context's memory for activations.
NNOPT_RT_API void *nnoptRtGetArena(NNOptRtContext *context);

/// Runs a kernel. `buffers` has an entry per tensor of its description; those
/// of constants are ignored. After one failure, the rest of the run is skipped.
NNOPT_RT_API void nnoptRtExecute(NNOptRtContext *context, int64_t kernel,
                                 void *const *buffers);

/// Shares the iterations [0, count) among the threads that oneDNN uses.
NNOPT_RT_API void nnoptRtParallelFor(NNOptRtContext *context, int64_t count,
                                     NNOptRtTask task, void *captures);

/// Makes the run fail with `message`, which must outlive the run, unless
/// `condition` is nonzero. A task may call this.
NNOPT_RT_API void nnoptRtCheck(NNOptRtContext *context, int32_t condition,
                               const char *message);

/// Has the next run store the time of each layer in `seconds`, by its number.
NNOPT_RT_API void nnoptRtProfileNextRun(NNOptRtContext *context,
                                        double *seconds);

/// Marks the end of a layer. It does nothing unless the run is profiled.
NNOPT_RT_API void nnoptRtEndLayer(NNOptRtContext *context, int64_t layer);

/// Ends a run and returns its first failure, if there was one.
NNOPT_RT_API NNOptRtStatus nnoptRtFinishRun(NNOptRtContext *context);

#ifdef __cplusplus
}
#endif

#endif // NNOPT_RUNTIME_RUNTIME_H
