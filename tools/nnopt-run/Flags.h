//===- Flags.h - The command line of nnopt-run ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_TOOLS_NNOPT_RUN_FLAGS_H
#define NNOPT_TOOLS_NNOPT_RUN_FLAGS_H

#include "nnopt/Compiler/Executable.h"

namespace mlir::nnopt {

struct Flags {
  /// Ends the process on `--help` or an unknown flag.
  static llvm::Expected<Flags> parse(int argc, char **argv);

  std::string model;
  std::vector<std::string> inputs;
  std::vector<std::string> inputShapes;
  std::string outputFolder;
  CompileOptions compile;
  /// 0 for a single, untimed run.
  unsigned benchRuns;
  bool json;
  bool profile;
  std::string traceFile;
  bool tune;
};

} // namespace mlir::nnopt

#endif // NNOPT_TOOLS_NNOPT_RUN_FLAGS_H
