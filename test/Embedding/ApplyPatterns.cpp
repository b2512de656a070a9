//===- ApplyPatterns.cpp - Applies the public patterns as a host would ----===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Compiler/Pipelines.h"
#include "nnopt/Conversion/Patterns.h"
#include "nnopt/Dialect/NN/NNDialect.h"
#include "nnopt/Transforms/Patterns.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

static LogicalResult simplify(ModuleOp module) {
  RewritePatternSet patterns(module.getContext());
  nn::populateRemoveIdentitiesPatterns(patterns);
  nn::populateRaisePatterns(patterns);
  nn::populateFoldConstantsPatterns(patterns);
  nn::populateFoldAffinePatterns(patterns);
  // The ops' own folders would hide a missing pattern.
  return applyPatternsGreedily(module, std::move(patterns),
                               GreedyRewriteConfig().enableFolding(false));
}

static LogicalResult lower(ModuleOp module) {
  RewritePatternSet patterns(module.getContext());
  nn::populateNNToLinalgPatterns(patterns);
  ConversionTarget target(*module.getContext());
  target.addIllegalDialect<nn::NNDialect>();
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  if (failed(applyPartialConversion(module, target, std::move(patterns))))
    return failure();
  nn::makeSignless(module);
  return success();
}

/// Takes a file, and `simplify` or `lower`.
int main(int argc, char **argv) {
  if (argc != 3)
    return 1;
  DialectRegistry registry;
  nnopt::registerAll(registry);
  MLIRContext context(registry);
  context.loadAllAvailableDialects();
  auto module = parseSourceFile<ModuleOp>(argv[1], &context);
  auto *apply = StringRef(argv[2]) == "lower" ? lower : simplify;
  if (!module || failed(apply(*module)) || failed(verify(*module)))
    return 1;
  llvm::outs() << *module << "\n";
  return 0;
}
