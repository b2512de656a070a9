//===- ShapeOps.cpp - Ops that only move data -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/ConstantData.h"
#include "Dialect/NN/Inference.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/RegionKindInterface.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::detail;

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }

LogicalResult ConstantOp::verify() {
  if (failed(verifyLimits(getType(), [&] { return emitOpError(); })))
    return failure();
  auto resource = dyn_cast<DenseResourceElementsAttr>(getValue());
  if (!getType().hasStaticShape() ||
      (!resource && !isa<DenseElementsAttr>(getValue())))
    return emitOpError("expects dense or dense_resource elements of a static "
                       "shape")
           << C1;
  // A blob is missing while its file is still being parsed, or if it was
  // elided.
  const AsmResourceBlob *blob =
      resource ? resource.getRawHandle().getBlob() : nullptr;
  if (blob && blob->getData().size() != getSizeInBytes(getType()))
    return emitOpError("has a blob of ")
           << blob->getData().size() << " bytes, but its type needs "
           << getSizeInBytes(getType()) << C2;
  return success();
}

LogicalResult IotaOp::inferTypes(Adaptor op, EmitError emitError,
                                 SmallVectorImpl<Type> &types) {
  IntegerAttr size = op.getSizeAttr();
  if (ShapedType::isStatic(size.getInt()) &&
      (size.getInt() < 0 || size.getInt() > kMaxElements))
    return emitError() << "expects a size from 0 to the limit of 2^40 elements"
                       << C2;
  types.push_back(RankedTensorType::get(size.getInt(), size.getType()));
  return success();
}

LogicalResult IdentityOp::inferTypes(Adaptor op, EmitError,
                                     SmallVectorImpl<Type> &types) {
  types.push_back(op.getInput().getType());
  return success();
}

LogicalResult ReshapeOp::inferTypes(Adaptor op, EmitError emitError,
                                    SmallVectorImpl<Type> &types) {
  RankedTensorType type = getTensorType(op.getInput());
  if (llvm::count(op.getShape(), kRest) > 1)
    return emitError() << "has more than one -1 in its shape" << C2;

  // A copied dynamic dimension cancels out of both element counts.
  SmallVector<int64_t> uncopied(type.getShape());
  SmallVector<int64_t> shape;
  uint64_t known = 1;
  bool isKnown = true;
  for (int64_t entry : op.getShape()) {
    int64_t size = entry == kRest ? ShapedType::kDynamic : entry;
    isKnown &= ShapedType::isStatic(entry);
    if (isCopy(entry)) {
      int64_t dim = flipCopy(entry);
      if (failed(verifyAxis(dim, type.getRank(), emitError, C3)))
        return failure();
      size = type.getDimSize(dim);
      if (ShapedType::isDynamic(size))
        isKnown &= std::exchange(uncopied[dim], 1) == size;
    }
    shape.push_back(size);
    if (!ShapedType::isDynamic(size))
      known = llvm::SaturatingMultiply<uint64_t>(known, size);
  }

  if (isKnown && !ShapedType::isDynamicShape(uncopied)) {
    uint64_t elements = ShapedType::getNumElements(uncopied);
    const int64_t *rest = llvm::find(op.getShape(), kRest);
    bool hasRest = rest != op.getShape().end();
    if (hasRest ? known == 0 || elements % known != 0 : elements != known)
      return emitError() << "cannot give " << type << " the shape ["
                         << op.getShape() << "]" << C4;
    if (hasRest)
      shape[rest - op.getShape().begin()] =
          static_cast<int64_t>(elements / known);
  }
  types.push_back(type.clone(shape));
  return success();
}

/// Returns the op of the same kind that feeds `op`, or null. In a graph region,
/// such as a module's body, following those could go round a cycle for ever.
template <typename Op>
static Op getProducerOfSameKind(Op op) {
  Region *region = op->getParentRegion();
  if (!region || !region->getParentOp() || !mayHaveSSADominance(*region))
    return nullptr;
  return op.getInput().template getDefiningOp<Op>();
}

LogicalResult ReshapeOp::canonicalize(ReshapeOp op, PatternRewriter &rewriter) {
  ReshapeOp producer = getProducerOfSameKind(op);
  bool isStatic = op.getType().hasStaticShape();
  // A copied size refers to the input, which is about to change.
  if (!producer || (!isStatic && llvm::any_of(op.getShape(), isCopy)))
    return failure();
  // A dynamic type between the two may hide that they disagree.
  RankedTensorType source = getTensorType(producer.getInput());
  if (source.hasStaticShape() &&
      (!isStatic || source.getNumElements() != op.getType().getNumElements()))
    return failure();
  rewriter.modifyOpInPlace(op, [&] {
    op.getInputMutable().assign(producer.getInput());
    if (isStatic) {
      op.setShape(op.getType().getShape());
      op.getSizeOperandsMutable().clear();
    }
  });
  return success();
}

LogicalResult TransposeOp::inferTypes(Adaptor op, EmitError emitError,
                                      SmallVectorImpl<Type> &types) {
  RankedTensorType type = getTensorType(op.getInput());
  ArrayRef<int64_t> permutation = op.getPermutation();
  auto dims = llvm::seq<int64_t>(0, type.getRank());
  if (!std::is_permutation(permutation.begin(), permutation.end(), dims.begin(),
                           dims.end()))
    return emitError() << "expects a permutation of " << type.getRank()
                       << " dimensions, but got [" << permutation << "]" << C2;
  types.push_back(type.clone(applyPermutation(type.getShape(), permutation)));
  return success();
}

LogicalResult TransposeOp::canonicalize(TransposeOp op,
                                        PatternRewriter &rewriter) {
  TransposeOp producer = getProducerOfSameKind(op);
  if (!producer)
    return failure();
  SmallVector<int64_t> composed =
      applyPermutation(producer.getPermutation(), op.getPermutation());
  // A dynamic type between the two may hide that they disagree.
  if (failed(verifyCompatibleShape(
          applyPermutation(getTensorType(producer.getInput()).getShape(),
                           composed),
          op.getType().getShape())))
    return failure();
  if (isIdentityPermutation(composed) &&
      producer.getInput().getType() == op.getType()) {
    rewriter.replaceOp(op, producer.getInput());
    return success();
  }
  rewriter.modifyOpInPlace(op, [&] {
    op.getInputMutable().assign(producer.getInput());
    op.setPermutation(composed);
  });
  return success();
}

LogicalResult BroadcastOp::inferTypes(Adaptor op, EmitError emitError,
                                      SmallVectorImpl<Type> &types) {
  RankedTensorType type = getTensorType(op.getInput());
  SmallVector<int64_t> shape(op.getShape());
  for (auto [size, given] :
       llvm::zip(llvm::reverse(shape), llvm::reverse(type.getShape())))
    if (size == kUnchanged)
      size = given;
  if (llvm::any_of(op.getShape(),
                   [](int64_t size) {
                     return ShapedType::isStatic(size) && size < kUnchanged;
                   }) ||
      llvm::is_contained(shape, kUnchanged) ||
      !broadcastsTo(type.getShape(), shape))
    return emitError() << "cannot broadcast " << type << " to ["
                       << op.getShape() << "]" << C2;
  types.push_back(type.clone(shape));
  return success();
}

bool BroadcastOp::canFoldPermutation(ArrayRef<int64_t>) {
  return getInput().getType().getRank() == getType().getRank();
}

void BroadcastOp::foldPermutation(ArrayRef<int64_t> permutation) {
  cast<SizedOpInterface>(getOperation()).permuteLists(permutation);
}

/// Returns whether `entry` of a list is known to be below `least`.
static bool isBelow(int64_t entry, int64_t least) {
  return ShapedType::isStatic(entry) && entry < least;
}

static LogicalResult verifyOnePerDim(ArrayRef<ArrayRef<int64_t>> lists,
                                     RankedTensorType type,
                                     EmitError emitError) {
  for (ArrayRef<int64_t> list : lists) {
    if (list.size() != type.getShape().size())
      return emitError() << "expects " << type.getRank()
                         << " entries in each list, but got [" << list << "]"
                         << C2;
    for (int64_t value : list)
      if (ShapedType::isStatic(value) &&
          (value < -kMaxElements || value > kMaxElements))
        return emitError() << "has an entry beyond the limit of 2^40" << C2;
  }
  return success();
}

LogicalResult PadOp::inferTypes(Adaptor op, EmitError emitError,
                                SmallVectorImpl<Type> &types) {
  RankedTensorType type = getTensorType(op.getInput());
  if (failed(verifyOnePerDim({op.getLow(), op.getHigh()}, type, emitError)))
    return failure();
  bool isConstant = op.getMode() == PadMode::Constant;
  TypedAttr value = op.getValueAttr();
  if (!isConstant && value)
    return emitError() << "expects a value only in mode 'constant'" << C3;
  if (isConstant && (!isa_and_present<FloatAttr, IntegerAttr>(value) ||
                     value.getType() != type.getElementType()))
    return emitError() << "expects a value of type " << type.getElementType()
                       << C3;
  SmallVector<int64_t> shape(type.getShape());
  for (auto [size, low, high] : llvm::zip(shape, op.getLow(), op.getHigh())) {
    if (isBelow(low, 0) || isBelow(high, 0))
      return emitError() << "expects no negative pads" << C4;
    if (!isConstant && size == 0 && (low > 0 || high > 0))
      return emitError() << "cannot pad an empty dimension in mode '"
                         << stringifyEnum(op.getMode()) << "'" << C5;
    size = ShapedType::isDynamicShape({size, low, high}) ? ShapedType::kDynamic
                                                         : size + low + high;
  }
  types.push_back(type.clone(shape));
  return success();
}

void PadOp::foldPermutation(ArrayRef<int64_t> permutation) {
  cast<SizedOpInterface>(getOperation()).permuteLists(permutation);
}

LogicalResult SliceOp::inferTypes(Adaptor op, EmitError emitError,
                                  SmallVectorImpl<Type> &types) {
  RankedTensorType type = getTensorType(op.getInput());
  if (failed(verifyOnePerDim({op.getStarts(), op.getSizes(), op.getSteps()},
                             type, emitError)))
    return failure();
  SmallVector<int64_t> shape(type.getShape());
  for (auto [dim, full, start, size, step] :
       llvm::enumerate(shape, op.getStarts(), op.getSizes(), op.getSteps())) {
    if (size == kWhole && start == 0 && step == 1)
      continue;
    int64_t limit = ShapedType::isDynamic(full) ? kMaxElements : full;
    bool isValid = !isBelow(size, 0) && step != 0;
    if (isValid && size > 0 && ShapedType::isStaticShape({start, step})) {
      int64_t room = step > 0 ? limit - 1 - start : start;
      isValid =
          start >= 0 && start < limit && size - 1 <= room / std::abs(step);
    }
    if (!isValid)
      return emitError() << "reaches outside dimension " << dim << " of "
                         << type << C3;
    full = size;
  }
  types.push_back(type.clone(shape));
  return success();
}

void SliceOp::foldPermutation(ArrayRef<int64_t> permutation) {
  cast<SizedOpInterface>(getOperation()).permuteLists(permutation);
}

LogicalResult ResizeOp::inferTypes(Adaptor op, EmitError emitError,
                                   SmallVectorImpl<Type> &types) {
  RankedTensorType type = getTensorType(op.getInput());
  if (failed(verifyOnePerDim(
          {op.getSizes(), op.getSteps(), op.getOffsets(), op.getDivisors()},
          type, emitError)))
    return failure();
  if (op.getInterpolation() == Interpolation::Linear &&
      !isa<FloatType>(type.getElementType()))
    return emitError() << "can interpolate only floats" << C3;
  SmallVector<int64_t> shape(type.getShape());
  for (auto [dim, full, size, step, offset, divisor] :
       llvm::enumerate(shape, op.getSizes(), op.getSteps(), op.getOffsets(),
                       op.getDivisors())) {
    if (size == kUnchanged && step == 1 && offset == 0 && divisor == 1)
      continue;
    // Positions must not overflow.
    if (isBelow(size, 0) || isBelow(step, 0) || isBelow(divisor, 1) ||
        (full == 0 && size > 0) || (step > 0 && size > INT64_MAX / 4 / step))
      return emitError() << "cannot sample dimension " << dim << " of " << type
                         << " in that way" << C4;
    full = size;
  }
  types.push_back(type.clone(shape));
  return success();
}

void ResizeOp::foldPermutation(ArrayRef<int64_t> permutation) {
  cast<SizedOpInterface>(getOperation()).permuteLists(permutation);
}

LogicalResult ConcatOp::inferTypes(Adaptor op, EmitError emitError,
                                   SmallVectorImpl<Type> &types) {
  if (op.getInputs().empty())
    return emitError() << "expects at least one input" << C2;
  RankedTensorType first = getTensorType(op.getInputs().front());
  int64_t axis = op.getAxisAttr().getInt();
  if (failed(verifyAxis(axis, first.getRank(), emitError, C3)) ||
      failed(verifySameElementType(op.getInputs(), emitError, C4)))
    return failure();
  SmallVector<int64_t> shape(first.getShape());
  for (Value input : op.getInputs().drop_front()) {
    RankedTensorType type = getTensorType(input);
    bool fits = type.getRank() == first.getRank();
    for (int64_t dim = 0; fits && dim < type.getRank(); ++dim) {
      int64_t size = type.getDimSize(dim);
      if (dim == axis) {
        shape[dim] = ShapedType::isDynamicShape({shape[dim], size})
                         ? ShapedType::kDynamic
                         : shape[dim] + size;
        continue;
      }
      fits = areCompatibleDims(shape[dim], size);
      shape[dim] = std::max(shape[dim], size);
    }
    if (!fits)
      return emitError() << "cannot join " << first << " and " << type
                         << " along axis " << axis << C5;
    if (shape[axis] > kMaxElements)
      return emitError()
             << "has a result that passes the limit of 2^40 elements";
  }
  types.push_back(first.clone(shape));
  return success();
}

SmallVector<unsigned> ConcatOp::getPermutedOperands() {
  return llvm::to_vector(llvm::seq(getNumOperands()));
}

void ConcatOp::foldPermutation(ArrayRef<int64_t> permutation) {
  setAxis(invertPermutationVector(permutation)[getAxis()]);
}

LogicalResult SplitOp::inferTypes(Adaptor op, EmitError emitError,
                                  SmallVectorImpl<Type> &types) {
  RankedTensorType type = getTensorType(op.getInput());
  int64_t axis = op.getAxisAttr().getInt();
  if (failed(verifyAxis(axis, type.getRank(), emitError, C2)))
    return failure();
  SmallVector<int64_t> shape(type.getShape());
  int64_t total = 0;
  for (int64_t size : op.getSizes()) {
    if (size < 0 || size > kMaxElements - total)
      return emitError() << "expects sizes from 0 to 2^40 in all" << C3;
    total += size;
    shape[axis] = size;
    types.push_back(type.clone(shape));
  }
  if (op.getSizes().empty() || !areCompatibleDims(total, type.getDimSize(axis)))
    return emitError() << "has sizes that do not add up to dimension " << axis
                       << " of " << type << C3;
  return success();
}
