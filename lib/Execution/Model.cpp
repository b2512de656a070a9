//===- Model.cpp - Opens a model of any supported kind --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Compiler/Model.h"

#include "Dialect/NN/Inference.h"
#include "Dialect/NN/Sizes/SizeAnalysis.h"
#include "Import/MLIR/Reader.h"
#include "Pipelines/ForeignOps.h"
#include "Support/OpenShape.h"
#include "nnopt/CodeGen/Passes.h"
#include "nnopt/Transforms/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::nnopt;

static std::string formatShape(ArrayRef<int64_t> shape) {
  if (shape.empty())
    return "scalar";
  return llvm::join(llvm::map_range(shape,
                                    [](int64_t size) -> std::string {
                                      return ShapedType::isDynamic(size)
                                                 ? "?"
                                                 : std::to_string(size);
                                    }),
                    "x");
}

static OpenShape getOpenShape(const ModelInput &input) {
  return {llvm::to_vector(input.type.getShape()), input.symbols, input.hasRank};
}

static void setOpenShape(ModelInput &input, OpenShape shape) {
  input.type = input.type.clone(shape.sizes);
  input.symbols = std::move(shape.symbols);
  input.hasRank = shape.hasRank;
}

LogicalResult mlir::nnopt::setInputShape(MutableArrayRef<ModelInput> inputs,
                                         size_t index,
                                         ArrayRef<int64_t> shape) {
  ModelInput &input = inputs[index];
  auto emitInputError = [&] {
    return emitError(UnknownLoc::get(input.type.getContext()))
           << "input '" << input.name << "' ";
  };
  OpenShape open = getOpenShape(input);
  if (!open.accepts(shape))
    return emitInputError()
           << "must have the shape " << formatShape(open.getRequiredSizes())
           << ", not " << formatShape(shape);
  if (failed(nn::detail::verifyLimits(input.type.clone(shape), emitInputError)))
    return failure();

  SmallVector<OpenShape::Binding> bindings = open.fix(shape);
  setOpenShape(input, std::move(open));
  if (bindings.empty())
    return success();
  for (ModelInput &other : inputs) {
    OpenShape narrowed = getOpenShape(other);
    narrowed.suggest(bindings);
    setOpenShape(other, std::move(narrowed));
  }
  return success();
}

/// Returns whether `module` computes with other dialects than nn, other
/// than on sizes and for the graph's control flow.
static bool hasForeignOps(ModuleOp module) {
  WalkResult result = module.walk([](Operation *op) {
    return WalkResult(
        success(isa_and_present<nn::NNDialect>(op->getDialect()) ||
                isa<ModuleOp, func::FuncOp, func::ReturnOp>(op) ||
                nn::isSizeOp(op) || nn::isGraphFlow(op) ||
                tensor::canFoldIntoConsumerOp(dyn_cast<tensor::CastOp>(op)) ||
                isa<scf::ConditionOp, scf::YieldOp, tensor::ExtractOp,
                    tensor::FromElementsOp>(op)));
  });
  return result.wasInterrupted();
}

/// MLIR lowers some TOSA ops wrongly if their shapes are dynamic, and nothing
/// checks dynamic sizes within loops.
static LogicalResult requireFixedInputs(func::FuncOp entry) {
  for (Type type : entry.getArgumentTypes())
    if (auto shaped = dyn_cast<ShapedType>(type);
        shaped && !shaped.hasStaticShape())
      return emitError(entry.getLoc())
             << "only nn ops run at open sizes, and an input is a " << type
             << "; pass --input-shape";
  return success();
}

OwningOpRef<ModuleOp> mlir::nnopt::loadModel(StringRef path,
                                             MLIRContext &context,
                                             InputRefiner refineInputs,
                                             const LoadOptions &options) {
  if (!isIRPath(path))
    return importONNXSource({path, options.files, options.borrowsWeights},
                            context, refineInputs);

  OwningOpRef<ModuleOp> module = parseIR({path, options.files}, context);
  func::FuncOp entry = module ? selectEntry(*module) : nullptr;
  PassManager inliner(&context);
  inliner.addPass(nn::createInlineCallsPass());
  if (!entry || failed(inliner.run(*module)) ||
      failed(refineArguments(entry, refineInputs)))
    return {};

  PassManager pm(&context);
  pm.addPass(nn::createInferShapesPass());
  if (!hasForeignOps(*module))
    pm.addPass(nn::createCheckOperandsPass());
  else if (succeeded(requireFixedInputs(entry)))
    addForeignLowering(pm, options.convertToNN, options.explain);
  else
    return {};
  if (failed(pm.run(*module)))
    return {};
  return module;
}
