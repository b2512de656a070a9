//===- Routines.cpp - Picks the routines for this CPU ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Native/Routines.h"

#include "Support/HostIsa.h"

namespace nnopt::runtime {
namespace generic {
extern const Routines routines;
} // namespace generic
namespace avx2 {
extern const Routines routines;
} // namespace avx2
namespace avx512 {
extern const Routines routines;
} // namespace avx512
} // namespace nnopt::runtime

const nnopt::runtime::Routines &nnopt::runtime::getRoutines() {
#ifdef __x86_64__
  if (getKernelIsaLevel() == IsaLevel::AVX512)
    return avx512::routines;
  if (getKernelIsaLevel() == IsaLevel::AVX2)
    return avx2::routines;
#endif
  return generic::routines;
}
