//===- Check.h - Compares an export with its original ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_TOOLS_NNOPT_TRANSLATE_CHECK_H
#define NNOPT_TOOLS_NNOPT_TRANSLATE_CHECK_H

#include "nnopt/Import/ONNX.h"

namespace mlir::nnopt {

/// The name of an exported model among its files.
inline constexpr StringLiteral kExportedName = "export.onnx";

/// Runs the model at `path` and its export on the same seeded inputs. Returns
/// the largest error, as a share of its output's largest magnitude. Fails after
/// a message if that is more than rounding explains.
FailureOr<double> checkExport(StringRef path, const FileContents &exported,
                              ArrayRef<std::string> fixedShapes,
                              ArrayRef<std::string> checkedShapes);

} // namespace mlir::nnopt

#endif // NNOPT_TOOLS_NNOPT_TRANSLATE_CHECK_H
