//===- ModelFile.cpp - Parses an ONNX file --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/ModelFile.h"

#include "Import/ONNX/InlineData.h"
#include "Import/ONNX/Remedies.h"
#include "Import/ONNX/Schemas.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/MemoryBuffer.h"

#include <google/protobuf/io/coded_stream.h>

#include <limits>

using namespace mlir;
using namespace mlir::nnopt;

/// Protobuf's default is passed by 33 nested graphs. This is far above the
/// importer's own limit, which has a better message, and still fits the stack.
static constexpr int kMaxMessageDepth = 3000;

static LogicalResult parseFile(ModelSource source, Location loc,
                               onnx::ModelProto &model) {
  auto file = source.read();
  if (!file)
    return emitError(loc) << "cannot read the file: "
                          << file.getError().message();
  StringRef bytes = (*file)->getBuffer();
  if (bytes.empty())
    return emitError(loc) << "the file is empty";
  if (StringRef diagnosis = diagnoseStandIn(bytes); !diagnosis.empty())
    return emitError(loc) << "the file " << diagnosis;
  if (bytes.size() > size_t(std::numeric_limits<int>::max()))
    return emitError(loc) << "the file passes ONNX's limit of 2 GiB; save the "
                             "weights as external data";
  if (source.opened)
    (*source.opened)[""] = *file;
  std::string structure = omitInlineData(bytes);
  bytes = structure;
  google::protobuf::io::CodedInputStream stream(bytes.bytes_begin(),
                                                static_cast<int>(bytes.size()));
  stream.SetRecursionLimit(kMaxMessageDepth);
  if (!model.ParseFromCodedStream(&stream) || !stream.ConsumedEntireMessage())
    return emitError(loc) << "the file is cut off or is not an ONNX model";
  return success();
}

/// Returns the version of the default domain among `imports`, or `fallback`.
static FailureOr<int> findOpset(
    const google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto> &imports,
    int fallback, Location loc) {
  std::optional<int64_t> opset;
  for (const onnx::OperatorSetIdProto &entry : imports) {
    if (!isDefaultDomain(entry.domain()))
      continue;
    if (opset && *opset != entry.version())
      return emitError(loc) << "the model imports both opset " << *opset
                            << " and opset " << entry.version();
    opset = entry.version();
  }
  if (!opset)
    return fallback;
  auto [oldest, newest] = getKnownOpsets();
  if (*opset < oldest || *opset > newest)
    return emitError(loc) << "opset " << *opset << " is not supported; the "
                          << (*opset < oldest ? "oldest" : "newest") << " is "
                          << (*opset < oldest ? oldest : newest);
  return static_cast<int>(*opset);
}

FailureOr<int> nnopt::getOpset(const onnx::FunctionProto &function,
                               int fallback, Location loc) {
  return findOpset(function.opset_import(), fallback, loc);
}

FailureOr<int> nnopt::readModel(ModelSource source, Location loc,
                                onnx::ModelProto &model) {
  if (failed(parseFile(source, loc, model)))
    return failure();
  // A file that ends between two fields still parses.
  if (!model.has_graph())
    return emitError(loc) << "the file has no graph: it is cut off or is not "
                             "an ONNX model";
  auto isDefault = [](const auto &item) {
    return isDefaultDomain(item.domain());
  };
  if (model.opset_import().empty() ||
      (llvm::none_of(model.opset_import(), isDefault) &&
       llvm::any_of(model.graph().node(), isDefault)))
    return emitError(loc) << "the model names no ONNX opset; the file may be "
                             "cut off";
  return findOpset(model.opset_import(), getKnownOpsets().second, loc);
}

NameLoc nnopt::getNodeLoc(const onnx::NodeProto &node, MLIRContext *context) {
  StringRef name = node.name();
  for (StringRef output : node.output())
    if (name.empty())
      name = output;
  return NameLoc::get(
      StringAttr::get(context, name.empty() ? node.op_type() : name));
}
