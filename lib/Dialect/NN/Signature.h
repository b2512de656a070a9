//===- Signature.h - The syntax of the types of an op ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An op ends in `: T` if all its operands and results have the type T, and
// otherwise in a function type. The function type is always accepted.
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_DIALECT_NN_SIGNATURE_H
#define NNOPT_LIB_DIALECT_NN_SIGNATURE_H

#include "mlir/IR/OpImplementation.h"

namespace mlir::nn {

/// Separates the operands from the results in `custom<Signature>`, and says how
/// many results are neither optional nor variadic.
struct MinResults {
  explicit MinResults(size_t count) : count(count) {}
  size_t count;
};

/// Collects the variables in which a generated parser expects an op's types,
/// and then fills them in.
class SignatureParser {
public:
  /// An optional or variadic operand comes just before its type, and gives the
  /// number of types.
  void add(const std::optional<OpAsmParser::UnresolvedOperand> &operand) {
    nextCount = operand ? 1 : 0;
  }
  void add(ArrayRef<OpAsmParser::UnresolvedOperand> variadic) {
    nextCount = variadic.size();
  }
  void add(MinResults minimum) { minResults = minimum.count; }
  void add(Type &type);
  void add(SmallVectorImpl<Type> &types);

  ParseResult parse(OpAsmParser &parser);

private:
  SmallVector<Type *> operands, results;
  /// Takes the types that remain after `results`, if the op has such a list.
  SmallVectorImpl<Type> *variadicResults = nullptr;
  size_t nextCount = 1;
  /// Is empty while the operands are being added.
  std::optional<size_t> minResults;
};

template <typename... Args>
ParseResult parseSignature(OpAsmParser &parser, Args &&...args) {
  SignatureParser signature;
  (signature.add(args), ...);
  return signature.parse(parser);
}

void printSignatureOf(OpAsmPrinter &printer, Operation *op);

template <typename... Args>
void printSignature(OpAsmPrinter &printer, Operation *op, const Args &...) {
  printSignatureOf(printer, op);
}

} // namespace mlir::nn

#endif // NNOPT_LIB_DIALECT_NN_SIGNATURE_H
