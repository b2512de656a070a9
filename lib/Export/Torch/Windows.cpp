//===- Windows.cpp - Convolutions and poolings in PyTorch -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Window.h"
#include "Export/Torch/Writer.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::to_torch;

namespace {
/// A window as PyTorch takes it, which pads both ends of a dimension alike.
struct TorchWindow : Window {
  explicit TorchWindow(const Window &window) : Window(window) {
    for (size_t dim : llvm::seq(getRank()))
      shared.push_back(std::min(pads[dim], pads[getRank() + dim]));
  }

  /// Returns the padding beyond what is shared, at the start or at the end.
  int64_t getExcess(size_t dim, bool atEnd) const {
    return pads[(atEnd ? getRank() : 0) + dim] - shared[dim];
  }
  bool isSymmetric() const {
    return ArrayRef(pads).take_front(getRank()) ==
           ArrayRef(pads).take_back(getRank());
  }
  /// Adds the excess to `x`, or with a `sign` of -1 removes it.
  Text padExcess(const Text &x, int64_t sign = 1,
                 const Text &value = "") const {
    auto list = [&](bool atEnd) {
      return llvm::map_to_vector(llvm::seq(getRank()), [&](size_t dim) {
        return std::to_string(sign * getExcess(dim, atEnd));
      });
    };
    Text amounts = formatPads(list(false), list(true));
    return amounts == "()" ? x : call("F.pad", {x, amounts, value});
  }
  /// Calls the function for this rank. Its name is `prefix`, "2d" and `suffix`.
  Text callRanked(StringRef prefix, Texts arguments, int64_t groups,
                  StringRef suffix = "") const {
    return callWith((prefix + Twine(getRank()) + "d" + suffix).str(),
                    std::move(arguments), groups);
  }
  Text callWith(const Text &function, Texts arguments,
                int64_t groups = 1) const {
    arguments.append({formatOption("stride", strides, 1),
                      formatOption("padding", shared, 0),
                      formatOption("dilation", dilations, 1),
                      groups == 1 ? "" : "groups=" + std::to_string(groups)});
    return call(function, arguments);
  }
  /// Calls one of our general functions, which are slower than PyTorch's.
  Text callHelper(StringRef function, Texts arguments) const {
    arguments.append({formatIntegers(kernel), formatIntegers(strides),
                      formatIntegers(dilations), formatIntegers(pads),
                      formatBool(ceilMode)});
    return call(function, arguments);
  }

  SmallVector<int64_t> shared;
};
} // namespace

/// PyTorch takes the format of a convolution from its input or its filter.
template <typename Op>
static Text getFilter(Op op, Writer &writer) {
  Text format = formatChannelsLast(op.getFilter().getType().getRank());
  bool isLast = op.getDataFormat() == DataFormat::NHWC && !format.empty();
  return writer.getPrepared(op.getFilter(),
                            isLast ? call(".contiguous", format) : "");
}

template <typename Op>
static Text formatConv(Op op, Form form, Writer &writer) {
  TorchWindow window(Window::getForConv(op));
  Texts arguments = {window.padExcess(writer.get(op.getInput(), form)),
                     getFilter(op, writer)};
  if constexpr (std::is_same_v<Op, ConvOp>) {
    return window.callRanked("F.conv", arguments, op.getGroups());
  } else {
    arguments.push_back(writer.get(op.getBias()));
    ArrayRef<Attribute> steps = op.getPostOps().getValue();
    ValueRange operands = op.getPostOperands();
    auto is = [&](size_t index, ScalarKind kind) {
      return index < steps.size() &&
             cast<ScalarFnAttr>(steps[index]).getKind() == kind;
    };
    Type element = getElementTypeOrSelf(op.getType());
    // PyTorch has kernels of its own for groups, which beat cuDNN's fused ones.
    bool mayFuse = window.getRank() == 2 && op.getGroups() == 1 &&
                   (element.isF16() || element.isF32());
    if (mayFuse && is(0, ScalarKind::Relu))
      return applyPostOps(window.callWith("conv_relu", arguments),
                          steps.drop_front(), operands, form, writer);
    if (mayFuse && is(0, ScalarKind::Add) && is(1, ScalarKind::Relu) &&
        operands.front().getType() == op.getType()) {
      arguments.push_back(writer.get(operands.front(), form));
      return applyPostOps(window.callWith("conv_add_relu", arguments),
                          steps.drop_front(2), operands.drop_front(), form,
                          writer);
    }
    return applyPostOps(window.callRanked("F.conv", arguments, op.getGroups()),
                        steps, operands, form, writer);
  }
}

static Text formatConvTranspose(ConvTransposeOp op, Form form, Writer &writer) {
  TorchWindow window(Window::getForConv(op));
  Texts arguments = {writer.get(op.getInput(), form), getFilter(op, writer)};
  ArrayRef<int64_t> extra = op.getOutputPadding().value_or(ArrayRef<int64_t>());
  if (llvm::all_of(llvm::zip(extra, window.strides), [](auto pair) {
        return std::get<0>(pair) < std::get<1>(pair);
      })) {
    arguments.push_back(formatOption("output_padding", extra, 0));
  } else {
    // PyTorch limits the output's padding, so a pad both crops and extends.
    llvm::fill(window.shared, 0);
    for (auto [dim, amount] : llvm::enumerate(extra))
      window.pads[window.getRank() + dim] -= amount;
  }
  return window.padExcess(
      window.callRanked("F.conv_transpose", arguments, op.getGroups()), -1);
}

static Text formatInputGrad(ConvInputGradOp op, Form form, Writer &writer) {
  TorchWindow window(Window::getForConv(op));
  Text grad = writer.get(op.getGrad(), form);
  Texts shape = {
      call("len", grad),
      std::to_string(op.getFilter().getType().getDimSize(1) * op.getGroups())};
  for (auto [dim, size] : llvm::enumerate(op.getInputSize()))
    shape.push_back(std::to_string(size + window.getExcess(dim, false) +
                                   window.getExcess(dim, true)));
  return window.padExcess(
      window.callRanked("torch.nn.grad.conv",
                        {formatTuple(shape), getFilter(op, writer), grad},
                        op.getGroups(), "_input"),
      -1);
}

static Text formatFilterGrad(ConvFilterGradOp op, Form form, Writer &writer) {
  TorchWindow window(Window::get(op, op.getKernel()));
  Text grad = writer.get(op.getGrad(), form);
  Text result = window.callRanked(
      "torch.nn.grad.conv",
      {window.padExcess(writer.get(op.getInput(), form)),
       formatIntegers(op.getOutput().getType().getShape()), grad},
      op.getGroups(), "_weight");
  if (!op.getWithBias())
    return result;
  return result + ", " + formatChannelSums(grad, window.getRank() + 2);
}

template <typename Op>
static Text formatPool(Op op, const Text &x) {
  constexpr bool kAverages =
      llvm::is_one_of<Op, AvgPoolOp, AvgPoolGradOp>::value;
  TorchWindow window(Window::getForPool(op));
  bool isPlain = isa<FloatType>(getElementTypeOrSelf(op.getType())) &&
                 (window.isSymmetric() || (!kAverages && !window.ceilMode));
  for (auto [taps, dilation, pad] :
       llvm::zip(window.kernel, window.dilations, window.shared))
    isPlain &= 2 * pad <= taps && (!kAverages || dilation == 1);
  // In three dimensions, PyTorch refuses some images and types.
  isPlain &= !kAverages || window.getRank() < 3;

  Text kernel = formatIntegers(window.kernel);
  Text ceil = window.ceilMode ? "ceil_mode=True" : "";
  // A pooling's default stride is its kernel.
  Text strides = formatIntegers(window.strides);
  Text pads = formatOption("padding", window.shared, 0);
  Text rank = std::to_string(window.getRank()) + "d";
  if constexpr (kAverages) {
    if (!isPlain)
      return window.callHelper("avg_pool", {x, formatBool(op.getCountPads())});
    bool counts = op.getCountPads() || !window.isPadded();
    return call("F.avg_pool" + rank, {x, kernel, strides, pads, ceil,
                                      counts ? "" : "count_include_pad=False"});
  } else {
    if (!isPlain)
      return window.callHelper("max_pool", {x});
    return call("F.max_pool" + rank,
                {window.padExcess(x, 1, "value=-math.inf"), kernel, strides,
                 pads, formatOption("dilation", window.dilations, 1), ceil});
  }
}

static Text formatAvgPoolGrad(AvgPoolGradOp op, Form form, Writer &writer) {
  Text grad = writer.get(op.getGrad(), form);
  Text shape = grad + ".shape[:2] + " + formatIntegers(op.getInputSize());
  return call("gradient", {"lambda given: " + formatPool(op, "given"),
                           call(grad + ".new_zeros", shape), grad});
}

bool to_torch::writeWindowedOp(Operation *op, Writer &writer) {
  auto sensitive = dyn_cast<LayoutSensitiveOpInterface>(op);
  if (!sensitive)
    return false;
  Form form = getForm(sensitive.getDataFormat(), op->getOperand(0));
  auto get = [&](unsigned number) {
    return writer.get(op->getOperand(number), form);
  };
  Text expression =
      TypeSwitch<Operation *, Text>(op)
          .Case<ConvOp, FusedConvOp>(
              [&](auto conv) { return formatConv(conv, form, writer); })
          .Case([&](ConvTransposeOp conv) {
            return formatConvTranspose(conv, form, writer);
          })
          .Case([&](ConvInputGradOp grad) {
            return formatInputGrad(grad, form, writer);
          })
          .Case([&](ConvFilterGradOp grad) {
            return formatFilterGrad(grad, form, writer);
          })
          .Case<AvgPoolOp, MaxPoolOp>(
              [&](auto pool) { return formatPool(pool, get(0)); })
          .Case([&](MaxPoolIndicesOp pool) {
            return TorchWindow(Window::getForPool(pool))
                .callHelper("max_pool_indices",
                            {get(0), formatBool(pool.getColumnMajor())});
          })
          .Case([&](MaxPoolGradOp grad) {
            return call(
                "gradient",
                {"lambda given: " + formatPool(grad, "given"), get(0), get(1)});
          })
          .Case([&](AvgPoolGradOp grad) {
            return formatAvgPoolGrad(grad, form, writer);
          })
          .Default([](Operation *) { return ""; });
  if (!expression.empty())
    writer.assign(op, expression,
                  isa<ConvFilterGradOp>(op) ? Form::Plain : form);
  return !expression.empty();
}
