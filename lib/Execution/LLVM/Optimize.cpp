//===- Optimize.cpp - LLVM's optimisation of generated code ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Generated functions are plain loop nests, so a few passes do what -O2 would,
// in a fraction of the time.
//
//===----------------------------------------------------------------------===//

#include "Execution/LLVM/Optimize.h"

#include "Execution/LLVM/BFloat16.h"
#include "Execution/LLVM/SplitEntry.h"
#include "Execution/LLVM/VectorMath.h"

#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

/// The inliner keeps `noalias` only for addresses that it can trace, so memref
/// descriptors go first.
static constexpr StringLiteral kModulePasses =
    "inferattrs,function(instsimplify,adce),always-inline,globaldce";
static constexpr StringLiteral kLoopPasses =
    "sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop-mssa(loop-rotate,licm),simplifycfg,loop(indvars)";
/// A short innermost loop is unrolled, so that the next one is vectorised.
static constexpr StringLiteral kVectorPasses =
    "loop(loop-idiom,loop-unroll-full),early-cse<memssa>,"
    "instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm),"
    "inject-tli-mappings,loop-vectorize,instcombine<no-verify-fixpoint>,"
    "simplifycfg,slp-vectorizer,vector-combine,early-cse,loop-mssa(licm)";

Error mlir::nnopt::optimizeModule(Module &module, TargetMachine &target,
                                  bool vectorize) {
  BumpPtrAllocator allocator;
  StringSaver names(allocator);
  TargetLibraryInfoImpl library(target.getTargetTriple());
  if (vectorize)
    library.addVectorizableFunctions(findVectorMath(target, names));

  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager calls;
  ModuleAnalysisManager modules;
  functions.registerPass([&] { return TargetLibraryAnalysis(library); });
  PassBuilder builder(&target);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(calls);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, calls, modules);

  ModulePassManager modulePasses;
  FunctionPassManager loopPasses;
  if (Error error = builder.parsePassPipeline(modulePasses, kModulePasses))
    return error;
  if (Error error = builder.parsePassPipeline(loopPasses, kLoopPasses))
    return error;
  if (vectorize)
    if (Error error = builder.parsePassPipeline(loopPasses, kVectorPasses))
      return error;

  modulePasses.run(module, modules);
  splitEntryPoints(module);
  for (Function &function : module) {
    if (function.size() > 1) {
      loopPasses.run(function, functions);
    } else if (!function.isDeclaration()) {
      function.addFnAttr(llvm::Attribute::NoInline);
      function.addFnAttr(llvm::Attribute::OptimizeNone);
    }
  }
  return defineBFloat16Rounding(module);
}
