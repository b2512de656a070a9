//===- NNOps.cpp - Generated op classes and their syntax ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Dialect/NN/NNOps.h"

#include "Dialect/NN/Assembly.h"
#include "Dialect/NN/Inference.h"
#include "Dialect/NN/Signature.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::nn;

/// Parses `then [add(%r), relu]`, or nothing.
static ParseResult
parsePostOps(OpAsmParser &parser, ArrayAttr &postOps,
             SmallVectorImpl<OpAsmParser::UnresolvedOperand> &operands) {
  SmallVector<Attribute> chain;
  auto parseStep = [&]() -> ParseResult {
    ScalarFnAttr fn = parseScalarFn(parser);
    if (!fn)
      return failure();
    chain.push_back(fn);
    return failure(fn.isBinary() &&
                   (parser.parseLParen() ||
                    parser.parseOperand(operands.emplace_back()) ||
                    parser.parseRParen()));
  };
  if (succeeded(parser.parseOptionalKeyword("then")) &&
      parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, parseStep))
    return failure();
  postOps = parser.getBuilder().getArrayAttr(chain);
  return success();
}

static void printPostOps(OpAsmPrinter &printer, Operation *, ArrayAttr postOps,
                         OperandRange operands) {
  if (postOps.empty())
    return;
  printer << " then [";
  auto operand = operands.begin();
  llvm::interleaveComma(postOps.getAsRange<ScalarFnAttr>(), printer,
                        [&](ScalarFnAttr fn) {
                          printScalarFn(printer, fn);
                          if (fn.isBinary())
                            printer << '(' << *operand++ << ')';
                        });
  printer << ']';
}

/// Parses `[1, 2]`. Within an oilist, ODS would read that as an ArrayAttr.
static ParseResult parseList(OpAsmParser &parser, DenseI64ArrayAttr &list) {
  return parser.parseCustomAttributeWithFallback(list, Type());
}

static void printList(OpAsmPrinter &printer, Operation *,
                      DenseI64ArrayAttr list) {
  list.print(printer);
}

/// Parses `[d0, 4, -1]`.
static ParseResult parseTargetShape(OpAsmParser &parser,
                                    DenseI64ArrayAttr &shape) {
  SmallVector<int64_t> entries;
  auto parseEntry = [&]() -> ParseResult {
    SMLoc loc = parser.getCurrentLocation();
    StringRef keyword;
    if (failed(parser.parseOptionalKeyword(&keyword)))
      return parser.parseInteger(entries.emplace_back());
    unsigned dim = 0;
    if (!keyword.consume_front("d") || keyword.getAsInteger(10, dim))
      return parser.emitError(loc, "expected a size, -1, or d0, d1, ...");
    entries.push_back(ReshapeOp::flipCopy(dim));
    return success();
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, parseEntry))
    return failure();
  shape = parser.getBuilder().getDenseI64ArrayAttr(entries);
  return success();
}

static void printTargetShape(OpAsmPrinter &printer, Operation *,
                             ArrayRef<int64_t> shape) {
  printer << '[';
  llvm::interleaveComma(shape, printer, [&](int64_t entry) {
    if (ReshapeOp::isCopy(entry))
      printer << 'd' << ReshapeOp::flipCopy(entry);
    else
      printer << entry;
  });
  printer << ']';
}

#define GET_OP_CLASSES
#include "nnopt/Dialect/NN/NNOps.cpp.inc"
