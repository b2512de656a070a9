//===- Key.h - What a compilation depends on ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXECUTION_CACHE_KEY_H
#define NNOPT_LIB_EXECUTION_CACHE_KEY_H

#include "nnopt/Compiler/Executable.h"

namespace mlir::nnopt {

/// Returns a digest of `bytes`, which may be a mapped file of any size.
std::string getDigest(StringRef bytes);

/// Returns hexadecimal digits that stand for the model, the options, the CPU
/// and this build of nnopt. Fails if one of them cannot be identified.
llvm::Expected<std::string> getCacheKey(const CacheOptions &cache,
                                        const CompileOptions &options);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_EXECUTION_CACHE_KEY_H
