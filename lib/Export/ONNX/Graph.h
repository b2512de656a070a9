//===- Graph.h - An ONNX graph while it is built --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXPORT_ONNX_GRAPH_H
#define NNOPT_LIB_EXPORT_ONNX_GRAPH_H

#include "Dialect/NN/ConstantData.h"

#include <deque>
#include <map>

namespace mlir::nnopt::exporter {

class Graph;
struct Node;

/// A value of a graph. It gets its name only when the model is serialised.
struct Tensor {
  /// Null for an input or a constant.
  Node *producer = nullptr;
  /// Null for a constant, which any graph may read.
  Graph *graph = nullptr;
  std::optional<nn::ConstantData> data = {};
  /// Set for a constant, and for the inputs of a graph.
  RankedTensorType type = {};
  /// If not 0, `data` holds several integers of so many bits in each byte.
  int64_t bits = 0;
  StringRef nameHint = {};
  /// The f32 tensor that this one was narrowed from, if it need not round.
  Tensor *unrounded = nullptr;
};

struct Node {
  StringRef type, domain;
  /// An absent one is null.
  SmallVector<Tensor *> inputs, outputs;
  DictionaryAttr attributes;
  Location loc;
  SmallVector<std::pair<StringRef, Graph *>, 0> subgraphs = {};
  /// Whether it comes unchanged from a model.
  bool isKept = false;
};

/// An attribute of a node, before it has a context.
class Setting {
public:
  template <typename T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
  Setting(StringRef name, T value) : name(name), value(int64_t(value)) {}
  Setting(StringRef name, float value) : name(name), value(value) {}
  Setting(StringRef name, StringRef value) : name(name), value(value) {}
  Setting(StringRef name, ArrayRef<int64_t> value)
      : name(name), value(llvm::to_vector(value)) {}
  Setting(StringRef name, Attribute value) : name(name), value(value) {}

  NamedAttribute get(Builder builder) const;

private:
  StringRef name;
  std::variant<int64_t, float, StringRef, SmallVector<int64_t>, Attribute>
      value;
};
using Settings = SmallVector<Setting, 4>;

/// Owns the graphs of a model, and holds each of its constants once.
class Model {
public:
  Model(MLIRContext *context, int opset)
      : builder(context), opset(opset), loc(builder.getUnknownLoc()) {}

  Graph &addGraph(Graph *parent);
  Tensor *getConstant(const nn::ConstantData &data, RankedTensorType type,
                      int64_t bits, StringRef nameHint);

  Builder builder;
  const int opset;
  /// The location of the nodes that are added next.
  Location loc;

private:
  std::vector<std::unique_ptr<Graph>> graphs;
  std::deque<Tensor> constants;
  std::multimap<uint64_t, Tensor *> constantsByHash;
};

class Graph {
public:
  Graph(Model &model, Graph *parent) : model(model), parent(parent) {}

  bool has(int opset) const { return model.opset >= opset; }

  Tensor *addInput(RankedTensorType type);
  void addOutput(Tensor *tensor, RankedTensorType type);

  /// Appends a node, even if an equal one exists.
  Node &append(StringRef type, ArrayRef<Tensor *> inputs,
               DictionaryAttr attributes, size_t numOutputs);
  /// Returns the outputs of an equal node that this graph can see, or else of a
  /// new one.
  ArrayRef<Tensor *> addNode(StringRef type, ArrayRef<Tensor *> inputs,
                             ArrayRef<Setting> settings, size_t numOutputs);
  Tensor *add(StringRef type, ArrayRef<Tensor *> inputs,
              ArrayRef<Setting> settings = {}) {
    return addNode(type, inputs, settings, 1).front();
  }

  /// Large splats are computed instead of stored.
  Tensor *constant(const nn::ConstantData &data, StringRef nameHint = "");
  Tensor *list(ArrayRef<int64_t> values);
  Tensor *integer(int64_t value);
  /// Gives each element of a float or integer type the same value.
  Tensor *fill(Type element, double value, ArrayRef<int64_t> shape = {});

  /// Adds an operator whose `axes` are an input from the opset `since` on.
  Tensor *addWithAxes(StringRef type, Tensor *input, ArrayRef<int64_t> axes,
                      int since, Settings settings = {});
  Tensor *squeeze(Tensor *input, ArrayRef<int64_t> axes) {
    return addWithAxes("Squeeze", input, axes, /*since=*/13);
  }
  Tensor *unsqueeze(Tensor *input, ArrayRef<int64_t> axes) {
    return addWithAxes("Unsqueeze", input, axes, /*since=*/13);
  }
  Tensor *reduce(StringRef type, Tensor *input, ArrayRef<int64_t> axes,
                 bool keepsDims = true);
  Tensor *cast(Tensor *input, Type element);
  /// Casts from f32, where the model has not asked for a rounding.
  Tensor *narrow(Tensor *input, Type element);
  /// Merges with a transpose that gives `input`.
  Tensor *transpose(Tensor *input, ArrayRef<int64_t> permutation);
  /// Returns the lesser or the greater of two integers, in any opset from 9 on.
  Tensor *extremum(bool isMax, Tensor *lhs, Tensor *rhs);

  Model &model;
  Graph *const parent;
  /// In an order in which they can run. Some may be unused.
  std::deque<Node> nodes;
  SmallVector<Tensor *> inputs;
  SmallVector<std::pair<Tensor *, RankedTensorType>> outputs;
  /// If set, a serialised graph that gives those two their types.
  StringRef signature;

private:
  using Key =
      std::tuple<StringRef, std::vector<Tensor *>, const void *, size_t>;

  std::deque<Tensor> tensors;
  std::map<Key, Node *> shared;
};

/// Returns the `TensorProto::DataType` of `element`, or 0 if it has none.
int32_t getONNXType(Type element);

/// Returns the name of the node that `loc` stands for, or an empty string.
StringRef getNameIn(Location loc);

} // namespace mlir::nnopt::exporter

#endif // NNOPT_LIB_EXPORT_ONNX_GRAPH_H
