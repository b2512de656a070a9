//===- OptimalityTest.cpp - The solver against brute force ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A random graph is written out as IR for the pass, and solved here by trying
// every assignment. The pass's answer is priced from its IR alone.
//
//===----------------------------------------------------------------------===//

#include "TestDialect.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <gtest/gtest.h>

#include <random>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::test;

static constexpr unsigned kNumGraphs = 1000;

namespace {
enum Format { Planar, ChannelsLast, Blocked };

/// Only the channels are a multiple of 8, so a type shows its format.
struct Image {
  int64_t getBytes() const { return 2 * channels * height * 7 * 4; }
  std::string getType(Format format) const {
    return llvm::formatv(format == ChannelsLast ? "tensor<2x{1}x7x{0}xf32>"
                                                : "tensor<2x{0}x{1}x7xf32>",
                         channels, height);
  }

  int64_t channels, height;
};

/// An op, or an argument or result of the function.
struct Node {
  enum Kind { Argument, Result, Kernel, Relu, Add };

  Kind kind;
  /// The format in the IR that the pass is given.
  Format format;
  /// The cost of each format that the node can take.
  std::array<std::optional<int64_t>, 3> costs = {};
  std::vector<size_t> inputs = {}, outputs = {};
};

struct Graph {
  std::vector<Image> images;
  std::vector<Node> nodes;
};
} // namespace

static Graph generate(unsigned seed, size_t maxOps) {
  // The standard fixes this engine's output, though not its distributions'.
  std::mt19937 engine(seed);
  auto below = [&](size_t limit) -> size_t { return engine() % limit; };
  Graph graph;
  std::vector<bool> isUsed;
  auto addNode = [&](Node::Kind kind) -> Node & {
    Node node{kind, static_cast<Format>(below(2))};
    node.costs[node.format] = 0;
    return graph.nodes.emplace_back(node);
  };
  auto addOutput = [&](Node &node, std::optional<Image> like = std::nullopt) {
    node.outputs.push_back(graph.images.size());
    graph.images.push_back(
        like.value_or(Image{static_cast<int64_t>(8 + 8 * below(3)),
                            static_cast<int64_t>(3 + below(4))}));
    isUsed.push_back(false);
  };
  auto addInput = [&](Node &node, size_t image) {
    node.inputs.push_back(image);
    isUsed[image] = true;
  };

  for (size_t count = 1 + below(2); count > 0; --count)
    addOutput(addNode(Node::Argument));
  for (size_t ops = 3 + below(maxOps - 2); ops > 0; --ops) {
    Node &node = addNode(std::array{Node::Kernel, Node::Kernel, Node::Relu,
                                    Node::Add}[below(4)]);
    node.costs = {0, 0, 0};
    addInput(node, below(graph.images.size()));
    Image first = graph.images[node.inputs.front()];
    if (node.kind == Node::Kernel) {
      // Images take 1 to 8 KiB, so either kind of cost may decide.
      size_t scale = size_t{4096} << below(4);
      for (std::optional<int64_t> &cost : node.costs)
        cost = below(scale);
      if (below(4) == 0)
        node.costs[Blocked].reset();
      for (size_t count = below(3); count > 0; --count)
        addInput(node, below(graph.images.size()));
      for (size_t count = 1 + below(2); count > 0; --count)
        addOutput(node);
      continue;
    }
    while (node.kind == Node::Add && node.inputs.size() < 2)
      if (size_t other = below(graph.images.size());
          graph.images[other].getType(Planar) == first.getType(Planar))
        addInput(node, other);
    addOutput(node, first);
  }
  for (size_t image = 0; image < graph.images.size(); ++image)
    if (!isUsed[image] || below(6) == 0)
      addInput(addNode(Node::Result), image);
  return graph;
}

/// Writes `graph` as a function. Each use in another format than its producer's
/// gets a transpose of its own.
static std::string write(const Graph &graph) {
  std::vector<Format> produced(graph.images.size());
  std::vector<std::string> arguments, results, resultTypes;
  std::string body;
  for (const Node &node : graph.nodes) {
    std::vector<std::string> inputs, inputTypes, outputs, outputTypes;
    for (size_t image : node.inputs) {
      std::string name = "%v" + std::to_string(image);
      inputTypes.push_back(graph.images[image].getType(node.format));
      inputs.push_back(produced[image] == node.format
                           ? name
                           : "%t" + std::to_string(body.size()));
      if (inputs.back() != name)
        body += llvm::formatv(
            "{0} = nn.transpose {1} by {2} : ({3}) -> {4}\n", inputs.back(),
            name, node.format == Planar ? "[0, 3, 1, 2]" : "[0, 2, 3, 1]",
            graph.images[image].getType(produced[image]), inputTypes.back());
    }
    for (size_t image : node.outputs) {
      produced[image] = node.format;
      outputs.push_back("%v" + std::to_string(image));
      outputTypes.push_back(graph.images[image].getType(node.format));
    }

    if (node.kind == Node::Argument) {
      arguments.push_back(outputs.front() + ": " + outputTypes.front());
      continue;
    }
    if (node.kind == Node::Result) {
      results.push_back(inputs.front());
      resultTypes.push_back(inputTypes.front());
      continue;
    }
    std::string name = node.kind == Node::Relu ? "nn.relu" : "nn.add";
    std::string attributes;
    if (node.kind == Node::Kernel) {
      name = "test.kernel";
      attributes =
          node.format == Planar ? R"(format = "NCHW")" : R"(format = "NHWC")";
      for (auto [key, cost] :
           llvm::zip(std::array{"NCHW", "NHWC", "blocked"}, node.costs))
        if (cost)
          attributes += llvm::formatv(", {0} = {1}", key, *cost);
    }
    body += llvm::join(outputs, ", ") + " = \"" + name + "\"(" +
            llvm::join(inputs, ", ") + ") {" + attributes + "} : (" +
            llvm::join(inputTypes, ", ") + ") -> (" +
            llvm::join(outputTypes, ", ") + ")\n";
  }
  std::string types = llvm::join(resultTypes, ", ");
  return "func.func @f(" + llvm::join(arguments, ", ") + ") -> (" + types +
         ") {\n" + body + "return " + llvm::join(results, ", ") + " : " +
         types + "\n}";
}

/// Tries each of the first `numFormats` formats for the nodes from `next` on.
/// `needed` has a bit for each format in which an image is needed so far.
static int64_t findOptimum(const Graph &graph, int numFormats, size_t next,
                           const SmallVector<uint8_t, 32> &needed) {
  if (next == graph.nodes.size()) {
    int64_t bytes = 0;
    for (auto [image, formats] : llvm::zip(graph.images, needed))
      bytes += image.getBytes() * (llvm::popcount(formats) - 1);
    return bytes;
  }
  const Node &node = graph.nodes[next];
  int64_t least = std::numeric_limits<int64_t>::max();
  for (int format = 0; format < numFormats; ++format) {
    std::optional<int64_t> cost = node.costs[format];
    if (!cost)
      continue;
    SmallVector<uint8_t, 32> more = needed;
    for (size_t image : llvm::concat<const size_t>(node.inputs, node.outputs))
      more[image] |= 1 << format;
    least =
        std::min(least, *cost + findOptimum(graph, numFormats, next + 1, more));
  }
  return least;
}

static int64_t findOptimum(const Graph &graph, int numFormats) {
  return findOptimum(graph, numFormats, 0,
                     SmallVector<uint8_t, 32>(graph.images.size(), 0));
}

static int64_t getBytes(Value value) {
  return 4 * cast<RankedTensorType>(value.getType()).getNumElements();
}

/// Returns the format in which `op` has `value`. `op` is null for an argument.
static Format getHeldFormat(Operation *op, Value value) {
  bool isPlanar = cast<ShapedType>(value.getType()).getDimSize(1) % 8 == 0;
  if (!op || !op->hasAttr("dnnl.block"))
    return isPlanar ? Planar : ChannelsLast;
  EXPECT_TRUE(isPlanar);
  EXPECT_EQ(getInteger(op, "dnnl.block"), 8);
  return Blocked;
}

/// Also checks that each kernel's images are in the format that it names.
static int64_t priceKernels(ModuleOp module) {
  int64_t cost = 0;
  module.walk([&](KernelOp op) {
    StringRef name = op->getAttrOfType<StringAttr>("format");
    for (ValueRange values :
         {ValueRange(op->getOperands()), ValueRange(op->getResults())})
      for (Value value : values)
        EXPECT_EQ(getHeldFormat(op, value) == ChannelsLast, name == "NHWC");
    cost +=
        getInteger(op, op->hasAttr("dnnl.block") ? "blocked" : name).value();
  });
  return cost;
}

static int64_t priceTransposes(ModuleOp module) {
  int64_t bytes = 0;
  module.walk([&](TransposeOp op) { bytes += getBytes(op); });
  return bytes;
}

/// No op marks a change to or from blocks, so this charges each value once for
/// each further format in which it is used.
static int64_t priceFormats(ModuleOp module) {
  DenseMap<Value, uint8_t> needed;
  module.walk([&](Operation *op) {
    if (isa<TransposeOp>(op))
      return;
    for (Value operand : op->getOperands()) {
      Value source = operand;
      while (auto transpose = source.getDefiningOp<TransposeOp>())
        source = transpose.getInput();
      needed[source] |= 1 << getHeldFormat(op, operand) |
                        1 << getHeldFormat(source.getDefiningOp(), source);
    }
  });
  int64_t bytes = 0;
  for (auto [value, formats] : needed)
    bytes += getBytes(value) * (llvm::popcount(formats) - 1);
  return bytes;
}

TEST(Optimality, TwoFormatsAreSolvedExactly) {
  TestContext context;
  context.attachModels();
  for (unsigned seed = 0; seed < kNumGraphs; ++seed) {
    Graph graph = generate(seed, /*maxOps=*/12);
    std::string source = write(graph);
    SCOPED_TRACE("seed " + std::to_string(seed) + ":\n" + source);
    OwningOpRef<ModuleOp> module = context.parse(source);
    ASSERT_TRUE(module);
    ASSERT_TRUE(succeeded(context.run(*module, createLayoutAssignmentPass(),
                                      "devices=cpu:avx2")));
    ASSERT_EQ(priceKernels(*module) + priceTransposes(*module),
              findOptimum(graph, /*numFormats=*/2));
  }
}

TEST(Optimality, ThreeFormatsNeverCostMoreThanAtTheStart) {
  TestContext context;
  context.attachModels();
  unsigned numExact = 0;
  double worstGap = 0, totalGap = 0;
  for (unsigned seed = 0; seed < kNumGraphs; ++seed) {
    Graph graph = generate(seed, /*maxOps=*/8);
    std::string source = write(graph);
    SCOPED_TRACE("seed " + std::to_string(seed) + ":\n" + source);
    OwningOpRef<ModuleOp> module = context.parse(source);
    ASSERT_TRUE(module);
    int64_t start = priceKernels(*module) + priceFormats(*module);
    ASSERT_TRUE(succeeded(context.run(*module, createLayoutAssignmentPass(),
                                      "devices=cpu:avx2 target=dnnl")));
    int64_t cost = priceKernels(*module) + priceFormats(*module);
    int64_t optimum = findOptimum(graph, /*numFormats=*/3);
    ASSERT_GE(cost, optimum);
    ASSERT_LE(cost, start);

    double gap = static_cast<double>(cost - optimum) /
                 static_cast<double>(std::max<int64_t>(optimum, 1));
    numExact += cost == optimum ? 1 : 0;
    worstGap = std::max(worstGap, gap);
    totalGap += gap;
  }
  llvm::outs() << llvm::formatv("Three formats: {0} of {1} graphs solved "
                                "exactly; mean gap {2:P}, worst {3:P}\n",
                                numExact, kNumGraphs, totalGap / kNumGraphs,
                                worstGap);
  llvm::outs().flush();
}
