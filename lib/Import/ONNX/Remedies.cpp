//===- Remedies.cpp - What to do about a refused file ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Remedies.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;

static constexpr StringLiteral kStringsAdvice =
    "; nnopt computes only on numbers, so handle the text in your own code, "
    "and cut out the numeric part of the graph with onnx.utils.extract_model";

bool nnopt::isLfsPointer(StringRef bytes) {
  return bytes.starts_with("version https://git-lfs");
}

StringRef nnopt::diagnoseStandIn(StringRef bytes) {
  if (isLfsPointer(bytes))
    return "is a Git LFS pointer; fetch its contents with 'git lfs pull', or "
           "download it from the repository's web page";
  // A FlatBuffer names its kind after the offset of its root.
  if (bytes.substr(4).starts_with("ORTM"))
    return "is in ONNX Runtime's own .ort format; use the .onnx file that it "
           "was converted from";
  return {};
}

static StringRef adviseOnOperator(StringRef name) {
  auto [domain, type] = name.rsplit('.');
  if (domain == "com.microsoft.nchwc")
    return "; ONNX Runtime saved this file in the blocked layout of one CPU, "
           "so use the original model, or save it again with a "
           "graph_optimization_level of at most ORT_ENABLE_EXTENDED";
  if (domain == "ai.onnx.ml")
    return "; ai.onnx.ml is classical machine learning, which nnopt leaves "
           "out, so run the model with ONNX Runtime, or cut out its neural "
           "network with onnx.utils.extract_model";
  if (name == "com.microsoft.MatMulBnb4")
    return "; nnopt takes weights of 4 bits as integers, not as FP4 or NF4, so "
           "quantise the original model with ONNX Runtime's "
           "MatMulNBitsQuantizer";
  StringRef bare = type.empty() ? name : type;
  if (bare.starts_with("String") || bare.contains("Tokenizer") ||
      bare == "RegexFullMatch")
    return kStringsAdvice;
  return {};
}

std::string nnopt::adviseOnOperators(ArrayRef<StringRef> names) {
  SetVector<StringRef> given;
  std::string text;
  for (StringRef name : names)
    if (StringRef advice = adviseOnOperator(name); given.insert(advice))
      text += advice;
  return text;
}

std::string nnopt::adviseOnStrings() { return kStringsAdvice.str(); }
