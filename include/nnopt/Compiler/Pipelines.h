//===- Pipelines.h - Registration and pass pipelines ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_COMPILER_PIPELINES_H
#define NNOPT_COMPILER_PIPELINES_H

#include "mlir/Pass/PassOptions.h"

#include <string>

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace mlir::nnopt {

/// Adds nnopt's dialects, and all that its pipelines need of MLIR's.
void registerDialects(DialectRegistry &registry);

/// Makes nnopt's passes and pipelines available by name. Later calls do
/// nothing.
void registerPasses();

/// Does both.
void registerAll(DialectRegistry &registry);

struct OptimizeOptions : PassPipelineOptions<OptimizeOptions> {
  // Most are those of nn-layout-assignment.
  ListOption<std::string> devices{*this, "devices",
                                  llvm::cl::desc("Such as cpu:avx2,gpu:sm_70")};
  Option<std::string> forceDataFormat{
      *this, "force-data-format",
      llvm::cl::desc("NCHW, NHWC or, under target=dnnl, nChw8c or nChw16c")};
  Option<std::string> strategy{*this, "strategy",
                               llvm::cl::desc("per-op or global")};
  Option<std::string> target{*this, "target", llvm::cl::desc("generic or dnnl"),
                             llvm::cl::init("generic")};
  Option<bool> nativeKernels{
      *this, "native-kernels",
      llvm::cl::desc("Under target=dnnl, consider nnopt's own convolutions"),
      llvm::cl::init(true)};
  Option<bool> strictMath{*this, "strict-math",
                          llvm::cl::desc("Choose no Winograd convolution")};
  Option<std::string> tuning{*this, "tuning",
                             llvm::cl::desc("A file of measured kernel times")};
  Option<bool> allowTF32{*this, "allow-tf32",
                         llvm::cl::desc("f32 may use tensor cores")};
  Option<std::string> graphviz{*this, "graphviz",
                               llvm::cl::desc("A file to draw the layouts in")};
  Option<bool> explain{
      *this, "explain",
      llvm::cl::desc("Give remarks on what was rewritten, and what was not")};
  Option<std::string> kernels{
      *this, "kernels",
      llvm::cl::desc("auto, or onednn for no kernel of nnopt's own"),
      llvm::cl::init("auto")};
};

/// `nn-optimize`: all the graph rewrites, from `nn` to `nn`.
void buildOptimizePipeline(OpPassManager &pm, const OptimizeOptions &options);

struct LowerOptions : PassPipelineOptions<LowerOptions> {
  Option<bool> useDNNL{*this, "use-dnnl",
                       llvm::cl::desc("Run on oneDNN what it supports"),
                       llvm::cl::init(true)};
  Option<bool> vectorize{
      *this, "vectorize",
      llvm::cl::desc("Reorder loops and approximate math for vectors"),
      llvm::cl::init(true)};
  Option<bool> fuseElementwise{
      *this, "fuse-elementwise",
      llvm::cl::desc("Run neighbouring elementwise ops in one pass"),
      llvm::cl::init(true)};
  Option<bool> nativeKernels{
      *this, "native-kernels",
      llvm::cl::desc("Use nnopt's own kernels where faster"),
      llvm::cl::init(true)};
  Option<bool> prologues{
      *this, "prologues",
      llvm::cl::desc("Apply elementwise ops as a convolution reads its input"),
      llvm::cl::init(true)};
  Option<bool> depthwiseBlocks{
      *this, "depthwise-blocks",
      llvm::cl::desc("Run depthwise convolutions with their neighbours"),
      llvm::cl::init(true)};
  Option<bool> concatInPlace{
      *this, "concat-in-place",
      llvm::cl::desc("Compute a concatenation's operands in its result"),
      llvm::cl::init(true)};
  Option<bool> strictMath{*this, "strict-math",
                          llvm::cl::desc("Keep NaN and denormals in kernels")};
  Option<std::string> kernels{
      *this, "kernels",
      llvm::cl::desc("auto, or onednn for no kernel of nnopt's own"),
      llvm::cl::init("auto")};
  Option<bool> explain{
      *this, "explain",
      llvm::cl::desc("Say why each op that has no kernel has none")};
  Option<std::string> precision{
      *this, "precision",
      llvm::cl::desc("f32, or bf16 for the operands of large products"),
      llvm::cl::init("f32")};
};

/// `nn-lower-to-llvm`: from statically shaped `nn` to the LLVM dialect.
void buildLowerToLLVMPipeline(OpPassManager &pm, const LowerOptions &options);

} // namespace mlir::nnopt

#endif // NNOPT_COMPILER_PIPELINES_H
