//===- DNNLOps.cpp - The dnnl dialect -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Dialect/DNNL/DNNLOps.h"

#include "Dialect/DNNL/FormerOps.h"
#include "Dialect/DNNL/KernelOps.h"
#include "Support/KernelChoice.h"
#include "Support/Orders.h"

#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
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

static ParseResult parseDims(AsmParser &parser, SmallVector<int64_t> &dims) {
  return parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
    int64_t &size = dims.emplace_back(ShapedType::kDynamic);
    return success(succeeded(parser.parseOptionalQuestion()) ||
                   succeeded(parser.parseInteger(size)));
  });
}

static void printDims(AsmPrinter &printer, ArrayRef<int64_t> dims) {
  printer << '[';
  llvm::interleaveComma(dims, printer, [&](int64_t size) {
    if (ShapedType::isDynamic(size))
      printer << '?';
    else
      printer << size;
  });
  printer << ']';
}

#define GET_ATTRDEF_CLASSES
#include "nnopt/Dialect/DNNL/DNNLAttributes.cpp.inc"

// The released header cannot include the private one.
static_assert(ViewAttr::kMaxRank == ::nnopt::kMaxKernelRank);

std::string ViewAttr::getBlockedOrder(size_t rank, int64_t block) {
  return ::nnopt::getBlockedOrder(rank, block);
}

int64_t ViewAttr::getBlock() const {
  return ::nnopt::findOrderBlock(getDims().size(), getOrder());
}

LogicalResult ViewAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                               StringRef role, ArrayRef<int64_t> dims,
                               StringRef order) {
  if (role.empty() ||
      !llvm::all_of(role, [](char c) { return llvm::isAlnum(c) || c == '_'; }))
    return emitError() << "expected a role of letters, digits and underscores";
  if (dims.empty() || dims.size() > kMaxRank ||
      llvm::any_of(dims, [](int64_t size) {
        return size < 1 && ShapedType::isStatic(size);
      }))
    return emitError() << "expected 1 to " << kMaxRank
                       << " positive dimensions";
  if (!::nnopt::findOrderBlock(dims.size(), order) &&
      !::nnopt::isPlainOrder(dims.size(), order))
    return emitError()
           << "expected an order of the letters "
           << StringRef(::nnopt::kDimensionLetters).take_front(dims.size());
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

LogicalResult DNNLDialect::verifyOperationAttribute(Operation *op,
                                                    NamedAttribute attribute) {
  StringRef name = attribute.getName();
  auto require = [&](bool condition, StringRef expected) -> LogicalResult {
    if (condition)
      return success();
    return op->emitOpError("expects '") << name << "' to be " << expected;
  };
  if (name == ::nnopt::kBlockAttrName) {
    auto block = dyn_cast<IntegerAttr>(attribute.getValue());
    return require(block &&
                       ::nnopt::isBlockSize(block.getValue().getLimitedValue()),
                   "8 or 16");
  }
  if (name == ::nnopt::kTileAttrName) {
    auto tile = dyn_cast<DenseI64ArrayAttr>(attribute.getValue());
    return require(tile && tile.size() == 2 && tile[0] > 0 && tile[1] > 0,
                   "an array<i64> of two positive sizes");
  }
  if (name == kTypicalSizesAttrName)
    return require(isa<DenseI64ArrayAttr>(attribute.getValue()),
                   "an array<i64>");
  if (name == kFlushDenormalsAttrName)
    return require(isa<UnitAttr>(attribute.getValue()), "a unit attribute");
  return op->emitOpError("has an unknown attribute '") << name << "'";
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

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
      ,
#define GET_OP_LIST
#include "nnopt/Dialect/DNNL/FormerOps.cpp.inc"
      >();
  declarePromisedInterfaces<bufferization::BufferizableOpInterface,
#define GET_OP_LIST
#include "nnopt/Dialect/DNNL/DNNLOps.cpp.inc"
                            ,
#define GET_OP_LIST
#include "nnopt/Dialect/DNNL/FormerOps.cpp.inc"
                            >();
  getContext()->loadDialect<native::NativeDialect>();
}

template <>
void DialectRegistry::insert<DNNLDialect>() {
  insert(TypeID::get<DNNLDialect>(), DNNLDialect::getDialectNamespace(),
         [](MLIRContext *context) {
           return context->getOrLoadDialect<DNNLDialect>();
         });
  insert<native::NativeDialect>();
}
