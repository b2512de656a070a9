//===- Kernel.cpp - A way to run an op ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Target/Kernel.h"

#include "Support/KernelChoice.h"
#include "Support/Orders.h"

#include "mlir/IR/Builders.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::nn;

using ::nnopt::kBlockAttrName;
using ::nnopt::kTileAttrName;

std::string Kernel::getName() const {
  if (tile == kDirect)
    return "direct";
  if (tile)
    return llvm::formatv("winograd_{0}x{1}", (*tile)[0], (*tile)[1]);
  return block ? ::nnopt::getBlockedFormatName(block)
               : stringifyDataFormat(format).str();
}

int64_t nn::getBlock(Operation *op) {
  auto block = op->getAttrOfType<IntegerAttr>(kBlockAttrName);
  return block && ::nnopt::isBlockSize(block.getValue().getLimitedValue())
             ? static_cast<int64_t>(block.getValue().getZExtValue())
             : 0;
}

void nn::recordBlock(Operation *op, int64_t block) {
  op->setDiscardableAttr(kBlockAttrName, Builder(op).getI64IntegerAttr(block));
}

std::optional<Tile> nn::getTile(Operation *op) {
  auto tile = op->getAttrOfType<DenseI64ArrayAttr>(kTileAttrName);
  if (!tile || tile.size() != 2)
    return std::nullopt;
  return Tile{tile[0], tile[1]};
}

void nn::recordTile(Operation *op, Tile tile) {
  op->setDiscardableAttr(kTileAttrName, Builder(op).getDenseI64ArrayAttr(tile));
}

void nn::copyKernelChoice(Operation *from, Operation *to) {
  for (StringRef name : {kBlockAttrName, kTileAttrName})
    if (Attribute choice = from->getDiscardableAttr(name))
      to->setDiscardableAttr(name, choice);
}

void nn::forgetKernelChoice(Operation *op) {
  op->removeDiscardableAttr(kBlockAttrName);
  op->removeDiscardableAttr(kTileAttrName);
}
