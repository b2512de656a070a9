//===- Limits.h - Limits that the compiler and the runtime share ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_SUPPORT_LIMITS_H
#define NNOPT_LIB_SUPPORT_LIMITS_H

#include <cstddef>

namespace nnopt {

/// The most post-ops that a oneDNN primitive takes.
inline constexpr size_t kMaxPostOps = 32;

} // namespace nnopt

#endif // NNOPT_LIB_SUPPORT_LIMITS_H
