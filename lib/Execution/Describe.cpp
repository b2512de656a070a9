//===- Describe.cpp - From IR to a manifest -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Execution/Describe.h"

#include "CodeGen/ABI/LayerSizes.h"
#include "Dialect/NN/ConstantData.h"
#include "Dialect/NN/Inference.h"
#include "Support/ElementTypes.h"
#include "nnopt/Transforms/ArgumentRoles.h"

using namespace mlir;
using namespace mlir::nnopt;
using ::nnopt::runtime::kOpenSize;
using ::nnopt::runtime::Manifest;

static_assert(nn::kMaxRank == NNOPT_RT_MAX_RANK);

static std::vector<int64_t> getOpenSizes(ShapedType type) {
  std::vector<int64_t> shape = type.getShape().vec();
  llvm::replace(shape, ShapedType::kDynamic, kOpenSize);
  return shape;
}

void mlir::nnopt::narrowTensor(Manifest::Tensor &tensor,
                               ArrayRef<int64_t> shape) {
  tensor.shape = shape;
  tensor.bytes = tensor.elementBytes;
  for (auto [size, symbol] : llvm::zip_equal(shape, tensor.symbols)) {
    tensor.bytes *= size == kOpenSize ? 0 : size;
    if (size != kOpenSize)
      symbol.clear();
  }
}

static LogicalResult addTensor(std::vector<Manifest::Tensor> &tensors,
                               StringRef prefix, Type type,
                               const NamedAttrList &attributes, Location loc) {
  auto given =
      dyn_cast_if_present<StringAttr>(attributes.get(nn::kNameAttrName));
  std::string name =
      given ? given.str() : (prefix + Twine(tensors.size())).str();
  auto complain = [&] { return emitError(loc) << "'" << name << "' "; };
  auto tensor = dyn_cast<RankedTensorType>(type);
  const ElementInfo *element =
      tensor ? findElementInfo(tensor.getElementType()) : nullptr;
  if (!element)
    return complain() << "must be a ranked tensor with a supported element "
                      << "type, but is " << type;
  if (failed(nn::detail::verifyLimits(type, complain)))
    return failure();

  std::vector<std::string> symbols(tensor.getRank());
  if (auto names =
          dyn_cast_if_present<ArrayAttr>(attributes.get(nn::kSymbolsAttrName)))
    for (auto [symbol, attribute] : llvm::zip(symbols, names))
      if (auto text = dyn_cast<StringAttr>(attribute))
        symbol = text.str();
  tensors.push_back({name, element->code, {}, 0, element->bytes, symbols});
  narrowTensor(tensors.back(), getOpenSizes(tensor));
  return success();
}

LogicalResult mlir::nnopt::takeSignature(func::FuncOp entry,
                                         Manifest &manifest) {
  // The lowering marks arguments with attributes, and none of those may be
  // there already.
  SmallVector<DictionaryAttr> kept;
  for (auto [number, type] : llvm::enumerate(entry.getArgumentTypes())) {
    NamedAttrList attributes(entry.getArgAttrDict(number)), needed;
    if (failed(addTensor(manifest.inputs, "arg", type, attributes,
                         entry.getLoc())))
      return failure();
    if (auto typical = attributes.getNamed(nn::kTypicalShapeAttrName))
      needed.push_back(*typical);
    kept.push_back(needed.getDictionary(entry.getContext()));
  }
  for (auto [number, type] : llvm::enumerate(entry.getResultTypes()))
    if (failed(addTensor(manifest.outputs, "result", type,
                         entry.getResultAttrDict(number), entry.getLoc())))
      return failure();
  entry.setAllArgAttrs(kept);
  entry.removeResAttrsAttr();
  entry->removeAttr(nn::kExtensionsAttrName);
  entry->removeAttr(nn::kNotedSizesAttrName);
  return success();
}

SmallVector<DictionaryAttr> mlir::nnopt::getEntries(Operation *function,
                                                    StringRef table) {
  auto entries = function->getAttrOfType<ArrayAttr>(table);
  if (!entries)
    return {};
  return llvm::to_vector(entries.getAsRange<DictionaryAttr>());
}

static Manifest::Layer readLayer(DictionaryAttr entry) {
  Manifest::Layer layer;
  for (Attribute node : entry.getAs<ArrayAttr>(nn::kLayerNodesKey))
    layer.nodes.push_back(cast<StringAttr>(node).str());
  layer.op = entry.getAs<StringAttr>(nn::kLayerOpKey).str();
  auto kernel = entry.getAs<IntegerAttr>(nn::kLayerKernelKey);
  layer.kernel = kernel ? kernel.getInt() : -1;
  layer.format = entry.getAs<StringAttr>(nn::kLayerFormatKey).str();
  layer.shapes = entry.getAs<StringAttr>(nn::kLayerShapesKey).str();
  layer.flops = entry.getAs<IntegerAttr>(nn::kLayerFlopsKey).getInt();
  layer.bytes = entry.getAs<IntegerAttr>(nn::kLayerBytesKey).getInt();
  if (auto sizes = entry.getAs<DenseI64ArrayAttr>(nn::kLayerSizesKey)) {
    layer.sizes = sizes.asArrayRef();
    for (ArrayRef<int64_t> part : entry.getAs<ArrayAttr>(nn::kLayerWorkKey)
                                      .getAsRange<DenseI64ArrayAttr>())
      layer.work.push_back({part[0], part[1], part.drop_front(2)});
  }
  return layer;
}

Manifest::Variant mlir::nnopt::describeVariant(Operation *function) {
  Manifest::Variant variant;
  for (DictionaryAttr entry : getEntries(function, nn::kLayersAttrName))
    variant.layers.push_back(readLayer(entry));
  if (auto typical =
          function->getAttrOfType<DenseI64ArrayAttr>(nn::kNotedSizesAttrName))
    variant.typicalSizes = typical.asArrayRef();

  for (DictionaryAttr buffer : getEntries(function, nn::kBuffersAttrName)) {
    auto type =
        cast<ShapedType>(buffer.getAs<TypeAttr>(nn::kBufferTypeKey).getValue());
    if (buffer.contains(nn::kArenaAttrName))
      variant.arenaBytes = type.getNumElements();
    else if (buffer.contains(nn::kOutputAttrName))
      variant.outputShapes.push_back(getOpenSizes(type));
  }

  for (DictionaryAttr entry : getEntries(function, nn::kExtensionsAttrName)) {
    auto get = [&](StringRef key) {
      return static_cast<size_t>(entry.getAs<IntegerAttr>(key).getInt());
    };
    variant.extensions.push_back(
        {get(nn::kExtensionOutputKey),
         {get(nn::kExtensionInputKey), get(nn::kExtensionAxisKey)}});
  }
  return variant;
}
