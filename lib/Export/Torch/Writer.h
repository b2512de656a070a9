//===- Writer.h - The statements of a module's forward --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// PyTorch's images always have their channels second, and a memory format says
// how they are stored. So a variable for an NHWC value is that value rotated to
// NCHW, which makes it a tensor in the format `torch.channels_last`.
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXPORT_TORCH_WRITER_H
#define NNOPT_LIB_EXPORT_TORCH_WRITER_H

#include "Dialect/NN/Inference.h"
#include "Export/Torch/Weights.h"

#include "llvm/ADT/StringSet.h"

namespace mlir::nn::to_torch {

/// How a variable's dimensions relate to those of its value in the IR.
enum class Form {
  Plain,
  /// The value's last dimension is the variable's second.
  Rotated,
};

class Writer {
public:
  /// No variable gets one of the `reserved` names.
  explicit Writer(llvm::StringSet<> reserved) : taken(std::move(reserved)) {}

  /// Writes the ops of `block` but its terminator. Fails after a diagnostic.
  LogicalResult writeBlock(Block &block);
  void writeLine(const Twine &line);
  /// Writes `head`, and then what `writeBody` does, indented.
  LogicalResult writeSuite(const Twine &head,
                           function_ref<LogicalResult()> writeBody);

  /// Gives `value` a variable whose name resembles `wanted`, and returns that.
  Text addParameter(Value value, StringRef wanted);
  /// Gives each value a variable that nothing is assigned to yet.
  Texts declare(ValueRange values);
  /// Assigns `expression` to variables for the results of `op`. Those with the
  /// first one's rank have `form`.
  void assign(Operation *op, const Text &expression, Form form = Form::Plain);

  /// Returns an expression, to which a method can be applied. If `rank` is
  /// higher than the value's, the expression broadcasts to a tensor of that
  /// rank and form. A null value is `None`.
  Text get(Value value, Form form = Form::Plain, int64_t rank = 0);
  /// As `get`, but then applies `method`: just once, if `value` is a constant.
  Text getPrepared(Value value, const Text &method);
  Text getSize(OpFoldResult size);
  Texts getAll(ValueRange values);
  /// Returns the form in which an op that takes either reads `values` best.
  Form chooseForm(ValueRange values, int64_t rank) const;
  /// Returns the keyword argument that puts a tensor on the module's device.
  Text getDevice();

  Weights weights;
  Text body;
  bool usesDevice = false;

private:
  struct Variable {
    Text name;
    Form form = Form::Plain;
  };

  Text takeName(StringRef stem);
  void releaseOperands(Operation *op);

  DenseMap<Value, Variable> variables;
  /// For each op, the values that nothing reads after it.
  DenseMap<Operation *, SmallVector<Value, 2>> lastUses;
  llvm::StringSet<> taken;
  unsigned depth = 2;
};

inline Form getForm(DataFormat format, Value image) {
  return format == DataFormat::NHWC && getTensorType(image).getRank() > 2
             ? Form::Rotated
             : Form::Plain;
}

/// Returns the dimension of a variable that is `axis` of its value.
inline int64_t mapAxis(int64_t axis, int64_t rank, Form form) {
  return form == Form::Plain || axis == 0 ? axis : axis % (rank - 1) + 1;
}

/// Returns the keyword argument for channels last, if this rank has one.
inline Text formatChannelsLast(int64_t rank) {
  return rank == 4   ? "memory_format=torch.channels_last"
         : rank == 5 ? "memory_format=torch.channels_last_3d"
                     : "";
}

/// Each of these writes `op` if it is of its kind, and returns whether it was.
bool writeElementwiseOp(Operation *op, Writer &writer);
bool writeLayer(Operation *op, Writer &writer);
bool writeMovement(Operation *op, Writer &writer);
bool writeReduction(Operation *op, Writer &writer);
bool writeScalarOp(Operation *op, Writer &writer);
bool writeWindowedOp(Operation *op, Writer &writer);
/// Returns none if `op` is no branch or loop.
std::optional<LogicalResult> writeControlFlow(Operation *op, Writer &writer);

/// Sums `x` over all its dimensions but the second.
Text formatChannelSums(const Text &x, int64_t rank);
/// Applies the post-ops of a fused op to `result`, a new tensor.
Text applyPostOps(Text result, ArrayRef<Attribute> postOps, ValueRange operands,
                  Form form, Writer &writer);

} // namespace mlir::nn::to_torch

#endif // NNOPT_LIB_EXPORT_TORCH_WRITER_H
