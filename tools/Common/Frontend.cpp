//===- Frontend.cpp - What the tools that open models share ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/Frontend.h"

#include "Execution/Diagnostics.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::nnopt;

int nnopt::reportError(StringRef path, const Twine &message) {
  llvm::errs() << makePrintable((path + ": error: " + message).str()) << '\n';
  return 1;
}

int nnopt::reportError(StringRef path, llvm::Error error) {
  return reportError(path, toString(std::move(error)));
}

FailureOr<size_t> nnopt::findInput(ArrayRef<ModelInput> inputs, StringRef name,
                                   MLIRContext &context) {
  for (auto [index, input] : llvm::enumerate(inputs))
    if (input.name == name)
      return index;
  InFlightDiagnostic error = emitError(UnknownLoc::get(&context));
  error << "the model has no input '" << name << "'; its inputs are:";
  for (const ModelInput &input : inputs)
    error << " '" << input.name << "'";
  return failure();
}

LogicalResult nnopt::applyInputShapes(MutableArrayRef<ModelInput> inputs,
                                      ArrayRef<std::string> flags,
                                      MLIRContext &context) {
  for (StringRef flag : flags) {
    auto [name, text] = flag.rsplit('=');
    SmallVector<int64_t> shape;
    bool isValid = flag.contains('=');
    if (!text.empty())
      for (StringRef size : llvm::split(text, 'x')) {
        int64_t &value = shape.emplace_back(ShapedType::kDynamic);
        isValid &= size == "?" || (!size.getAsInteger(10, value) && value >= 0);
      }
    if (!isValid)
      return emitError(UnknownLoc::get(&context))
             << "expected --input-shape NAME=1x3x224x224, but got '" << flag
             << "'";
    FailureOr<size_t> index = findInput(inputs, name, context);
    if (failed(index) || failed(setInputShape(inputs, *index, shape)))
      return failure();
  }
  return success();
}

LogicalResult nnopt::assumeBatchOfOne(MutableArrayRef<ModelInput> inputs,
                                      StringRef flags, MLIRContext &context) {
  Location loc = UnknownLoc::get(&context);
  for (auto [index, input] : llvm::enumerate(inputs)) {
    if (!input.hasRank)
      return emitError(loc)
             << "input '" << input.name << "' has no shape; give it one with "
             << flags.split(',').first;
    if (input.type.hasStaticShape())
      continue;
    SmallVector<int64_t> shape(input.type.getShape());
    if (ShapedType::isDynamicShape(ArrayRef(shape).drop_front()))
      return emitError(loc)
             << "input '" << input.name << "' is a " << input.type
             << "; fix its symbolic dimensions with " << flags;
    emitWarning(loc) << "taking the batch size of input '" << input.name
                     << "' to be 1; set it with --input-shape";
    shape.front() = 1;
    if (failed(setInputShape(inputs, index, shape)))
      return failure();
  }
  return success();
}
