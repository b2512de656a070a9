//===- Windows.cpp - Convolutions and pooling -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Windows.h"

#include "Import/ONNX/Formula.h"
#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/Layers.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

namespace {
enum class AutoPad : uint8_t { NotSet, Valid, SameUpper, SameLower };

/// A window whose entries are in range, so that arithmetic on them is safe.
struct NodeWindow : Window {
  bool isSame() const {
    return autoPad == AutoPad::SameUpper || autoPad == AutoPad::SameLower;
  }

  /// Shares `total` between the two ends of `dim`.
  void distributePads(size_t dim, int64_t total) {
    pads[dim] = autoPad == AutoPad::SameUpper ? total / 2 : total - total / 2;
    pads[dim + getRank()] = total - pads[dim];
  }

  /// Returns whether some pads depend on an open size.
  bool hasOpenPads() const { return !openLow.empty(); }

  AutoPad autoPad;
  /// Those pads, for every dimension of the input. No op's attributes can hold
  /// them.
  SizeVector openLow = {}, openHigh = {};
};
} // namespace

/// Returns null for a list that has only the default value.
static DenseI64ArrayAttr getUnlessAll(Node &node, ArrayRef<int64_t> list,
                                      int64_t fallback) {
  if (llvm::all_of(list, [&](int64_t value) { return value == fallback; }))
    return {};
  return node.getBuilder().getDenseI64ArrayAttr(list);
}

static FailureOr<NodeWindow> readWindow(Node &node, ArrayRef<int64_t> kernel) {
  StringRef name = node.getString("auto_pad", "NOTSET");
  auto autoPad = llvm::StringSwitch<std::optional<AutoPad>>(name)
                     .Cases("NOTSET", "", AutoPad::NotSet)
                     .Case("VALID", AutoPad::Valid)
                     .Case("SAME_UPPER", AutoPad::SameUpper)
                     .Case("SAME_LOWER", AutoPad::SameLower)
                     .Default(std::nullopt);
  if (!autoPad)
    return node.emitError() << "has the unknown auto_pad '" << name << "'";

  NodeWindow window{{kernel, std::nullopt, std::nullopt, std::nullopt},
                    *autoPad};
  auto read = [&](StringRef attribute, Node::List &list) {
    if (Node::List given = node.getInts(attribute); !given.empty())
      list = std::move(given);
  };
  read("strides", window.strides);
  read("dilations", window.dilations);
  read("pads", window.pads);
  if (failed(window.verify(node.getType(0).getRank(),
                           [&] { return node.emitError(); })))
    return failure();
  if (autoPad != AutoPad::NotSet && window.isPadded())
    return node.emitError() << "has both pads and auto_pad";
  return window;
}

FailureOr<Window> nnopt::readPlainWindow(Node &node, ArrayRef<int64_t> kernel) {
  FailureOr<NodeWindow> window = readWindow(node, kernel);
  if (failed(window))
    return failure();
  return Window(*window);
}

static FailureOr<NodeWindow> readFilterWindow(Node &node) {
  RankedTensorType filter = node.getType(1);
  if (filter.getRank() != node.getType(0).getRank() || filter.getRank() < 3)
    return node.emitError()
           << "cannot apply the filter " << filter << " to " << node.getType(0);
  ArrayRef<int64_t> kernel = filter.getShape().drop_front(2);
  if (!filter.hasStaticShape())
    return node.emitNeedsStaticShape();
  Node::List declared = node.getInts("kernel_shape");
  if (!declared.empty() && ArrayRef(declared) != kernel)
    return node.emitError() << "has kernel_shape [" << declared
                            << "], but the filter " << filter;
  return readWindow(node, kernel);
}

/// Under SAME, sets the pads that give `ceil(size / stride)` windows.
static void resolveSamePads(Node &node, NodeWindow &window) {
  if (!window.isSame())
    return;
  SizeVector shape = node.getInputShape(0);
  int64_t odd = window.autoPad == AutoPad::SameLower;
  for (auto [dim, size, stride] :
       llvm::enumerate(ArrayRef(shape).drop_front(2), window.strides)) {
    int64_t extent = window.getExtent(dim);
    // The elements from the start of the last window on.
    Size tail = size - (size - 1).floorDiv(stride) * stride;
    Size total = extent >= stride ? extent - tail : Size::max(extent - tail, 0);
    int64_t least = std::max<int64_t>(extent - stride, 0), most = extent - 1;
    if (total.isStatic()) {
      window.distributePads(dim, total.getStatic());
    } else if ((least + odd) / 2 == (most + odd) / 2) {
      // No window reaches the part of the last pad that a size does not need.
      window.distributePads(dim, most);
    } else {
      window.openLow.resize(shape.size());
      window.openHigh.resize(shape.size());
      window.openLow[dim + 2] = (total + odd).floorDiv(2);
      window.openHigh[dim + 2] = total - window.openLow[dim + 2];
    }
  }
}

static Value applyOpenPads(Node &node, const NodeWindow &window, Value value,
                           TypedAttr fill) {
  return window.hasOpenPads()
             ? createPad(node, value, window.openLow, window.openHigh, fill)
             : value;
}

static TypedAttr getZeroPad(Node &node) {
  return node.getBuilder().getZeroAttr(node.getType(0).getElementType());
}

/// Creates a convolution, which `extra` attributes complete, and adds its bias.
template <typename Op, typename... Extra>
static LogicalResult createConvolution(Node &node, const NodeWindow &window,
                                       Extra... extra) {
  Value input = applyOpenPads(node, window, node.getInput(0), getZeroPad(node));
  Value result =
      node.create<Op>(input, node.getInput(1), DataFormat::NCHW,
                      getUnlessAll(node, window.strides, 1),
                      getUnlessAll(node, window.dilations, 1),
                      getUnlessAll(node, window.pads, 0),
                      static_cast<uint64_t>(node.getInt("group", 1)), extra...);
  if (Value bias = node.getInput(2))
    result = node.create<BiasAddOp>(result, bias, DataFormat::NCHW);
  return node.setOutputs(result);
}

LogicalResult nnopt::importConv(Node &node) {
  FailureOr<NodeWindow> window = readFilterWindow(node);
  if (failed(window))
    return failure();
  resolveSamePads(node, *window);
  return createConvolution<ConvOp>(node, *window);
}

/// Reads a list with an entry from 0 to `most` per spatial dimension, or none.
static FailureOr<Node::List> readSpatialList(Node &node, StringRef name,
                                             size_t rank, int64_t most) {
  Node::List list = node.getInts(name);
  auto isInRange = [&](int64_t value) { return value >= 0 && value <= most; };
  if (!list.empty() && (list.size() != rank || !llvm::all_of(list, isInRange)))
    return node.emitError()
           << "expects " << rank << " entries from 0 to " << most << " in "
           << name << ", but got [" << list << "]";
  return list;
}

static LogicalResult importConvTranspose(Node &node) {
  FailureOr<NodeWindow> window = readFilterWindow(node);
  if (failed(window))
    return failure();
  size_t rank = window->getRank();
  FailureOr<Node::List> extra =
      readSpatialList(node, "output_padding", rank, Window::kMaxValue);
  if (failed(extra))
    return failure();
  FailureOr<Node::List> target =
      readSpatialList(node, "output_shape", rank, kMaxElements);
  if (failed(target))
    return failure();
  extra->resize(rank, 0);

  // The pads crop the result to `output_shape` or, under SAME, to the input's
  // size times the stride. A result that is too short grows at its end.
  if (!target->empty() || window->isSame()) {
    for (auto [dim, size, stride] : llvm::enumerate(
             node.getType(0).getShape().drop_front(2), window->strides)) {
      int64_t excess = window->getExtent(dim) + (*extra)[dim] - stride;
      if (!target->empty()) {
        if (ShapedType::isDynamic(size))
          return node.emitNeedsStaticShape();
        excess += size * stride - (*target)[dim];
      }
      window->distributePads(dim, std::max<int64_t>(excess, 0));
      (*extra)[dim] -= std::min<int64_t>(excess, 0);
    }
  }
  return createConvolution<ConvTransposeOp>(node, *window,
                                            getUnlessAll(node, *extra, 0));
}

static FailureOr<NodeWindow> readPoolingWindow(Node &node) {
  FailureOr<NodeWindow> window = readWindow(node, node.getInts("kernel_shape"));
  if (failed(window))
    return failure();
  resolveSamePads(node, *window);
  // SAME decides the number of windows by itself.
  window->ceilMode = node.getFlag("ceil_mode") && !window->isSame();
  return window;
}

/// Creates a pooling, which `extra` attributes complete.
template <typename Op, typename... Extra>
static Value createPooling(Node &node, Value input, const Window &window,
                           Extra... extra) {
  return node.create<Op>(input, DataFormat::NCHW, window.kernel,
                         getUnlessAll(node, window.strides, 1),
                         getUnlessAll(node, window.dilations, 1),
                         getUnlessAll(node, window.pads, 0), window.ceilMode,
                         extra...);
}

/// Returns the value that never is the only maximum of a window.
static TypedAttr getLowest(Type element) {
  if (isa<FloatType>(element))
    return FloatAttr::get(element, -HUGE_VAL);
  unsigned width = element.getIntOrFloatBitWidth();
  return IntegerAttr::get(element, element.isUnsignedInteger()
                                       ? APInt::getZero(width)
                                       : APInt::getSignedMinValue(width));
}

static LogicalResult importMaxPool(Node &node) {
  FailureOr<NodeWindow> window = readPoolingWindow(node);
  if (failed(window))
    return failure();
  bool isColumnMajor = node.getFlag("storage_order");
  if (node.hasOutput(1) && window->hasOpenPads())
    return node.emitNeedsStaticShape();
  Value input = applyOpenPads(node, *window, node.getInput(0),
                              getLowest(node.getType(0).getElementType()));
  Value maxima = createPooling<MaxPoolOp>(node, input, *window), indices;
  if (node.hasOutput(1))
    indices =
        createPooling<MaxPoolIndicesOp>(node, input, *window, isColumnMajor);
  return node.setOutputs({maxima, indices});
}

static LogicalResult importAveragePool(Node &node) {
  FailureOr<NodeWindow> window = readPoolingWindow(node);
  if (failed(window))
    return failure();
  bool countsPads = node.getFlag("count_include_pad");
  auto average = [&](Value value) {
    return createPooling<AvgPoolOp>(
        node, applyOpenPads(node, *window, value, getZeroPad(node)), *window,
        countsPads);
  };
  Value means = average(node.getInput(0));
  if (countsPads || !window->hasOpenPads())
    return node.setOutputs(means);
  // The mean of ones is the share of each window that is not padding.
  SizeVector plane = node.getInputShape(0);
  plane[0] = plane[1] = 1;
  Value shares =
      average(node.broadcastTo(createScalarLike(node, means, 1), plane));
  return node.setOutputs(node.create<DivOp>(means, shares));
}

Value nnopt::createLpNorm(Node &node, function_ref<Value(Value)> sum) {
  int64_t order = node.getInt("p", 2);
  if (order < 1) {
    node.emitError() << "expects a positive 'p', but got " << order;
    return {};
  }
  Formula input(node, widen(node, node.getInput(0)));
  Formula powers = order == 2 ? input * input : input.apply<AbsOp>();
  if (order > 2)
    powers = powers.apply<PowOp>(order);
  Formula norms(node, sum(powers.getValue()));
  if (order == 2)
    norms = norms.apply<SqrtOp>();
  else if (order > 2)
    norms = norms.apply<PowOp>(1 / double(order));
  return norms.to(node.getType(0).getElementType()).getValue();
}

static LogicalResult importLpPool(Node &node) {
  FailureOr<NodeWindow> window = readPoolingWindow(node);
  if (failed(window))
    return failure();
  // With zeros under every part of every window, all the means have one
  // divisor.
  SizeVector shape = node.getInputShape(0);
  window->openLow.resize(shape.size());
  window->openHigh.resize(shape.size());
  double area = 1;
  for (size_t dim : llvm::seq(window->getRank())) {
    Size &low = window->openLow[dim + 2], &high = window->openHigh[dim + 2];
    Size size = shape[dim + 2] + low + high;
    Size end = (window->countWindows(dim, size) - 1) * window->strides[dim] +
               window->getExtent(dim);
    low += window->getPadBegin()[dim];
    high += window->ceilMode
                ? Size::max(end - size - window->getPadBegin()[dim], 0)
                : window->getPadEnd()[dim];
    area *= double(window->kernel[dim]);
  }
  llvm::fill(window->pads, 0);
  window->ceilMode = false;
  TypedAttr zero = node.getBuilder().getZeroAttr(
      getWideType(node.getType(0).getElementType()));
  return node.setOutputs(createLpNorm(node, [&](Value powers) {
    Value means = createPooling<AvgPoolOp>(
        node, applyOpenPads(node, *window, powers, zero), *window, true);
    return (Formula(node, means) * area).getValue();
  }));
}

void nnopt::addWindowHandlers(HandlerTable &table) {
  constexpr StringRef kConvolution =
      "One to three spatial dimensions, and a filter of static shape.";
  constexpr StringRef kPooling = "One to three spatial dimensions. The pads "
                                 "are smaller than the dilated kernel.";
  table["AveragePool"] = {1, importAveragePool, kPooling};
  table["Conv"] = {1, importConv, kConvolution};
  table["ConvTranspose"] = {1, importConvTranspose, kConvolution};
  table["LpPool"] = {2, importLpPool, "One to three spatial dimensions."};
  table["MaxPool"] = {1, importMaxPool, kPooling};
}
