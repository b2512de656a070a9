//===- Signature.cpp - The syntax of the types of an op -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Signature.h"

using namespace mlir;
using namespace mlir::nn;

void SignatureParser::add(Type &type) {
  if (minResults)
    results.push_back(&type);
  else if (std::exchange(nextCount, 1) != 0)
    operands.push_back(&type);
}

void SignatureParser::add(SmallVectorImpl<Type> &types) {
  if (minResults) {
    variadicResults = &types;
    return;
  }
  types.resize(std::exchange(nextCount, 1));
  llvm::append_range(operands, llvm::make_pointer_range(types));
}

ParseResult SignatureParser::parse(OpAsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  Type type;
  if (parser.parseType(type))
    return failure();
  auto function = dyn_cast<FunctionType>(type);
  if (!function) {
    // The names before the `=` tell how many optional results there are.
    size_t numResults = std::max(*minResults, parser.getNumResults());
    function = FunctionType::get(type.getContext(),
                                 SmallVector<Type>(operands.size(), type),
                                 SmallVector<Type>(numResults, type));
  }

  ArrayRef<Type> resultTypes = function.getResults();
  if (function.getNumInputs() != operands.size())
    return parser.emitError(loc)
           << "has " << operands.size() << " operands, but "
           << function.getNumInputs() << " operand types";
  if (resultTypes.size() < *minResults ||
      (!variadicResults && resultTypes.size() > results.size()))
    return parser.emitError(loc)
           << "cannot have " << resultTypes.size() << " results";
  for (auto [variable, given] : llvm::zip(operands, function.getInputs()))
    *variable = given;
  for (auto [variable, given] : llvm::zip(results, resultTypes))
    *variable = given;
  if (variadicResults)
    llvm::append_range(*variadicResults,
                       resultTypes.drop_front(results.size()));
  return success();
}

void nn::printSignatureOf(OpAsmPrinter &printer, Operation *op) {
  // The types of size operands go without saying.
  SmallVector<Type> operands(op->getOperandTypes());
  llvm::erase_if(operands, llvm::IsaPred<IndexType>);
  SmallVector<Type> types = operands;
  llvm::append_range(types, op->getResultTypes());
  if (op->getNumResults() != 0 && llvm::all_equal(types))
    printer << types.front();
  else
    printer.printFunctionalType(operands, op->getResultTypes());
}
