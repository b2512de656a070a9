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
#include "Support/MappedFiles.h"
#include "nnopt/Compiler/Executable.h"

namespace mlir::nnopt {
namespace runtime = ::nnopt::runtime;

struct LoweredModel {
  /// It lacks the ISA, and all about where the weights are stored.
  runtime::Manifest manifest;
  /// For each variant, a module with its run function and its load function.
  SmallVector<OwningOpRef<ModuleOp>, 2> variants;
};

/// Optimises and lowers the module's one public function. Fails after a
/// diagnostic.
FailureOr<LoweredModel> lowerModel(OwningOpRef<ModuleOp> module,
                                   const CompileOptions &options);

/// Returns the weights in the table of a lowered module's `function`.
std::vector<nn::ConstantData> getWeights(ModuleOp module, StringRef function);

/// Gives `write` all the bytes of `weight` in pieces, even if it is a splat.
template <typename Write>
void writeElements(const nn::ConstantData &weight, Write write) {
  size_t size = nn::getSizeInBytes(weight.getType());
  if (weight.isSplat()) {
    for (; size > 0; size -= weight.getBytes().size())
      write(weight.getBytes());
    return;
  }
  constexpr size_t kPieceBytes = 8 << 20;
  for (size_t done = 0; done < size; done += kPieceBytes) {
    ArrayRef<char> piece =
        weight.getBytes().drop_front(done).take_front(kPieceBytes);
    write(piece);
    noteWeightsCopied(piece.size());
  }
}

/// Fails if the caller no longer wants the compilation.
llvm::Error checkCancelled(const CompileOptions &options);

/// Runs `action`, and turns what runtime/Core/Program throws into an error.
llvm::Error catchErrors(function_ref<void()> action);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_EXECUTION_LOWER_H
