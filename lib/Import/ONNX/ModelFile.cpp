//===- ModelFile.cpp - Parses an ONNX file --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/ModelFile.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/MemoryBuffer.h"

#include <onnx/defs/schema.h>
#include <onnx/onnx_pb.h>

#include <limits>

using namespace mlir;
using namespace mlir::nnopt;

/// The file's buffer is released on return, before any weight is converted.
static LogicalResult parseFile(StringRef path, Location loc,
                               onnx::ModelProto &model) {
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false);
  if (!file)
    return emitError(loc) << "cannot read the file: "
                          << file.getError().message();
  StringRef bytes = (*file)->getBuffer();
  if (bytes.empty())
    return emitError(loc) << "the file is empty";
  if (bytes.starts_with("version https://git-lfs"))
    return emitError(loc) << "the file is a Git LFS pointer; fetch the model "
                             "with 'git lfs pull'";
  if (bytes.size() > size_t(std::numeric_limits<int>::max()))
    return emitError(loc) << "the file passes ONNX's limit of 2 GiB; save the "
                             "weights as external data";
  if (!model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
    return emitError(loc) << "the file is cut off or is not an ONNX model";
  return success();
}

static FailureOr<int> getOpset(const onnx::ModelProto &model, Location loc) {
  std::optional<int64_t> opset;
  for (const onnx::OperatorSetIdProto &entry : model.opset_import()) {
    if (!isDefaultDomain(entry.domain()))
      continue;
    if (opset && *opset != entry.version())
      return emitError(loc) << "the model imports both opset " << *opset
                            << " and opset " << entry.version();
    opset = entry.version();
  }

  const auto &ranges =
      onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map();
  auto [oldest, newest] = ranges.at(onnx::ONNX_DOMAIN);
  if (!opset) {
    bool isNeeded = llvm::any_of(model.graph().node(), [](const auto &node) {
      return isDefaultDomain(node.domain());
    });
    if (isNeeded || model.opset_import().empty())
      return emitError(loc) << "the model names no ONNX opset; the file may be "
                               "cut off";
    return newest;
  }
  if (*opset < oldest || *opset > newest)
    return emitError(loc) << "opset " << *opset << " is not supported; the "
                          << (*opset < oldest ? "oldest" : "newest") << " is "
                          << (*opset < oldest ? oldest : newest);
  return static_cast<int>(*opset);
}

FailureOr<int> nnopt::readModel(StringRef path, Location loc,
                                onnx::ModelProto &model) {
  if (failed(parseFile(path, loc, model)))
    return failure();
  // A file that ends between two fields still parses.
  if (!model.has_graph())
    return emitError(loc) << "the file has no graph: it is cut off or is not "
                             "an ONNX model";
  return getOpset(model, loc);
}
