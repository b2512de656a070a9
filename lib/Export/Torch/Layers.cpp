//===- Layers.cpp - Products, norms and quantisation in PyTorch -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Export/Torch/Writer.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::to_torch;

Text to_torch::formatChannelSums(const Text &x, int64_t rank) {
  auto dims = llvm::to_vector(llvm::seq(rank));
  llvm::erase(dims, 1);
  return call(x + ".sum", formatIntegers(dims));
}

template <typename Op>
static Text formatMatmul(Op op, Value bias, Writer &writer) {
  Text lhs = writer.get(op.getLhs()) + (op.getTransposeLhs() ? ".mT" : "");
  auto getRhs = [&](bool transposed) {
    return writer.getPrepared(op.getRhs(), transposed ? ".mT" : "");
  };
  if (bias && op.getRhs().getType().getRank() == 2)
    return call("F.linear",
                {lhs, getRhs(!op.getTransposeRhs()), writer.get(bias)});
  Text product = call("torch.matmul", {lhs, getRhs(op.getTransposeRhs())});
  return bias ? call(product + ".add_", writer.get(bias)) : product;
}

static Text formatAttention(AttentionOp op, Writer &writer) {
  Texts arguments = writer.getAll(op->getOperands().take_front(3));
  if (Value mask = op.getMask())
    arguments.push_back(writer.getPrepared(
        mask, getTensorType(mask).getRank() < 2 ? ".reshape(1, -1)" : ""));
  arguments.push_back("scale=" + formatFloat(op.getScale()));
  return call("F.scaled_dot_product_attention", arguments);
}

template <typename Op>
static Text formatTrailingNorm(Op op, StringRef function,
                               ArrayRef<Value> vectors, Writer &writer) {
  Text x = writer.get(op.getInput());
  ArrayRef<int64_t> dims = op.getType().getShape().drop_front(op.getAxis());
  bool isStatic = ShapedType::isStaticShape(dims);
  Text shape = isStatic ? formatIntegers(dims)
                        : x + ".shape[" + std::to_string(op.getAxis()) + ":]";
  Texts arguments = {x, shape};
  for (Value vector : vectors) {
    bool fits =
        !vector || (isStatic && getTensorType(vector).getShape() == dims);
    arguments.push_back(writer.get(vector) +
                        (fits ? "" : call(".expand", shape)));
  }
  arguments.push_back(formatFloat(op.getEpsilon()));
  return call(function, arguments);
}

template <typename Op>
static Text formatLrn(Op op, const Text &x) {
  int64_t rank = op.getType().getRank();
  auto dims =
      llvm::to_vector(op.getWithinChannel() ? llvm::seq<int64_t>(2, rank)
                                            : llvm::seq<int64_t>(1, 2));
  return call("lrn", {x, formatIntegers(dims), std::to_string(op.getSize()),
                      formatFloat(op.getAlpha()), formatFloat(op.getBeta()),
                      formatFloat(op.getBias())});
}

/// Returns nothing unless `op` is a norm of images, or its gradient.
static Text formatImageNorm(Operation *op, Form form, Writer &writer) {
  int64_t rank = getTensorType(op->getOperand(0)).getRank();
  auto image = [&](unsigned number) {
    return writer.get(op->getOperand(number), form);
  };
  auto vector = [&](unsigned number) {
    return writer.get(op->getOperand(number));
  };
  return TypeSwitch<Operation *, Text>(op)
      .Case([&](BiasAddOp add) {
        Text x = image(0);
        return x + " + " +
               (rank > 2 ? writer.get(add.getBias(), Form::Rotated, rank)
                         : vector(1));
      })
      .Case([&](BiasGradOp) { return formatChannelSums(image(0), rank); })
      .Case([&](BatchNormOp norm) {
        Text epsilon = formatFloat(norm.getEpsilon());
        if (norm.isTraining())
          return call("train_batch_norm",
                      {image(0), vector(1), vector(2), vector(3), vector(4),
                       epsilon, formatFloat(norm.getMomentum())});
        // The function in F refuses an epsilon of 0.
        return call("torch.batch_norm",
                    {image(0), vector(1), vector(2), vector(3), vector(4),
                     "False", "0", epsilon, "True"});
      })
      .Case([&](BatchNormGradOp grad) {
        return call("batch_norm_grad",
                    {image(0), image(1), vector(2), vector(3), vector(4),
                     formatFloat(grad.getEpsilon())});
      })
      .Case([&](LrnOp lrn) { return formatLrn(lrn, image(0)); })
      .Case([&](LrnGradOp grad) {
        return call("gradient", {"lambda given: " + formatLrn(grad, "given"),
                                 image(0), image(2)});
      })
      .Default([](Operation *) { return ""; });
}

template <typename Op>
static Text formatScaling(Op op, StringRef function, ArrayRef<Text> target,
                          Writer &writer) {
  Texts arguments = {writer.get(op.getInput()), writer.get(op.getScale()),
                     writer.get(op.getZeroPoint())};
  llvm::append_range(arguments, target);
  for (std::optional<uint64_t> number : {op.getAxis(), op.getBlock()})
    arguments.push_back(number ? std::to_string(*number) : "None");
  return call(function, arguments);
}

/// Returns nothing unless PyTorch has such a layer.
static Text formatRecurrent(RecurrentOp op, Writer &writer) {
  StringRef cell = op.getCell() == Cell::Lstm        ? "lstm"
                   : op.getCell() == Cell::LinearGru ? "gru"
                   : op.getCell() == Cell::Rnn       ? "rnn_tanh"
                                                     : "";
  if (cell.empty() || !op.getInputWeights() || op.getPeepholes() ||
      op.getMask() || op.getActivations() || op.getClip())
    return "";
  Texts initial = {writer.get(op.getInitialHidden())};
  if (op.getCell() == Cell::Lstm)
    initial.push_back(writer.get(op.getInitialCell()));
  return call("recurrent",
              {quoteWord(cell), writer.get(op.getInput()),
               writer.get(op.getWeights()), writer.get(op.getInputWeights()),
               writer.get(op.getBias()), writer.get(op.getResetBias()),
               formatTuple(initial), formatBool(op.getReverse())});
}

static Text formatLayer(Operation *op, Writer &writer) {
  auto input = [&] { return writer.get(op->getOperand(0)); };
  return TypeSwitch<Operation *, Text>(op)
      .Case([&](MatmulOp matmul) { return formatMatmul(matmul, {}, writer); })
      .Case([&](FusedMatmulOp matmul) {
        return applyPostOps(formatMatmul(matmul, matmul.getBias(), writer),
                            matmul.getPostOps().getValue(),
                            matmul.getPostOperands(), Form::Plain, writer);
      })
      .Case([&](AttentionOp layer) { return formatAttention(layer, writer); })
      .Case([&](LayerNormOp norm) {
        return formatTrailingNorm(norm, "F.layer_norm",
                                  {norm.getScale(), norm.getBias()}, writer);
      })
      .Case([&](RmsNormOp norm) {
        return formatTrailingNorm(norm, "F.rms_norm", {norm.getScale()},
                                  writer);
      })
      .Case([&](RecurrentOp layer) { return formatRecurrent(layer, writer); })
      .Case([&](DropoutOp dropout) -> Text {
        return dropout.isActive()
                   ? ""
                   : input() + ", " +
                         call("torch.ones_like", {input(), "dtype=torch.bool"});
      })
      .Case([&](QuantizeOp quantize) {
        Type to = quantize.getTo();
        uint64_t bits = quantize.getBits().value_or(to.getIntOrFloatBitWidth());
        return formatScaling(quantize, "quantize",
                             {formatDtype(to), std::to_string(bits)}, writer);
      })
      .Case([&](DequantizeOp dequantize) {
        return formatScaling(dequantize, "dequantize", {}, writer);
      })
      .Case(
          [&](DynamicQuantizeOp) { return call("dynamic_quantize", input()); })
      .Case([&](UnpackOp unpack) {
        return call("unpack", {input(), std::to_string(unpack.getBits()),
                               std::to_string(unpack.getSize())});
      })
      .Case([&](DftOp dft) {
        return call("dft", {input(), formatBool(dft.getInverse())});
      })
      .Case([&](DetOp det) {
        return call("widen", input()) + ".det()" +
               call(".to", formatDtype(det.getType().getElementType()));
      })
      .Default([](Operation *) { return ""; });
}

bool to_torch::writeLayer(Operation *op, Writer &writer) {
  auto sensitive = dyn_cast<LayoutSensitiveOpInterface>(op);
  Form form = sensitive ? getForm(sensitive.getDataFormat(), op->getOperand(0))
                        : Form::Plain;
  Text expression =
      sensitive ? formatImageNorm(op, form, writer) : formatLayer(op, writer);
  if (!expression.empty())
    writer.assign(op, expression, isa<BiasGradOp>(op) ? Form::Plain : form);
  return !expression.empty();
}
