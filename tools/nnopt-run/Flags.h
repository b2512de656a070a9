//===- Flags.h - The command line of nnopt-run ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_TOOLS_NNOPT_RUN_FLAGS_H
#define NNOPT_TOOLS_NNOPT_RUN_FLAGS_H

#include "Common/ModelFlags.h"

namespace mlir::nnopt {

struct Flags : ModelFlags {
  /// Ends the process on `--help` or an unknown flag.
  static llvm::Expected<Flags> parse(int argc, char **argv);

  std::vector<std::string> inputs;
  std::string outputFolder;
  /// 0 for a single, untimed run.
  unsigned benchRuns;
  bool json;
  bool profile;
  std::string traceFile;
  /// Empty if compilations are not kept.
  std::string cacheFolder;
};

} // namespace mlir::nnopt

#endif // NNOPT_TOOLS_NNOPT_RUN_FLAGS_H
