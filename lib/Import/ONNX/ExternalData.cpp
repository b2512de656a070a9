//===- ExternalData.cpp - Tensors in files beside a model -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/ExternalData.h"

#include "Dialect/NN/ConstantData.h"
#include "Import/ONNX/ModelFile.h"
#include "Import/ONNX/Remedies.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::nnopt;
using nn::EmitError;
using onnx::TensorProto;

static bool isWithin(StringRef file, StringRef folder) {
  namespace path = llvm::sys::path;
  return std::mismatch(path::begin(folder), path::end(folder),
                       path::begin(file), path::end(file))
             .first == path::end(folder);
}

/// Returns the Hugging Face cache in whose store of shared blobs `file` lies,
/// or an empty string. A blob's path is `CACHE/blobs/PREFIX/HASH`.
static StringRef findHubCache(StringRef file) {
  namespace path = llvm::sys::path;
  StringRef store = path::parent_path(path::parent_path(file));
  return path::filename(store) == "blobs" &&
                 llvm::sys::fs::exists(store + "/.huggingface-shared-blobs")
             ? path::parent_path(store)
             : "";
}

static InFlightDiagnostic
emitUnreadable(StringRef location, std::error_code error, EmitError emitError) {
  return emitError() << "has its data in '" << location
                     << "', which cannot be read: " << error.message();
}

/// Finds the file that `location` names, which must lie within the model's
/// folder even after links are followed. Where the model is a link too, as in a
/// download cache, the folder that it leads to also counts. So do the shared
/// blobs of a Hugging Face cache that holds the model.
static FailureOr<std::string>
resolveLocation(StringRef location, StringRef modelPath, EmitError emitError) {
  namespace fs = llvm::sys::fs;
  namespace path = llvm::sys::path;
  auto refuse = [&] {
    return emitError() << "has its data in '" << location
                       << "', which is outside the model's folder";
  };
  SmallString<128> relative(location);
  path::remove_dots(relative, /*remove_dot_dot=*/true);
  if (path::is_absolute(relative) || *path::begin(relative) == "..")
    return refuse();

  StringRef folder = path::parent_path(modelPath);
  SmallString<128> joined(folder), realFolder, realModel, file;
  path::append(joined, location);
  std::error_code error =
      fs::real_path(folder.empty() ? "." : folder, realFolder);
  if (!error)
    error = fs::real_path(modelPath, realModel);
  if (!error)
    error = fs::real_path(joined, file);
  if (error)
    return emitUnreadable(location, error, emitError);
  StringRef cache = findHubCache(file);
  if (!isWithin(file, realFolder) &&
      !isWithin(file, path::parent_path(realModel)) &&
      (cache.empty() || !isWithin(realModel, cache)))
    return refuse();
  if (!fs::is_regular_file(file))
    return emitError() << "has its data in '" << location
                       << "', which is not a file";
  return std::string(file);
}

LogicalResult nnopt::verifyByteCount(uint64_t count, RankedTensorType type,
                                     EmitError emitError) {
  if (count != nn::getSizeInBytes(type))
    return emitError() << "has " << count << " bytes of data, but " << type
                       << " needs " << nn::getSizeInBytes(type);
  return success();
}

/// Returns the file that `location` names, and opens it only once.
static FailureOr<std::shared_ptr<llvm::MemoryBuffer>>
openLocation(StringRef location, ModelSource source, EmitError emitError) {
  if (std::shared_ptr<llvm::MemoryBuffer> open =
          source.opened->lookup(location))
    return open;
  FailureOr<std::string> path = location.str();
  if (!source.files)
    path = resolveLocation(location, source.path, emitError);
  if (failed(path))
    return failure();
  ModelSource::File file =
      source.files ? source.readFromMemory(*path) : mapFile(*path);
  if (!file)
    return emitUnreadable(location, file.getError(), emitError);
  if (isLfsPointer((*file)->getBuffer()))
    return emitError() << "has its data in '" << location << "', which "
                       << diagnoseStandIn((*file)->getBuffer());
  (*source.opened)[location] = *file;
  return std::move(*file);
}

FailureOr<FilePart> nnopt::readExternalData(const TensorProto &tensor,
                                            RankedTensorType type,
                                            ModelSource source,
                                            EmitError emitError) {
  StringRef location;
  uint64_t offset = 0, length = nn::getSizeInBytes(type);
  for (const onnx::StringStringEntryProto &entry : tensor.external_data()) {
    StringRef key = entry.key(), value = entry.value();
    if (key == "location")
      location = value;
    else if ((key == "offset" && value.getAsInteger(10, offset)) ||
             (key == "length" && value.getAsInteger(10, length)))
      return emitError() << "has external data with the invalid " << key << " '"
                         << value << "'";
  }
  if (location.empty())
    return emitError() << "has external data with no location";
  if (failed(verifyByteCount(length, type, emitError)))
    return failure();
  auto file = openLocation(location, source, emitError);
  if (failed(file))
    return failure();
  StringRef bytes = (*file)->getBuffer();
  if (offset > bytes.size() || length > bytes.size() - offset)
    return emitError() << "needs " << length << " bytes at offset " << offset
                       << " of '" << location << "', which has only "
                       << bytes.size();
  return FilePart{bytes.substr(offset, length), std::move(*file)};
}

/// Returns the initializers and tensor attributes, those of subgraphs included.
static SmallVector<const TensorProto *>
collectTensors(const onnx::ModelProto &model) {
  SmallVector<const TensorProto *> tensors;
  SmallVector<const onnx::AttributeProto *> attributes;
  auto addNodes = [&](const NodeList &nodes) {
    for (const onnx::NodeProto &node : nodes)
      llvm::append_range(attributes,
                         llvm::make_pointer_range(node.attribute()));
  };
  auto addGraph = [&](const onnx::GraphProto &graph) {
    llvm::append_range(tensors, llvm::make_pointer_range(graph.initializer()));
    addNodes(graph.node());
  };
  addGraph(model.graph());
  for (const onnx::FunctionProto &function : model.functions()) {
    addNodes(function.node());
    llvm::append_range(attributes,
                       llvm::make_pointer_range(function.attribute_proto()));
  }
  while (!attributes.empty()) {
    const onnx::AttributeProto *attribute = attributes.pop_back_val();
    tensors.push_back(&attribute->t());
    addGraph(attribute->g());
  }
  return tensors;
}

FailureOr<std::map<std::string, std::string>>
nnopt::findExternalFiles(StringRef modelPath, MLIRContext &context) {
  Location loc = UnknownLoc::get(&context);
  onnx::ModelProto model;
  if (failed(readModel({modelPath}, loc, model)))
    return failure();
  std::map<std::string, std::string> files;
  for (const TensorProto *tensor : collectTensors(model)) {
    for (const onnx::StringStringEntryProto &entry : tensor->external_data()) {
      if (tensor->data_location() != TensorProto::EXTERNAL ||
          entry.key() != "location" || files.count(entry.value()))
        continue;
      FailureOr<std::string> file =
          resolveLocation(entry.value(), modelPath, [&] {
            return emitError(loc) << "tensor '" << tensor->name() << "' ";
          });
      if (failed(file))
        return failure();
      files[entry.value()] = *file;
    }
  }
  return files;
}
