//===- Inputs.h - Matches --input files to a model's inputs ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_TOOLS_NNOPT_RUN_INPUTS_H
#define NNOPT_TOOLS_NNOPT_RUN_INPUTS_H

#include "Array.h"
#include "nnopt/Compiler/Model.h"

namespace mlir::nnopt {

class InputFiles {
public:
  /// Reads the files of `--input [NAME=]FILE.npy` flags.
  static llvm::Expected<InputFiles> read(ArrayRef<std::string> flags);

  /// Gives each input the shape of its flag in `shapeFlags`, or of its file.
  /// With no files, a leading batch size that is still open becomes 1.
  LogicalResult bind(MutableArrayRef<ModelInput> inputs,
                     ArrayRef<std::string> shapeFlags, MLIRContext &context);

  /// Records which inputs `module` uses as indices, so that random values for
  /// them stay in range.
  void inspect(ModuleOp module);

  /// Returns an array for each of `specs`, in the shape that `bind` has chosen.
  /// With no files, they hold seeded random numbers.
  llvm::Expected<std::vector<Array>> take(ArrayRef<TensorSpec> specs);

private:
  struct File {
    std::optional<std::string> name;
    std::string path;
    /// This outlasts the array, which `take` may move.
    std::vector<int64_t> shape;
    Array array;
  };
  LogicalResult bindFiles(MutableArrayRef<ModelInput> inputs,
                          MLIRContext &context);

  std::vector<File> files;
  std::vector<std::vector<int64_t>> shapes;
  /// For each of the model's inputs, its file.
  std::vector<File *> bound;
  std::vector<std::optional<int64_t>> indexRanges;
};

} // namespace mlir::nnopt

#endif // NNOPT_TOOLS_NNOPT_RUN_INPUTS_H
