//===- ToONNX.h - From a model's file to an ONNX file ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXECUTION_EXPORT_TOONNX_H
#define NNOPT_LIB_EXECUTION_EXPORT_TOONNX_H

#include "Export/ONNX/Exporter.h"
#include "Import/ONNX/Keeping/Keeping.h"

#include "llvm/Support/Error.h"

namespace mlir::nnopt {

struct ConversionOptions {
  bool optimizes = false;
  /// With 0, an ONNX model keeps its own.
  int opset = 0;
  Contrib contrib = Contrib::Auto;
  /// The file that the model is meant for, or empty if there is none.
  std::string output = {};
  bool forcesExternalData = false;
};

/// Converts ONNX or IR to ONNX. `context` must hold no other model. Fails after
/// a diagnostic.
FailureOr<ONNXFiles> convertToONNX(ModelSource source, MLIRContext &context,
                                   InputRefiner refineInputs,
                                   const ConversionOptions &options);

/// Returns how a model that is written to `output` names its external data.
std::string getDataLocation(StringRef output);

/// Writes the model and any external data. On a failure, the files that were
/// there stay as they were. `original` is the source's path on disk, if it has
/// one. Its weights are replaced only along with it.
llvm::Error saveONNX(const ONNXFiles &files, StringRef output,
                     StringRef original);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_EXECUTION_EXPORT_TOONNX_H
