//===- FormerOps.cpp - Native ops under their released names --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/DNNL/FormerOps.h"

#include "Dialect/DNNL/KernelOps.h"
#include "nnopt/Dialect/Native/NativeOps.h"

#include "mlir/IR/PatternMatch.h"

using namespace mlir;

#define GET_OP_CLASSES
#include "nnopt/Dialect/DNNL/FormerOps.cpp.inc"

/// Returns the native op that `name` stands for, if it is a former name.
static std::optional<RegisteredOperationName>
findCurrentName(StringRef name, MLIRContext *context) {
  if (!name.consume_front("dnnl.native_"))
    return std::nullopt;
  return RegisteredOperationName::lookup(("native." + name).str(), context);
}

static ParseResult parseAsCurrent(OpAsmParser &parser, OperationState &state) {
  state.name = *findCurrentName(state.name.getStringRef(), state.getContext());
  return state.name.getParseAssemblyFn()(parser, state);
}

std::optional<Dialect::ParseOpHook>
dnnl::DNNLDialect::getParseOperationHook(StringRef name) const {
  if (!findCurrentName(name, getContext()))
    return std::nullopt;
  return ParseOpHook(parseAsCurrent);
}

void native::replaceFormerOps(Operation *root) {
  IRRewriter rewriter(root->getContext());
  root->walk([&](dnnl::PrimitiveOpInterface op) {
    std::optional<RegisteredOperationName> name =
        findCurrentName(op->getName().getStringRef(), op.getContext());
    if (!name)
      return;
    rewriter.setInsertionPoint(op);
    rewriter.replaceOp(op,
                       rewriter.create(op.getLoc(), name->getIdentifier(),
                                       op->getOperands(), op->getResultTypes(),
                                       op->getAttrDictionary().getValue()));
  });
}
