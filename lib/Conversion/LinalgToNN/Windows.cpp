//===- Windows.cpp - Convolutions and pooling -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The image is the input with indices `position * stride + offset * dilation`.
// The role of each other loop follows from the operands that it indexes.
//
//===----------------------------------------------------------------------===//

#include "Conversion/LinalgToNN/Conversions.h"

#include <limits>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::from_linalg;

namespace {
struct Image {
  /// Has the loop over positions for a spatial dimension.
  Loops loops;
  /// The loops of the dimensions that are not spatial.
  Loops others;
  /// These have an entry per spatial dimension.
  Loops positions, offsets;
  SmallVector<int64_t> strides, dilations;
  DataFormat format = DataFormat::NCHW;
};

/// The loops of an nn tensor, in which `groups` and `channels` are one
/// dimension.
struct Layout {
  bool isMerged() const { return groups != kNoLoop && channels != kNoLoop; }
  Loops getLoops() const;
  Value enter(NNBuilder &b, Value value, ArrayRef<int64_t> from) const;
  Value leave(NNBuilder &b, Value value, ArrayRef<int64_t> to,
              ArrayRef<int64_t> sizes) const;

  Loops before;
  int64_t groups, channels;
  Loops after;
};
} // namespace

Loops Layout::getLoops() const {
  Loops loops = before;
  if (isMerged())
    loops.push_back(groups);
  loops.push_back(channels == kNoLoop ? groups : channels);
  llvm::append_range(loops, after);
  return loops;
}

Value Layout::enter(NNBuilder &b, Value value, ArrayRef<int64_t> from) const {
  value = arrange(b, value, from, getLoops());
  if (!value || !isMerged())
    return value;
  SmallVector<int64_t> shape(getTensorType(value).getShape());
  int64_t *outer = &shape[before.size()];
  if (ShapedType::isDynamicShape(ArrayRef(outer, 2)))
    return b.refuse("its groups have a dynamic size");
  outer[1] *= outer[0];
  shape.erase(outer);
  return b.reshape(value, shape);
}

/// `sizes` gives the number of iterations of each loop.
Value Layout::leave(NNBuilder &b, Value value, ArrayRef<int64_t> to,
                    ArrayRef<int64_t> sizes) const {
  Loops loops = getLoops();
  if (isMerged())
    value = b.reshape(value, llvm::map_to_vector(loops, [&](int64_t loop) {
                        return loop == kNoLoop ? 1 : sizes[loop];
                      }));
  return arrange(b, value, loops, to);
}

static Layout getLayout(const Image &image, int64_t batch, int64_t groups,
                        int64_t channels) {
  Layout layout{{batch}, groups, channels, {}};
  llvm::append_range(image.format == DataFormat::NCHW ? layout.after
                                                      : layout.before,
                     image.positions);
  return layout;
}

/// Matches `loop` or `loop * factor`, or gives `kNoLoop`.
static std::pair<int64_t, int64_t> matchTerm(AffineExpr term) {
  int64_t factor = 1;
  if (term.getKind() == AffineExprKind::Mul) {
    auto product = cast<AffineBinaryOpExpr>(term);
    auto constant = dyn_cast<AffineConstantExpr>(product.getRHS());
    factor = constant ? constant.getValue() : 0;
    term = product.getLHS();
  }
  auto loop = dyn_cast<AffineDimExpr>(term);
  if (!loop || factor < 1)
    return {kNoLoop, 0};
  return {loop.getPosition(), factor};
}

static std::optional<Image> matchImage(const Structured &source,
                                       OpOperand &operand) {
  linalg::LinalgOp op = source.op;
  Image image;
  for (AffineExpr index : op.getMatchingIndexingMap(&operand).getResults()) {
    if (auto loop = dyn_cast<AffineDimExpr>(index)) {
      image.loops.push_back(loop.getPosition());
      image.others.push_back(loop.getPosition());
      image.format = DataFormat::NHWC;
      continue;
    }
    if (index.getKind() != AffineExprKind::Add)
      return std::nullopt;
    auto position = matchTerm(cast<AffineBinaryOpExpr>(index).getLHS());
    auto offset = matchTerm(cast<AffineBinaryOpExpr>(index).getRHS());
    if (llvm::is_contained(source.loops, offset.first))
      std::swap(position, offset);
    if (position.first == kNoLoop || offset.first == kNoLoop ||
        !llvm::is_contained(source.loops, position.first) ||
        llvm::is_contained(source.loops, offset.first))
      return std::nullopt;
    image.loops.push_back(position.first);
    image.positions.push_back(position.first);
    image.strides.push_back(position.second);
    image.offsets.push_back(offset.first);
    image.dilations.push_back(offset.second);
    image.format = DataFormat::NCHW;
  }
  Loops all = image.loops;
  llvm::append_range(all, image.offsets);
  llvm::sort(all);
  if (image.positions.empty() || llvm::unique(all) != all.end())
    return std::nullopt;
  return image;
}

namespace {
class WindowConverter {
public:
  WindowConverter(NNBuilder &b, const Structured &source,
                  const Accumulation &body, const Image &image)
      : b(b), source(source), body(body), image(image),
        sizes(linalg::LinalgOp(source.op).getStaticLoopRanges()),
        window(getSizes(image.offsets), ArrayRef(image.strides),
               ArrayRef(image.dilations), std::nullopt) {}

  Value convertConv();
  Value convertPool();

private:
  SmallVector<int64_t> getSizes(ArrayRef<int64_t> loops) const {
    return llvm::map_to_vector(loops,
                               [&](int64_t loop) { return sizes[loop]; });
  }
  Value finish(Value value, const Layout &layout);

  NNBuilder &b;
  const Structured &source;
  const Accumulation &body;
  const Image &image;
  SmallVector<int64_t> sizes;
  Window window;
};
} // namespace

/// Makes the op's result of `value`, which has every window of the image.
Value WindowConverter::finish(Value value, const Layout &layout) {
  if (!value)
    return {};
  // The destination decides how many windows there are.
  SmallVector<int64_t> wanted = getSizes(image.positions);
  SmallVector<int64_t> present = ImageShape(value, image.format).spatial;
  if (ShapedType::isDynamicShape(wanted) || ShapedType::isDynamicShape(present))
    return b.refuse("its image has a dynamic size");
  if (present != wanted) {
    auto kept = ImageShape::arrange<int64_t>(image.format, SliceOp::kWhole,
                                             SliceOp::kWhole, wanted);
    SmallVector<int64_t> starts(kept.size(), 0), steps(kept.size(), 1);
    value = b.make<SliceOp>(value, ArrayRef(starts), ArrayRef(kept),
                            ArrayRef(steps));
  }
  if (!body.startsNeutral()) {
    // A grouped convolution's bias is broadcast before it is split into groups.
    Value init =
        layout.isMerged()
            ? skipBroadcast(b, layout.enter(b, body.init, source.loops))
            : layout.enter(b, skipBroadcast(b, body.init), source.loops);
    value = body.combine(b, value, init);
  }
  return layout.leave(b, value, source.loops, sizes);
}

Value WindowConverter::convertConv() {
  std::optional<Loops> filter = getLoops(source.op, *body.inputs.back());
  if (!filter)
    return b.refuse("its filter is not indexed by plain loops");
  int64_t batch = kNoLoop, groups = kNoLoop, inputs = kNoLoop,
          outputs = kNoLoop;
  for (int64_t loop : image.others) {
    if (!llvm::is_contained(source.loops, loop))
      inputs = loop;
    else
      (llvm::is_contained(*filter, loop) ? groups : batch) = loop;
  }
  for (int64_t loop : source.loops)
    if (loop != kNoLoop && !llvm::is_contained(image.loops, loop))
      outputs = loop;

  Layout from = getLayout(image, batch, groups, inputs);
  Layout to = getLayout(image, batch, groups, outputs);
  Layout weights{{}, groups, outputs, {inputs}};
  llvm::append_range(weights.after, image.offsets);
  size_t numLoops =
      image.loops.size() + image.offsets.size() + (outputs == kNoLoop ? 0 : 1);
  if (numLoops != sizes.size() ||
      !haveSameLoops(image.loops, from.getLoops()) ||
      !haveSameLoops(*filter, weights.getLoops()) ||
      !haveSameLoops(source.loops, to.getLoops()))
    return b.refuse("its loops are not those of a convolution");
  int64_t numGroups = groups == kNoLoop ? 1 : sizes[groups];
  if (ShapedType::isDynamic(numGroups))
    return b.refuse("its groups have a dynamic size");

  Value input = from.enter(b, body.getInput(b, 0), image.loops);
  Value kernel = weights.enter(b, body.getInput(b, 1), *filter);
  return finish(createConv(b, input, kernel, image.format, window, numGroups),
                to);
}

Value WindowConverter::convertPool() {
  if (image.others.size() != 2 || !haveSameLoops(image.loops, source.loops) ||
      image.loops.size() + image.offsets.size() != sizes.size())
    return b.refuse("its loops are not those of a pooling");
  Layout layout = getLayout(image, image.others[0], kNoLoop, image.others[1]);
  Value input = layout.enter(b, body.getInput(b, 0), image.loops);
  if (body.kind == ReduceKind::Max) {
    double floor = matchUniform(body.init).value_or(
        -std::numeric_limits<double>::infinity());
    return finish(createMaxPool(b, input, image.format, window, floor), layout);
  }
  if (body.kind != ReduceKind::Sum)
    return b.refuse("nn has no such pooling");
  // The division that usually follows cancels this product.
  Value mean = createAvgPool(b, input, image.format, window);
  if (!mean)
    return {};
  Value count = b.scalar(b.getFloatAttr(
      getElementTypeOrSelf(mean), ShapedType::getNumElements(window.kernel)));
  return finish(b.make<MulOp>(mean, count), layout);
}

Value from_linalg::convertWindows(NNBuilder &b, const Structured &source,
                                  const Accumulation &body) {
  std::optional<Image> image = matchImage(source, *body.inputs.front());
  if (!image)
    return b.refuse("its indices are not those of a sliding window");
  WindowConverter converter(b, source, body, *image);
  return body.inputs.size() == 2 ? converter.convertConv()
                                 : converter.convertPool();
}
