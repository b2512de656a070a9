//===- Files.h - Loads a compiled library and its weights -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_CORE_PROGRAM_FILES_H
#define NNOPT_RUNTIME_CORE_PROGRAM_FILES_H

#include "Core/Program/Program.h"

namespace nnopt::runtime {

/// Returns whether this CPU runs code that was compiled for `isa`.
bool supportsIsa(std::string_view isa);

std::string getWeightsPath(const std::string &libraryPath);

Program loadProgram(const std::string &libraryPath, int threads);
/// As above, from the contents of the two files.
Program loadProgram(std::string_view library, std::string_view weights,
                    int threads);

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_CORE_PROGRAM_FILES_H
