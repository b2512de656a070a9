//===- NNOps.cpp - Generated op classes and their syntax ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Dialect/NN/NNOps.h"

#include "Dialect/NN/Sizes/SizeAnalysis.h"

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

using UnresolvedOperands = SmallVectorImpl<OpAsmParser::UnresolvedOperand>;

/// Parses `4` or `%n`.
static ParseResult parseSize(OpAsmParser &parser, UnresolvedOperands &operands,
                             int64_t &entry) {
  OpAsmParser::UnresolvedOperand operand;
  OptionalParseResult parsed = parser.parseOptionalOperand(operand);
  if (!parsed.has_value())
    return parser.parseInteger(entry);
  operands.push_back(operand);
  entry = ShapedType::kDynamic;
  return *parsed;
}

static ParseResult parseSizes(OpAsmParser &parser, UnresolvedOperands &operands,
                              IntegerAttr &size, StringRef) {
  int64_t entry = 0;
  if (parseSize(parser, operands, entry))
    return failure();
  size = parser.getBuilder().getI64IntegerAttr(entry);
  return success();
}

/// Parses `[%n, 4, -1]`. A reshape's list may also have entries such as `d0`.
static ParseResult parseSizes(OpAsmParser &parser, UnresolvedOperands &operands,
                              DenseI64ArrayAttr &list, StringRef name) {
  SmallVector<int64_t> entries;
  auto parseEntry = [&]() -> ParseResult {
    SMLoc loc = parser.getCurrentLocation();
    StringRef keyword;
    if (name != "shape" || failed(parser.parseOptionalKeyword(&keyword)))
      return parseSize(parser, operands, entries.emplace_back());
    unsigned dim = 0;
    if (!keyword.consume_front("d") || keyword.getAsInteger(10, dim))
      return parser.emitError(loc, "expected a size, -1, or d0, d1, ...");
    entries.push_back(ReshapeOp::flipCopy(dim));
    return success();
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, parseEntry))
    return failure();
  list = parser.getBuilder().getDenseI64ArrayAttr(entries);
  return success();
}

static void printSizes(OpAsmPrinter &printer, Operation *op, OperandRange,
                       Attribute list, StringRef name) {
  bool isList = isa<DenseI64ArrayAttr>(list);
  printer << (isList ? "[" : "");
  llvm::interleaveComma(cast<SizedOpInterface>(op).getList(name), printer,
                        [&](OpFoldResult size) {
                          if (auto value = dyn_cast<Value>(size)) {
                            printer << value;
                            return;
                          }
                          int64_t entry =
                              cast<IntegerAttr>(cast<Attribute>(size)).getInt();
                          if (isa<ReshapeOp>(op) && ReshapeOp::isCopy(entry))
                            printer << 'd' << ReshapeOp::flipCopy(entry);
                          else
                            printer << entry;
                        });
  printer << (isList ? "]" : "");
}

#define GET_OP_CLASSES
#include "nnopt/Dialect/NN/NNOps.cpp.inc"
