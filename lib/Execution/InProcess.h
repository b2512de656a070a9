//===- InProcess.h - Loads a lowered model into this process --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXECUTION_INPROCESS_H
#define NNOPT_LIB_EXECUTION_INPROCESS_H

#include "Core/Program/Program.h"
#include "Execution/Lower.h"

#include "llvm/ADT/SmallString.h"

namespace mlir::nnopt {

/// Is shown a compilation before its weights are packed: an object file for
/// each variant, and the weights that will be read in place.
using CompilationObserver =
    function_ref<void(const LoweredModel &, ArrayRef<SmallString<0>> objects,
                      const DenseSet<Attribute> &borrowed)>;

/// Compiles the module's code and packs its weights. Fails after a diagnostic.
FailureOr<runtime::Program> compileInProcess(OwningOpRef<ModuleOp> module,
                                             const CompileOptions &options,
                                             CompilationObserver observe = {});

} // namespace mlir::nnopt

#endif // NNOPT_LIB_EXECUTION_INPROCESS_H
