//===- KernelChoice.h - Attributes that record an op's kernel -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_SUPPORT_KERNELCHOICE_H
#define NNOPT_LIB_SUPPORT_KERNELCHOICE_H

namespace nnopt {

// The target writes these on nn ops, and the dnnl dialect verifies them.
inline constexpr const char *kBlockAttrName = "dnnl.block";
inline constexpr const char *kTileAttrName = "dnnl.tile";

} // namespace nnopt

#endif // NNOPT_LIB_SUPPORT_KERNELCHOICE_H
