//===- Serializer.h - Makes protobuf messages of graphs -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXPORT_ONNX_SERIALIZER_H
#define NNOPT_LIB_EXPORT_ONNX_SERIALIZER_H

#include "Export/ONNX/Graph.h"

#include "llvm/ADT/StringSet.h"

#include <onnx/onnx_pb.h>

namespace mlir::nnopt::exporter {

/// Writes the nodes that a graph's outputs need, and gives everything a name.
class Serializer {
public:
  /// `proto` has the main graph's inputs and outputs, with their names.
  LogicalResult serialize(const Graph &graph, onnx::GraphProto &proto);

  /// The large initializers, which have no data yet.
  SmallVector<std::pair<onnx::TensorProto *, const Tensor *>> weights;
  /// The domains of the nodes, other than the default one.
  llvm::StringSet<> domains;

private:
  void markUsed(const Graph &graph);
  std::string getName(const Tensor *tensor, const Graph &reader);
  LogicalResult writeNodes(const Graph &graph, onnx::GraphProto &proto);
  LogicalResult writeSubgraph(const Graph &graph, onnx::GraphProto &proto);

  const Graph *root = nullptr;
  DenseSet<const Node *> used;
  /// For each constant, the only graph that reads it, or else the main one.
  DenseMap<const Tensor *, const Graph *> homes;
  DenseMap<const Graph *, onnx::GraphProto *> protos;
  /// A small constant has a name in each graph that reads it.
  DenseMap<std::pair<const Tensor *, const Graph *>, std::string> names;
  /// For each name, the last suffix that it has been given.
  llvm::StringMap<size_t> nodeNames, valueNames;
};

/// Sets the element type and the static sizes of `info`.
void describeType(RankedTensorType type, onnx::ValueInfoProto &info);

/// Appends the elements of a constant, as `raw_data` holds them.
void appendData(const Tensor &constant, std::string &bytes);
size_t getDataSize(const Tensor &constant);

} // namespace mlir::nnopt::exporter

#endif // NNOPT_LIB_EXPORT_ONNX_SERIALIZER_H
