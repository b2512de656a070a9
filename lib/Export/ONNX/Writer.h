//===- Writer.h - Writes the ops of a block as nodes ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXPORT_ONNX_WRITER_H
#define NNOPT_LIB_EXPORT_ONNX_WRITER_H

#include "Dialect/NN/Inference.h"
#include "Export/ONNX/SizeWriter.h"

#include "mlir/IR/TypeUtilities.h"

namespace mlir::nnopt::exporter {

class Writer;

/// Maps the names of ops to the functions that write them.
class OpTable {
public:
  static const OpTable &get();

  template <typename Op>
  void add(void (*write)(Writer &, Op)) {
    writers[Op::getOperationName()] = [write](Writer &writer, Operation *op) {
      write(writer, cast<Op>(op));
    };
  }

  llvm::StringMap<std::function<void(Writer &, Operation *)>> writers;
};

void addControlFlowWriters(OpTable &table);
void addElementwiseWriters(OpTable &table);
void addIndexingWriters(OpTable &table);
void addLayerWriters(OpTable &table);
void addNormWriters(OpTable &table);
void addProductWriters(OpTable &table);
void addQuantizationWriters(OpTable &table);
void addRecurrentWriters(OpTable &table);
void addResizeWriters(OpTable &table);
void addScalarWriters(OpTable &table);
void addShapeWriters(OpTable &table);

/// Writes the ops that the values which it is asked for depend on. Assertions
/// are not among those, since ONNX has none.
///
/// An `index` or another scalar becomes a tensor of rank 0. After an error, the
/// values are placeholders, so only the end of the export needs to check.
class Writer {
public:
  Writer(Block &block, Graph &graph, Writer *outer);

  /// Returns null for null. The value may belong to an outer block.
  Tensor *get(Value value);
  /// As above, but keeps the ops in their order.
  SmallVector<Tensor *> getAll(ValueRange values);
  void define(Value value, Tensor *tensor);
  /// Defines the only result of `op` as that of a new node.
  void emit(Operation *op, StringRef type, ArrayRef<Tensor *> inputs,
            ArrayRef<Setting> settings = {}) {
    define(op->getResult(0), graph.add(type, inputs, settings));
  }

  /// Starts a message that says why `op` cannot be exported.
  InFlightDiagnostic refuse(Operation *op);
  bool hasFailed() const { return outer ? outer->hasFailed() : isRefused; }

  nn::SizeVector getShape(Value value) { return analysis.getShape(value); }
  /// Returns operands that broadcast to `shape`, without the broadcasts that
  /// ONNX does anyway. Their last `skipped` dimensions take no part, and
  /// `others` are the shapes of any other operands.
  SmallVector<Tensor *> getBroadcasting(ValueRange operands,
                                        ArrayRef<nn::Size> shape,
                                        size_t skipped = 0,
                                        ArrayRef<nn::SizeVector> others = {});
  SmallVector<Tensor *> getBroadcasting(Operation *op) {
    return getBroadcasting(op->getOperands(), getShape(op->getResult(0)));
  }
  /// As `get`, but a constant of 2 or 4 bits has the type of that width.
  Tensor *getPacked(Value value);

  Graph &graph;
  nn::SizeAnalysis analysis;
  SizeWriter sizes;

private:
  void writeProducers(ValueRange values);
  void write(Operation *op);
  void writeElementwise(nn::ElementwiseOpInterface op);
  void offerSizes(Value value);

  Block &block;
  Writer *outer;
  DenseMap<Value, Tensor *> tensors;
  DenseSet<Operation *> written;
  bool isRefused = false;
};

/// Returns the type of the tensor that stands for `value`, or null if it is
/// not known.
RankedTensorType getExportedType(Value value);

/// Returns the only op that uses `value`, if it is an `Op` of the same block.
template <typename Op>
Op getOnlyUser(Value value) {
  return value.hasOneUse() &&
                 value.user_begin()->getBlock() == value.getParentBlock()
             ? dyn_cast<Op>(*value.user_begin())
             : Op();
}

/// Applies `fn` to operands of the type `element`.
Tensor *applyFunction(Writer &writer, Operation *op, nn::ScalarFnAttr fn,
                      Type element, ArrayRef<Tensor *> operands);
/// Applies the post-ops of a fused op.
Tensor *applyPostOps(Writer &writer, Operation *op, Tensor *value,
                     ArrayAttr postOps, ValueRange operands);
/// Has a vector broadcast along `axis` of a tensor of `rank`.
Tensor *alignAlong(Writer &writer, Value vector, int64_t axis, int64_t rank);
/// Gives `input`, whose shape is `from`, the shape `to`. `rest` is a dimension
/// that may be left to the runtime, because the others are not 0.
Tensor *reshapeTo(Writer &writer, Tensor *input, ArrayRef<nn::Size> from,
                  ArrayRef<nn::Size> to, std::optional<size_t> rest = {});
/// Returns the numbers from 0 to `size - 1`.
Tensor *countUpTo(Writer &writer, const nn::Size &size);

} // namespace mlir::nnopt::exporter

#endif // NNOPT_LIB_EXPORT_ONNX_WRITER_H
