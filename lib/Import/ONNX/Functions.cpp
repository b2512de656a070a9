//===- Functions.cpp - Operators that are defined by other nodes ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Functions.h"

#include "Import/ONNX/ModelFile.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

#include <onnx/defs/schema.h>

using namespace mlir;
using namespace mlir::nnopt;

static std::string getCanonicalDomain(const std::string &domain) {
  return isDefaultDomain(domain) ? "" : domain;
}

LogicalResult LocalFunctions::read(onnx::ModelProto &model, int opset,
                                   Location loc) {
  for (onnx::FunctionProto &function : *model.mutable_functions()) {
    FailureOr<int> own = getOpset(function, opset, loc);
    if (failed(own))
      return failure();
    // Once the nodes are inlined, the model needs the opsets that they do.
    for (const onnx::OperatorSetIdProto &entry : function.opset_import()) {
      auto isSame = [&](const onnx::OperatorSetIdProto &other) {
        return other.domain() == entry.domain();
      };
      if (!isDefaultDomain(entry.domain()) &&
          llvm::none_of(model.opset_import(), isSame))
        *model.add_opset_import() = entry;
    }
    Key key(getCanonicalDomain(function.domain()), function.name(),
            function.overload());
    if (!functions.try_emplace(key, FunctionBody{std::move(function), *own})
             .second)
      return emitError(loc)
             << "function '" << std::get<1>(key) << "' is defined twice";
  }
  return success();
}

const FunctionBody *LocalFunctions::lookUp(const onnx::NodeProto &node) const {
  auto found = functions.find(
      {getCanonicalDomain(node.domain()), node.op_type(), node.overload()});
  return found == functions.end() ? nullptr : &found->second;
}

bool nnopt::hasStandardBody(const onnx::OpSchema &schema) {
  // The body of SequenceMap could not see the names that its graph reads.
  return schema.Name() != "SequenceMap" &&
         (schema.HasFunction() || schema.HasContextDependentFunction());
}

/// Every body of a schema means the same, so where all are newer than the
/// model, the oldest will do.
static int selectVersion(ArrayRef<int> ascending, int opset) {
  const int *newer = llvm::upper_bound(ascending, opset);
  return newer == ascending.begin() ? *newer : *std::prev(newer);
}

std::optional<FunctionBody>
nnopt::buildStandardBody(const onnx::OpSchema &schema,
                         const onnx::NodeProto &node, int opset,
                         const std::vector<onnx::TypeProto> &types) {
  FunctionBody body;
  if (schema.HasContextDependentFunction()) {
    body.opset = selectVersion(
        schema.context_dependent_function_opset_versions(), opset);
    if (!schema.BuildContextDependentFunction(
            onnx::FunctionBodyBuildContextImpl(node, types), body.proto,
            body.opset))
      return std::nullopt;
  } else {
    body.opset = selectVersion(schema.function_opset_versions(), opset);
    body.proto = *schema.GetFunction(body.opset);
  }
  for (const auto &[name, attribute] : schema.attributes())
    if (attribute.default_value.has_type())
      *body.proto.add_attribute_proto() = attribute.default_value;
  return body;
}

namespace {
struct Bindings {
  void applyTo(NodeList &nodes) const;

  llvm::StringMap<const onnx::AttributeProto *> attributes;
  llvm::StringSet<> absentInputs;
};
} // namespace

void Bindings::applyTo(NodeList &nodes) const {
  for (onnx::NodeProto &node : nodes) {
    for (std::string &input : *node.mutable_input())
      if (absentInputs.contains(input))
        input.clear();

    google::protobuf::RepeatedPtrField<onnx::AttributeProto> written;
    written.Swap(node.mutable_attribute());
    for (onnx::AttributeProto &attribute : written) {
      if (attribute.ref_attr_name().empty()) {
        if (attribute.has_g())
          applyTo(*attribute.mutable_g()->mutable_node());
        *node.add_attribute() = std::move(attribute);
      } else if (const auto *value =
                     attributes.lookup(attribute.ref_attr_name())) {
        (*node.add_attribute() = *value).set_name(attribute.name());
      }
    }
  }
}

LogicalResult nnopt::specialize(onnx::FunctionProto &function,
                                const onnx::NodeProto &call, Location loc) {
  if (call.input_size() > function.input_size())
    return emitError(loc) << call.op_type() << " takes "
                          << function.input_size() << " inputs, not "
                          << call.input_size();
  Bindings bindings;
  for (const onnx::AttributeProto &attribute : function.attribute_proto())
    bindings.attributes[attribute.name()] = &attribute;
  for (const onnx::AttributeProto &attribute : call.attribute())
    bindings.attributes[attribute.name()] = &attribute;
  // Its free names would belong to the caller, and not to where it is used.
  for (const auto &entry : bindings.attributes)
    if (entry.second->has_g() || !entry.second->graphs().empty())
      return emitError(loc) << call.op_type() << " takes the graph '"
                            << entry.first() << "', which is not supported";

  for (int index = 0; index < function.input_size(); ++index)
    if (index >= call.input_size() || call.input(index).empty())
      bindings.absentInputs.insert(function.input(index));
  bindings.applyTo(*function.mutable_node());
  return success();
}
