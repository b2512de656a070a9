//===- Cache.h - Compiling once for many processes ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXECUTION_CACHE_CACHE_H
#define NNOPT_LIB_EXECUTION_CACHE_CACHE_H

#include "Execution/InProcess.h"

namespace mlir::nnopt {

/// What Executable::compileCached calls.
FailureOr<runtime::Program>
compileThroughCache(MLIRContext &context,
                    function_ref<OwningOpRef<ModuleOp>()> readModel,
                    const CompileOptions &options, const CacheOptions &cache);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_EXECUTION_CACHE_CACHE_H
