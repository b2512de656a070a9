//===- DNNLOps.cpp - The dnnl dialect -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Dialect/DNNL/DNNLOps.h"

#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/MemRef/Utils/MemRefUtils.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::dnnl;

#include "nnopt/Dialect/DNNL/DNNLDialect.cpp.inc"
#include "nnopt/Dialect/DNNL/DNNLEnums.cpp.inc"
#include "nnopt/Dialect/DNNL/DNNLInterfaces.cpp.inc"

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

static ParseResult parseKeyword(AsmParser &parser, std::string &keyword) {
  return parser.parseKeywordOrString(&keyword);
}

static void printKeyword(AsmPrinter &printer, StringRef keyword) {
  printer.printKeywordOrString(keyword);
}

#define GET_ATTRDEF_CLASSES
#include "nnopt/Dialect/DNNL/DNNLAttributes.cpp.inc"

std::string ViewAttr::getBlockedOrder(size_t rank, int64_t block) {
  return (StringRef("aBcde").take_front(rank) + Twine(block) + "b").str();
}

static int64_t findBlock(size_t rank, StringRef order) {
  for (int64_t block : {8, 16})
    if (rank >= 3 && rank <= 5 &&
        order == ViewAttr::getBlockedOrder(rank, block))
      return block;
  return 0;
}

int64_t ViewAttr::getBlock() const {
  return findBlock(getDims().size(), getOrder());
}

LogicalResult ViewAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                               StringRef role, ArrayRef<int64_t> dims,
                               StringRef order) {
  if (role.empty() ||
      !llvm::all_of(role, [](char c) { return llvm::isAlnum(c) || c == '_'; }))
    return emitError() << "expected a role of letters, digits and underscores";
  if (dims.empty() || dims.size() > kMaxRank || *llvm::min_element(dims) < 1)
    return emitError() << "expected 1 to " << kMaxRank
                       << " positive dimensions";
  StringRef letters = StringRef("abcdefghijkl").take_front(dims.size());
  if (!findBlock(dims.size(), order) &&
      !std::is_permutation(order.begin(), order.end(), letters.begin(),
                           letters.end()))
    return emitError() << "expected an order of the letters " << letters;
  return success();
}

LogicalResult PostOpAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 Algorithm algorithm, FloatAttr alpha,
                                 FloatAttr beta) {
  if (algorithm >= Algorithm::PoolingMax)
    return emitError() << "expected sum, or a binary or eltwise algorithm";
  if ((algorithm >= Algorithm::EltwiseAbs) != (alpha && beta))
    return emitError() << "expected alpha and beta on eltwise algorithms only";
  return success();
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

SmallVector<ViewAttr> PrimitiveOpInterface::getViews() {
  auto views = llvm::to_vector(getInputViews().getAsRange<ViewAttr>());
  llvm::append_range(views, getOutputViews().getAsRange<ViewAttr>());
  return views;
}

SmallVector<PostOpAttr> PrimitiveOpInterface::getPostOpChain() {
  auto chain = cast_if_present<ArrayAttr>(
      getOperation()->getInherentAttr("post_ops").value_or(nullptr));
  if (!chain)
    return {};
  return llvm::to_vector(chain.getAsRange<PostOpAttr>());
}

bool PrimitiveOpInterface::readsDestination() {
  return llvm::any_of(getPostOpChain(), std::mem_fn(&PostOpAttr::isSum));
}

static LogicalResult verifyPrimitive(PrimitiveOpInterface op,
                                     ArrayRef<StringRef> requiredRoles) {
  if (op.getInputViews().size() != op.getInputs().size() ||
      op.getOutputViews().size() != op.getOutputs().size())
    return op.emitOpError("expects one view per operand");

  llvm::StringSet<> roles;
  for (auto [view, operandType] :
       llvm::zip(op.getViews(), op->getOperandTypes())) {
    if (!roles.insert(view.getRole()).second)
      return op.emitOpError("repeats the role '") << view.getRole() << "'";
    uint64_t elements = 1;
    for (auto [dim, size] : llvm::enumerate(view.getDims()))
      elements = llvm::SaturatingMultiply<uint64_t>(
          elements, dim == 1 && view.getBlock()
                        ? llvm::alignTo(size, view.getBlock())
                        : size);
    auto type = cast<ShapedType>(operandType);
    if (elements != static_cast<uint64_t>(type.getNumElements()))
      return op.emitOpError("has a view ")
             << view << " of another size than " << type;
    if (auto buffer = dyn_cast<MemRefType>(type);
        buffer && !memref::isStaticShapeAndContiguousRowMajor(buffer))
      return op.emitOpError("expects contiguous memrefs, but got ") << type;
  }

  SmallVector<std::string> needed(requiredRoles.begin(), requiredRoles.end());
  for (auto [position, postOp] : llvm::enumerate(op.getPostOpChain()))
    if (postOp.isBinary())
      needed.push_back(PostOpAttr::getOperandRole(position));
  for (const std::string &role : needed)
    if (!roles.contains(role))
      return op.emitOpError("needs an operand in the role '") << role << "'";
  return success();
}

static void
getPrimitiveEffects(PrimitiveOpInterface op,
                    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<MemRefType>(operand.get().getType()))
      continue;
    bool isOutput = operand.getOperandNumber() >= op.getInputs().size();
    if (!isOutput || op.readsDestination())
      effects.emplace_back(MemoryEffects::Read::get(), &operand);
    if (isOutput)
      effects.emplace_back(MemoryEffects::Write::get(), &operand);
  }
}

/// Parses `(<view> %operand : type, ...)`.
static ParseResult
parseViewed(OpAsmParser &parser,
            SmallVectorImpl<OpAsmParser::UnresolvedOperand> &operands,
            SmallVectorImpl<Type> &types, ArrayAttr &views) {
  SmallVector<Attribute> parsed;
  auto parseOne = [&]() -> ParseResult {
    parsed.push_back(ViewAttr::parse(parser, Type()));
    return failure(!parsed.back() ||
                   parser.parseOperand(operands.emplace_back()) ||
                   parser.parseColonType(types.emplace_back()));
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren, parseOne))
    return failure();
  views = parser.getBuilder().getArrayAttr(parsed);
  return success();
}

static void printViewed(OpAsmPrinter &printer, Operation *,
                        OperandRange operands, TypeRange, ArrayAttr views) {
  printer << '(';
  llvm::interleaveComma(llvm::seq(operands.size()), printer, [&](size_t i) {
    cast<ViewAttr>(views[i]).print(printer);
    printer << ' ' << operands[i] << " : " << operands[i].getType();
  });
  printer << ')';
}

#define GET_OP_CLASSES
#include "nnopt/Dialect/DNNL/DNNLOps.cpp.inc"

void DNNLDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "nnopt/Dialect/DNNL/DNNLAttributes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "nnopt/Dialect/DNNL/DNNLOps.cpp.inc"
      >();
  declarePromisedInterfaces<bufferization::BufferizableOpInterface,
#define GET_OP_LIST
#include "nnopt/Dialect/DNNL/DNNLOps.cpp.inc"
                            >();
}
