//===- Remedies.h - What to do about a refused file -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_ONNX_REMEDIES_H
#define NNOPT_LIB_IMPORT_ONNX_REMEDIES_H

#include "mlir/Support/LLVM.h"

#include "llvm/ADT/StringRef.h"

#include <string>

namespace mlir::nnopt {

bool isLfsPointer(StringRef bytes);

/// If `bytes` are what people mistake for an ONNX file, returns
/// what they are and how to get the real one. Otherwise returns nothing.
StringRef diagnoseStandIn(StringRef bytes);

/// Returns why unsupported operators stay out and what to do, for each kind
/// that has a remedy. It continues a sentence. The names have their domains.
std::string adviseOnOperators(ArrayRef<StringRef> names);

/// The same for a tensor of strings.
std::string adviseOnStrings();

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_REMEDIES_H
