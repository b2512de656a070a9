//===- SizeWriter.h - Computes sizes with few nodes -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXPORT_ONNX_SIZEWRITER_H
#define NNOPT_LIB_EXPORT_ONNX_SIZEWRITER_H

#include "Dialect/NN/Sizes/SizeAnalysis.h"
#include "Export/ONNX/Graph.h"

namespace mlir::nnopt::exporter {

/// Reads a size from a tensor that has it as a dimension, and only otherwise
/// works it out from its formula. Each size is computed once.
class SizeWriter {
public:
  /// `getTensor` gives the values that symbols refer to.
  SizeWriter(Graph &graph, std::function<Tensor *(Value)> getTensor)
      : graph(graph), getTensor(std::move(getTensor)) {}

  /// Offers `tensor` as the source of its sizes, in place of any earlier tensor
  /// but an input. A runtime cannot fuse away a tensor whose shape is read, so
  /// the one that is at hand does the least harm.
  void offer(Tensor *tensor, ArrayRef<nn::Size> shape);

  /// These give int64 tensors, of rank 0 and 1.
  Tensor *getScalar(const nn::Size &size) { return get(size, /*rank=*/0); }
  Tensor *getList(ArrayRef<nn::Size> sizes);
  /// Gives a bool of rank 0.
  Tensor *isNonZero(const nn::Size &size);

private:
  struct Source {
    Tensor *tensor;
    nn::SizeVector shape;
  };

  Tensor *get(const nn::Size &size, int rank);
  Tensor *computeSum(const nn::Size &size, int rank);
  Tensor *computeAtom(const nn::SizeAtom &atom, int rank);
  Tensor *compare(StringRef type, const nn::Size &difference, int rank);
  /// Reads as many of `sizes` as one tensor has, and drops those.
  Tensor *readRun(ArrayRef<nn::Size> &sizes);
  Tensor *readDims(Tensor *tensor, ArrayRef<int64_t> dims, int64_t rank);

  Graph &graph;
  std::function<Tensor *(Value)> getTensor;
  std::map<nn::Size, Source, nn::Size::Order> sources;
  /// By rank.
  std::map<nn::Size, Tensor *, nn::Size::Order> known[2];
  SmallVector<std::pair<nn::SizeVector, Tensor *>, 0> lists;
};

} // namespace mlir::nnopt::exporter

#endif // NNOPT_LIB_EXPORT_ONNX_SIZEWRITER_H
