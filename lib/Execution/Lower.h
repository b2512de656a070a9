//===- Lower.h - From a model to the LLVM dialect -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The JIT and the writer of shared libraries both start here.
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXECUTION_LOWER_H
#define NNOPT_LIB_EXECUTION_LOWER_H

#include "Core/Program/Manifest.h"
#include "Dialect/NN/ConstantData.h"
#include "nnopt/Compiler/Executable.h"

namespace mlir::nnopt {
namespace runtime = ::nnopt::runtime;

/// Optimises and lowers the module's one public function, which becomes
/// runtime::kRunSymbol and runtime::kLoadSymbol. The manifest lacks the ISA and
/// the weights' checksum. Fails after a diagnostic.
FailureOr<runtime::Manifest> lowerModel(ModuleOp module,
                                        const CompileOptions &options);

/// Returns the weights in the table of a lowered module's `function`.
std::vector<nn::ConstantData> getWeights(ModuleOp module, StringRef function);

/// Gives `write` all the bytes of `weight` in pieces, even if it is a splat.
template <typename Write>
void writeElements(const nn::ConstantData &weight, Write write) {
  for (size_t left = nn::getSizeInBytes(weight.getType()); left > 0;
       left -= weight.getBytes().size())
    write(weight.getBytes());
}

/// Fails if the caller no longer wants the compilation.
llvm::Error checkCancelled(const CompileOptions &options);

/// Runs `action`, and turns what runtime/Core/Program throws into an error.
llvm::Error catchErrors(function_ref<void()> action);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_EXECUTION_LOWER_H
