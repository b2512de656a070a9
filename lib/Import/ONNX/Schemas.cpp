//===- Schemas.cpp - ONNX's operators, by opset ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Schemas.h"

#include "llvm/ADT/STLExtras.h"

#include <onnx/defs/schema.h>

using namespace mlir;
using onnx::AttributeProto;
using onnx::OpSchema;
using onnx::OpSchemaRegistry;

/// The opset of ONNX 1.24. The linked libonnx may be as old as 1.22, so raise
/// this only after comparing each supported operator with its newer text.
static constexpr int kNewestOpset = 29;

/// Returns the versions of operators that gained attributes after ONNX 1.22.
/// They stay out of libonnx's registry, which the host program may use too.
static std::vector<OpSchema> createRevisions() {
  std::vector<OpSchema> revisions;
  auto revise = [&](const char *name, int opset,
                    AttributeProto::AttributeType type,
                    std::initializer_list<const char *> attributes) {
    OpSchema &schema =
        revisions.emplace_back(*OpSchemaRegistry::Schema(name, opset));
    schema.SinceVersion(opset);
    for (const char *attribute : attributes)
      schema.Attr(attribute, "", type, /*required=*/false);
  };
  revise("Attention", 25, AttributeProto::INT,
         {"left_window_size", "right_window_size"});
  revise("CausalConvWithState", 29, AttributeProto::INT, {"dilation"});
  revise("HammingWindow", 29, AttributeProto::FLOAT, {"alpha", "beta"});
  revise("LinearAttention", 29, AttributeProto::INT, {"v_num_heads"});
  revisions.back().Output(2, "states", "", "S", OpSchema::Optional).Finalize();
  revise("MeanVarianceNormalization", 29, AttributeProto::FLOAT, {"epsilon"});
  revise("SpaceToDepth", 28, AttributeProto::STRING, {"mode"});
  return revisions;
}

std::pair<int, int> nnopt::getKnownOpsets() {
  auto [oldest, newest] =
      OpSchemaRegistry::DomainToVersionRange::Instance().Map().at(
          onnx::ONNX_DOMAIN);
  return {oldest, std::max(newest, kNewestOpset)};
}

const OpSchema *nnopt::findSchema(const std::string &name, int opset) {
  static const std::vector<OpSchema> kRevisions = createRevisions();
  const OpSchema *linked = OpSchemaRegistry::Schema(name, opset);
  auto revision = llvm::find_if(kRevisions, [&](const OpSchema &schema) {
    return schema.Name() == name && schema.SinceVersion() <= opset &&
           schema.SinceVersion() > linked->SinceVersion();
  });
  return revision == kRevisions.end() ? linked : &*revision;
}
