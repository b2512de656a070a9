//===- KernelOps.cpp - What the ops that call kernels are made of ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/DNNL/KernelOps.h"

#include "Dialect/DNNL/FormerOps.h"
#include "Dialect/DNNL/KernelParts.h"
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

MutableOperandRange
dnnl::detail::dropSizes(const MutableOperandRange &outputs) {
  unsigned count = outputs.size();
  while (count > 0 && outputs[count - 1].get().getType().isIndex())
    --count;
  return outputs.slice(0, count);
}

OperandRange PrimitiveOpInterface::getBuffers() {
  return getOperation()->getOperands().take_front(getInputs().size() +
                                                  getOutputs().size());
}

OperandRange PrimitiveOpInterface::getSizes() {
  return getOperation()->getOperands().drop_front(getBuffers().size());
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

double dnnl::countFlops(PrimitiveOpInterface op, KernelParts parts) {
  auto getDims = [&](StringRef role) {
    const KernelParts::Buffer *buffer = parts.find(role);
    return buffer ? getTypical(buffer->dims) : SmallVector<int64_t>{0};
  };
  auto count = [&](StringRef role) { return countElements(getDims(role)); };
  auto multiply = [&](StringRef option) {
    return countElements(getTypical(parts.options[option].numbers));
  };
  // Each weight is used once per pixel.
  auto convolve = [&](StringRef weights, StringRef image) {
    SmallVector<int64_t> dims = getDims(image);
    int64_t channels = dims.size() > 1 ? std::max<int64_t>(dims[1], 1) : 1;
    return 2 * count(weights) * (count(image) / double(channels));
  };
  return TypeSwitch<Operation *, double>(op)
      .Case<ConvolutionOp, native::ConvolutionOp, FormerConvolutionOp,
            QuantizedConvolutionOp, native::QuantizedConvolutionOp>(
          [&](auto) { return convolve("weights", "dst"); })
      .Case([&](DeconvolutionOp) { return convolve("weights", "src"); })
      .Case<ConvolutionBackwardDataOp, ConvolutionBackwardWeightsOp>([&](auto) {
        return convolve("weights", "diff_dst") +
               convolve("diff_weights", "diff_dst");
      })
      .Case<native::DepthwiseBlockOp, FormerDepthwiseBlockOp>([&](auto) {
        return convolve("expand_weights", "src") + convolve("weights", "dst") +
               convolve("project_weights", "dst");
      })
      .Case([&](MatmulOp) {
        return 2 * count("dst") * double(getDims("src").back());
      })
      .Case<RnnOp, native::RecurrenceOp>([&](auto) {
        SmallVector<int64_t> src = getDims("src");
        return 2 * countElements(ArrayRef(src).take_front(2)) *
               (count("weights") + count("weights_layer") +
                count("weights_iter"));
      })
      .Case([&](native::DequantizingMatmulOp) {
        SmallVector<int64_t> dims = getDims("src");
        return dims.size() > 1 ? 2 * count("dst") * double(dims[1]) : 0;
      })
      .Case<native::AttentionOp, FormerAttentionOp>([&](auto) {
        return 2 * multiply("scores") *
               (multiply("key_depth") + multiply("value_depth"));
      })
      .Default([](auto) { return 0.0; });
}

int64_t PrimitiveOpInterface::getFlops() {
  double flops = countFlops(*this, KernelParts(*this));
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
  // The stride that the next dimension must have, unless that is dynamic.
  int64_t expected = ShapedType::kDynamic, length = type.getShape().back();
  for (int64_t dim = type.getRank() - 2; dim >= 0; --dim) {
    int64_t size = type.getDimSize(dim), stride = strides[dim];
    if (size == 1)
      continue;
    pitch = pitch.value_or(stride);
    if (ShapedType::isStatic(stride) &&
        (stride < std::max<int64_t>(length, 0) ||
         (ShapedType::isStatic(expected) && stride != expected)))
      return std::nullopt;
    expected = ShapedType::isStaticShape({size, stride})
                   ? llvm::checkedMul(size, stride).value_or(-1)
                   : ShapedType::kDynamic;
  }
  return pitch.value_or(length);
}

bool dnnl::isContiguous(MemRefType type) {
  if (type.hasStaticShape())
    return memref::isStaticShapeAndContiguousRowMajor(type);
  if (type.getLayout().isIdentity())
    return true;
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (failed(type.getStridesAndOffset(strides, offset)))
    return false;
  std::optional<int64_t> expected = 1;
  for (auto [size, stride] :
       llvm::zip(llvm::reverse(type.getShape()), llvm::reverse(strides))) {
    if (size == 1)
      continue;
    if (expected != stride)
      return false;
    expected = ShapedType::isStatic(size) ? llvm::checkedMul(size, stride)
                                          : std::nullopt;
  }
  return true;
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

/// What only a run knows is not checked.
static LogicalResult verifyBuffer(PrimitiveOpInterface op, ViewAttr view,
                                  ShapedType type) {
  if (isa<TensorType>(type) != isa<TensorType>(op->getOperand(0).getType()))
    return op.emitOpError("mixes tensors and memrefs");
  if (llvm::is_contained(type.getShape(), 0) ||
      (type.hasStaticShape() &&
       countElements(type.getShape()) > kMaxOperandElements))
    return op.emitOpError("expects 1 to 2^56 elements in ") << type;
  if (type.hasStaticShape() && ShapedType::isStaticShape(view.getDims())) {
    uint64_t elements = 1;
    for (auto [dim, size] : llvm::enumerate(view.getDims()))
      elements = llvm::SaturatingMultiply<uint64_t>(
          elements, dim == 1 && view.getBlock()
                        ? llvm::alignTo(size, view.getBlock())
                        : size);
    if (elements != static_cast<uint64_t>(type.getNumElements()))
      return op.emitOpError("has a view ")
             << view << " of another size than " << type;
  }
  if (auto buffer = dyn_cast<MemRefType>(type);
      buffer && !isContiguous(buffer) &&
      !(op->hasTrait<Pitched>() && getPitch(buffer)))
    return op.emitOpError("expects contiguous memrefs, but got ") << type;
  return success();
}

static LogicalResult verifySizes(PrimitiveOpInterface op) {
  size_t count = countSizes(op);
  if (op.getSizes().size() != count)
    return op.emitOpError("expects ")
           << count << " sizes, but got " << op.getSizes().size();
  auto typical = op->getAttrOfType<DenseI64ArrayAttr>(kTypicalSizesAttrName);
  if ((typical ? typical.asArrayRef().size() : 0) != count)
    return op.emitOpError("expects an entry for each size in '")
           << kTypicalSizesAttrName << "'";
  return success();
}

LogicalResult dnnl::verifyPrimitive(PrimitiveOpInterface op) {
  if (op.getInputViews().size() != op.getInputs().size() ||
      op.getOutputViews().size() != op.getOutputs().size() ||
      !llvm::all_of(op.getOutputs().getTypes(), llvm::IsaPred<ShapedType>))
    return op.emitOpError("expects one view per operand");

  llvm::StringSet<> roles;
  for (auto [view, type] :
       llvm::zip(op.getViews(), op.getBuffers().getTypes())) {
    if (!roles.insert(view.getRole()).second)
      return op.emitOpError("repeats the role '") << view.getRole() << "'";
    if (failed(verifyBuffer(op, view, cast<ShapedType>(type))))
      return failure();
  }
  return success(succeeded(verifySizes(op)) && succeeded(verifySchema(op)));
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
