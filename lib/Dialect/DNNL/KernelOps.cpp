//===- KernelOps.cpp - What the ops that call kernels are made of ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/DNNL/KernelOps.h"

#include "Dialect/DNNL/FormerOps.h"
#include "Support/KernelSchema.h"
#include "nnopt/Dialect/DNNL/DNNLOps.h"

#include "mlir/Dialect/MemRef/Utils/MemRefUtils.h"
#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace mlir::dnnl;
using ::nnopt::KernelSchema;

std::string PrimitiveOpInterface::getKernelName() {
  StringRef prefix = isa<native::NativeDialect>(getOperation()->getDialect())
                         ? StringRef(::nnopt::kNativePrefix)
                         : "";
  return (prefix + getOperation()->getName().stripDialect()).str();
}

SmallVector<ViewAttr> PrimitiveOpInterface::getViews() {
  auto views = llvm::to_vector(getInputViews().getAsRange<ViewAttr>());
  llvm::append_range(views, getOutputViews().getAsRange<ViewAttr>());
  return views;
}

ViewAttr PrimitiveOpInterface::getView(StringRef role) {
  for (ViewAttr view : getViews())
    if (view.getRole() == role)
      return view;
  return {};
}

SmallVector<PostOpAttr> PrimitiveOpInterface::getChain(StringRef name) {
  auto chain = dyn_cast_if_present<ArrayAttr>(
      getOperation()->getInherentAttr(name).value_or(nullptr));
  if (!chain || !llvm::all_of(chain, llvm::IsaPred<PostOpAttr>))
    return {};
  return llvm::to_vector(chain.getAsRange<PostOpAttr>());
}

bool PrimitiveOpInterface::readsDestination() {
  return llvm::any_of(getChain("post_ops"), std::mem_fn(&PostOpAttr::isSum));
}

/// The most elements in an operand. Sizes in bytes then cannot overflow.
static constexpr double kMaxOperandElements = 0x1p56;

/// A double is exact as far as sizes that fit in memory, and cannot overflow
/// into a small number.
static double countElements(ArrayRef<int64_t> dims) {
  double count = 1;
  for (int64_t size : dims)
    count *= static_cast<double>(size);
  return count;
}

int64_t PrimitiveOpInterface::getFlops() {
  auto count = [&](StringRef role) {
    ViewAttr view = getView(role);
    return view ? countElements(view.getDims()) : 0;
  };
  // Each weight is used once per pixel.
  auto convolve = [&](StringRef weights, StringRef image) {
    ArrayRef<int64_t> dims = getView(image).getDims();
    int64_t channels = dims.size() > 1 ? dims[1] : 1;
    return 2 * count(weights) * (count(image) / double(channels));
  };
  double flops =
      TypeSwitch<Operation *, double>(getOperation())
          .Case<ConvolutionOp, native::ConvolutionOp, FormerConvolutionOp>(
              [&](auto) { return convolve("weights", "dst"); })
          .Case([&](DeconvolutionOp) { return convolve("weights", "src"); })
          .Case<ConvolutionBackwardDataOp, ConvolutionBackwardWeightsOp>(
              [&](auto) {
                return convolve("weights", "diff_dst") +
                       convolve("diff_weights", "diff_dst");
              })
          .Case<native::DepthwiseBlockOp, FormerDepthwiseBlockOp>([&](auto) {
            return convolve("expand_weights", "src") +
                   convolve("weights", "dst") +
                   convolve("project_weights", "dst");
          })
          .Case([&](MatmulOp) {
            return 2 * count("dst") * double(getView("src").getDims().back());
          })
          .Case<native::AttentionOp, FormerAttentionOp>([&](auto op) {
            return 2 * countElements(op.getScores()) *
                   double(op.getKeyDepth() + op.getValueDepth());
          })
          .Default([](auto) { return 0.0; });
  return flops > 0 ? static_cast<int64_t>(std::min(flops, 0x1p62)) : 0;
}

std::optional<int64_t> dnnl::getPitch(MemRefType type) {
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (type.getRank() == 0)
    return 1;
  if (failed(type.getStridesAndOffset(strides, offset)) ||
      (strides.back() != 1 && type.getShape().back() != 1))
    return std::nullopt;
  std::optional<int64_t> pitch;
  int64_t rows = 1;
  for (int64_t dim = type.getRank() - 2; dim >= 0; --dim) {
    if (type.getDimSize(dim) == 1)
      continue;
    pitch = pitch.value_or(strides[dim]);
    if (*pitch < type.getShape().back() ||
        llvm::checkedMul(*pitch, rows) != strides[dim])
      return std::nullopt;
    rows *= type.getDimSize(dim);
  }
  return pitch.value_or(type.getShape().back());
}

static LogicalResult verifyRoles(PrimitiveOpInterface op,
                                 const KernelSchema &schema) {
  SmallVector<std::string> chainOperands;
  for (StringAttr name : op->getName().getAttributeNames())
    for (auto [position, step] : llvm::enumerate(op.getChain(name)))
      if (step.isBinary())
        chainOperands.push_back(PostOpAttr::getOperandRole(name, position));

  auto has = [&](StringRef role) {
    return static_cast<bool>(op.getView(role));
  };
  SmallVector<StringRef> needed = {schema.reads.findMissing(has),
                                   schema.writes.findMissing(has)};
  llvm::append_range(needed, chainOperands);
  for (StringRef role : needed)
    if (!role.empty() && !has(role))
      return op.emitOpError("needs an operand in the role '") << role << "'";

  for (auto [position, view] : llvm::enumerate(op.getViews())) {
    StringRef role = view.getRole();
    bool isWritten = schema.writes.contains(role);
    if (!isWritten && !schema.reads.contains(role) &&
        !llvm::is_contained(chainOperands, role))
      return op.emitOpError("has no role '") << role << "'";
    if (isWritten != (position >= op.getInputs().size()))
      return op.emitOpError("expects the role '")
             << role << "' among its " << (isWritten ? "outputs" : "inputs");
  }
  return success();
}

static LogicalResult verifySchema(PrimitiveOpInterface op) {
  const KernelSchema *schema = KernelSchema::find(op.getKernelName());
  if (!schema)
    return op.emitOpError("has no row in KernelSchema.h");
  // These two fail only if the op's definition and its schema disagree.
  auto has = [&](StringRef name) { return op->getAttr(name) != nullptr; };
  if (StringRef name = schema->parameters.findMissing(has); !name.empty())
    return op.emitOpError("lacks its kernel's parameter '") << name << "'";
  for (StringRef name : op->getName().getAttributeNames())
    if (!name.ends_with("_views") && name != "operandSegmentSizes" &&
        !schema->parameters.contains(name))
      return op.emitOpError("has an attribute '")
             << name << "' that is no parameter of its kernel";
  return verifyRoles(op, *schema);
}

LogicalResult dnnl::verifyPrimitive(PrimitiveOpInterface op) {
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
    if (isa<TensorType>(type) != isa<TensorType>(op->getOperand(0).getType()))
      return op.emitOpError("mixes tensors and memrefs");
    if (llvm::is_contained(type.getShape(), 0) ||
        countElements(type.getShape()) > kMaxOperandElements)
      return op.emitOpError("expects 1 to 2^56 elements in ") << type;
    if (elements != static_cast<uint64_t>(type.getNumElements()))
      return op.emitOpError("has a view ")
             << view << " of another size than " << type;
    if (auto buffer = dyn_cast<MemRefType>(type);
        buffer && !memref::isStaticShapeAndContiguousRowMajor(buffer) &&
        !(op->hasTrait<Pitched>() && getPitch(buffer)))
      return op.emitOpError("expects contiguous memrefs, but got ") << type;
  }

  return verifySchema(op);
}

void dnnl::getPrimitiveEffects(
    PrimitiveOpInterface op,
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

ParseResult
dnnl::parseViewed(OpAsmParser &parser,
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

void dnnl::printViewed(OpAsmPrinter &printer, Operation *,
                       OperandRange operands, TypeRange, ArrayAttr views) {
  printer << '(';
  llvm::interleaveComma(llvm::seq(operands.size()), printer, [&](size_t i) {
    cast<ViewAttr>(views[i]).print(printer);
    printer << ' ' << operands[i] << " : " << operands[i].getType();
  });
  printer << ')';
}
