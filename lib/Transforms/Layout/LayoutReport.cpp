//===- LayoutReport.cpp - Shows the chosen layouts ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Layout/LayoutReport.h"

#include "Dialect/NN/Inference.h"
#include "Dialect/NN/Sizes/FunctionSizes.h"
#include "Support/Orders.h"
#include "Support/OutputFile.h"
#include "Target/Explainer.h"
#include "Target/Kernel.h"

#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace mlir::nn;

/// Returns whether `op` takes whatever layout its neighbours have.
static bool follows(Operation *op) {
  if (op->hasTrait<LayoutAgnostic>())
    return true;
  auto folding = dyn_cast<FoldOperandsTransposeOpInterface>(op);
  return folding && !isa<LayoutSensitiveOpInterface>(op) &&
         !folding.getPermutedOperands().empty();
}

/// Returns the format of an op that has one, or an empty string.
static std::string getFormatName(Operation *op) {
  if (int64_t block = getBlock(op))
    return ::nnopt::getBlockedFormatName(block);
  auto sensitive = dyn_cast<LayoutSensitiveOpInterface>(op);
  return sensitive ? stringifyEnum(sensitive.getDataFormat()).str() : "";
}

static std::string describe(Operation *op) {
  if (op->hasTrait<OpTrait::IsTerminator>())
    return "the result";
  std::string format = getFormatName(op);
  return getNodeName(op) + (format.empty() ? "" : " (" + format + ")");
}

/// Searches are cut short, so that a long chain cannot make them quadratic.
static constexpr int kMaxSteps = 64;

static std::string describeOrigin(Value value) {
  for (int step = 0; Operation *op = value.getDefiningOp(); ++step) {
    auto image = llvm::find_if(op->getOperands(), [&](Value operand) {
      auto type = dyn_cast<RankedTensorType>(operand.getType());
      return type && type.getRank() == getTensorType(value).getRank() &&
             !matchPattern(operand, m_Constant());
    });
    if (step == kMaxSteps || !follows(op) || image == op->operand_end())
      return describe(op);
    value = *image;
  }
  return "argument " +
         std::to_string(cast<BlockArgument>(value).getArgNumber());
}

static std::string describeDestinations(Operation *transpose) {
  SetVector<Operation *> reached(llvm::from_range, transpose->getUsers());
  SmallVector<std::string> names;
  for (size_t head = 0; head < reached.size(); ++head) {
    Operation *op = reached[head];
    if (follows(op) && head < kMaxSteps)
      reached.insert_range(op->getUsers());
    else
      names.push_back(describe(op));
  }
  return llvm::join(names, ", ");
}

void nn::explainTransposes(Operation *root) {
  FunctionSizes sizes;
  root->walk([&](TransposeOp op) {
    RankedTensorType type = op.getInput().getType();
    int64_t bytes = estimateBytes(
        getTypicalType(op.getInput(), &sizes.get(op.getOperation())));
    emitRankedRemark(op.getLoc(), {bytes, /*isTranspose=*/true})
        << "a transpose of " << type << " ("
        << (type.hasStaticShape() ? "" : "about ") << bytes
        << " bytes) stays between " << describeOrigin(op.getInput()) << " and "
        << describeDestinations(op);
  });
}

/// Makes `text` safe within a label's quotes. llvm::DOT::EscapeString lets
/// Graphviz's own escapes through.
static std::string escape(StringRef text) {
  std::string escaped;
  for (char character :
       llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text)) {
    if (character == '"' || character == '\\')
      escaped += '\\';
    escaped += static_cast<unsigned char>(character) < ' ' ? ' ' : character;
    if (character == '&')
      escaped += "amp;";
  }
  return escaped;
}

/// Gives each op that follows its neighbours the format of one of them.
static DenseMap<Operation *, std::string>
findFormats(ArrayRef<Operation *> ops) {
  DenseMap<Operation *, std::string> formats;
  auto inherit = [&](Operation *op, Operation *neighbour) {
    if (formats[op].empty() && follows(op))
      formats[op] = formats.lookup(neighbour);
  };
  for (Operation *op : ops) {
    formats[op] = getFormatName(op);
    for (Value operand : op->getOperands())
      inherit(op, operand.getDefiningOp());
  }
  for (Operation *op : llvm::reverse(ops))
    for (Operation *user : op->getUsers())
      inherit(op, user);
  return formats;
}

static void draw(Operation *root, raw_ostream &os) {
  SmallVector<Operation *> ops;
  root->walk([&](Operation *op) {
    if (op->getNumOperands() != 0)
      ops.push_back(op);
  });
  DenseMap<Operation *, std::string> formats = findFormats(ops);
  DenseMap<const void *, size_t> nodes;
  auto addNode = [&](const void *key, const Twine &label, StringRef style) {
    os << "  n" << nodes.size() << " [label=\"" << label << "\", " << style
       << "];\n";
    nodes.try_emplace(key, nodes.size());
  };

  os << "digraph layouts {\n  node [shape=box, style=filled];\n";
  for (Operation *op : ops) {
    StringRef format = formats[op];
    addNode(op,
            escape(getNodeName(op)) + "\\n" +
                escape(op->getName().getStringRef()) + " " + format,
            isa<TransposeOp>(op) ? "shape=diamond, fillcolor=tomato"
            : format == "NCHW"   ? "fillcolor=lightblue"
            : format == "NHWC"   ? "fillcolor=palegreen"
            : format.empty()     ? "fillcolor=white"
                                 : "fillcolor=gold");
  }
  for (Operation *op : ops) {
    for (Value operand : op->getOperands()) {
      const void *key = operand.getDefiningOp();
      if (auto argument = dyn_cast<BlockArgument>(operand)) {
        key = argument.getAsOpaquePointer();
        if (!nodes.contains(key))
          addNode(key, "argument " + Twine(argument.getArgNumber()),
                  "shape=ellipse, fillcolor=white");
      }
      if (!nodes.contains(key))
        continue;
      std::string type;
      llvm::raw_string_ostream(type) << operand.getType();
      os << "  n" << nodes[key] << " -> n" << nodes[op] << " [label=\""
         << escape(type) << "\"];\n";
    }
  }
  os << "}\n";
}

LogicalResult nn::writeGraphviz(Operation *root, StringRef path) {
  llvm::Error error = mlir::nnopt::writeFile(path, [&](raw_ostream &os) {
    draw(root, os);
    return llvm::Error::success();
  });
  if (error)
    return emitError(root->getLoc()) << toString(std::move(error));
  return success();
}
