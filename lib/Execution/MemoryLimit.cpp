//===- MemoryLimit.cpp - Refuses models that cannot fit in memory ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Execution/MemoryLimit.h"

#include "Core/Resources.h"
#include "Dialect/NN/ConstantData.h"
#include "nnopt/Transforms/ArgumentRoles.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

static std::string formatBytes(uint64_t bytes) {
  return llvm::formatv("{0:F1} GiB", double(bytes) / double(1 << 30));
}

LogicalResult mlir::nnopt::verifyFitsInMemory(ModuleOp module) {
  uint64_t weights = 0, arena = 0, arguments = 0;
  for (Operation &function : module.getOps()) {
    auto buffers = function.getAttrOfType<ArrayAttr>(nn::kBuffersAttrName);
    if (!buffers)
      continue;
    for (auto buffer : buffers.getAsRange<DictionaryAttr>()) {
      uint64_t &total = buffer.contains(nn::kWeightAttrName)  ? weights
                        : buffer.contains(nn::kArenaAttrName) ? arena
                                                              : arguments;
      auto type = cast<ShapedType>(
          buffer.getAs<TypeAttr>(nn::kBufferTypeKey).getValue());
      // The runtime checks the others, once it knows their sizes.
      if (type.hasStaticShape())
        total += nn::getSizeInBytes(type);
    }
  }
  uint64_t limit = ::nnopt::runtime::getMemoryLimit();
  if (weights + arena + arguments <= limit)
    return success();
  return emitError(UnknownLoc::get(module.getContext()))
         << "out of memory: the model needs " << formatBytes(arguments)
         << " for inputs and outputs, " << formatBytes(weights)
         << " for weights and " << formatBytes(arena)
         << " for intermediate results, which passes this machine's limit of "
         << formatBytes(limit);
}
