//===- NNDialect.cpp - The nn dialect and its attributes ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Dialect/NN/NNDialect.h"

#include "Dialect/NN/Assembly.h"
#include "nnopt/Dialect/NN/NNOps.h"

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Transforms/InliningUtils.h"
#include "llvm/ADT/TypeSwitch.h"

#include <algorithm>

using namespace mlir;
using namespace mlir::nn;

#include "nnopt/Dialect/NN/NNDialect.cpp.inc"
#include "nnopt/Dialect/NN/NNEnums.cpp.inc"
#include "nnopt/Dialect/NN/NNInterfaces.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "nnopt/Dialect/NN/NNAttributes.cpp.inc"

/// Raise this when an op or attribute changes so that older bytecode would be
/// misread, and convert such bytecode in `upgradeFromVersion`.
static constexpr uint64_t kBytecodeVersion = 1;

namespace {
struct NNBytecodeInterface : BytecodeDialectInterface {
  explicit NNBytecodeInterface(Dialect *dialect)
      : BytecodeDialectInterface(dialect) {}
  void writeVersion(DialectBytecodeWriter &writer) const final {
    writer.writeVarInt(kBytecodeVersion);
  }
  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const final {
    uint64_t version = 0;
    if (failed(reader.readVarInt(version)))
      return nullptr;
    if (version <= kBytecodeVersion)
      return std::make_unique<DialectVersion>();
    reader.emitError()
        << "the bytecode has version " << version
        << " of the nn dialect, but this nnopt reads up to version "
        << kBytecodeVersion;
    return nullptr;
  }
};

struct NNInlinerInterface : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;
  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
};
} // namespace

void NNDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "nnopt/Dialect/NN/NNAttributes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "nnopt/Dialect/NN/NNOps.cpp.inc"
      >();
  addInterfaces<NNBytecodeInterface, NNInlinerInterface>();
}

Operation *NNDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                          Type type, Location loc) {
  auto elements = dyn_cast<ElementsAttr>(value);
  if (!elements || elements.getType() != type)
    return nullptr;
  return ConstantOp::create(builder, loc, elements);
}

LogicalResult NNDialect::verifyOperationAttribute(Operation *op,
                                                  NamedAttribute attribute) {
  if (attribute.getName() != kDevicesAttrName)
    return success();
  return Devices::parse(attribute.getValue(), op->getLoc());
}

SmallVector<int64_t> nn::getSwitchPermutation(DataFormat format, size_t rank) {
  auto permutation = llvm::to_vector(llvm::seq<int64_t>(0, rank));
  if (rank > 2)
    std::rotate(permutation.begin() + 1,
                format == DataFormat::NCHW ? permutation.begin() + 2
                                           : permutation.end() - 1,
                permutation.end());
  return permutation;
}

LogicalResult ScalarFnAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                   ScalarKind kind,
                                   ArrayRef<FloatAttr> parameters) {
  size_t expected = getParameterNames(kind).size();
  if (parameters.size() != expected)
    return emitError() << "'" << stringifyEnum(kind) << "' takes " << expected
                       << " parameters";
  return success();
}

ScalarFnAttr nn::parseScalarFn(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  FailureOr<ScalarKind> kind = FieldParser<ScalarKind>::parse(parser);
  if (failed(kind))
    return {};
  SmallVector<FloatAttr> parameters;
  auto parseParameter = [&] {
    return parser.parseAttribute(parameters.emplace_back(),
                                 parser.getBuilder().getF32Type());
  };
  if (!ScalarFnAttr::getParameterNames(*kind).empty() &&
      parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren,
                                     parseParameter))
    return {};
  return parser.getChecked<ScalarFnAttr>(loc, parser.getContext(), *kind,
                                         ArrayRef(parameters));
}

void nn::printScalarFn(AsmPrinter &printer, ScalarFnAttr fn) {
  printer << stringifyEnum(fn.getKind());
  if (fn.getParameters().empty())
    return;
  printer << '(';
  llvm::interleaveComma(fn.getParameters(), printer, [&](FloatAttr parameter) {
    printer.printAttributeWithoutType(parameter);
  });
  printer << ')';
}

Attribute ScalarFnAttr::parse(AsmParser &parser, Type) {
  if (parser.parseLess())
    return {};
  ScalarFnAttr fn = parseScalarFn(parser);
  return fn && succeeded(parser.parseGreater()) ? fn : Attribute();
}

void ScalarFnAttr::print(AsmPrinter &printer) const {
  printer << '<';
  printScalarFn(printer, *this);
  printer << '>';
}
