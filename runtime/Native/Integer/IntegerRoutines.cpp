//===- IntegerRoutines.cpp - Picks an instruction set ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Native/Integer/IntegerRoutines.h"

#include "Support/HostIsa.h"

namespace nnopt::runtime {
namespace generic {
extern const IntegerRoutines integerRoutines;
} // namespace generic
namespace avx2 {
extern const IntegerRoutines integerRoutines;
} // namespace avx2
namespace avx2_vnni {
extern const IntegerRoutines integerRoutines;
} // namespace avx2_vnni
namespace avx512 {
extern const IntegerRoutines integerRoutines;
} // namespace avx512
namespace avx512_vnni {
extern const IntegerRoutines integerRoutines;
} // namespace avx512_vnni
} // namespace nnopt::runtime

const nnopt::runtime::IntegerRoutines &nnopt::runtime::getIntegerRoutines() {
#ifdef __x86_64__
  if (getKernelIsaLevel() == IsaLevel::AVX512)
    return kernelsUseVnni() ? avx512_vnni::integerRoutines
                            : avx512::integerRoutines;
  if (getKernelIsaLevel() == IsaLevel::AVX2)
    return kernelsUseVnni() ? avx2_vnni::integerRoutines
                            : avx2::integerRoutines;
#endif
  return generic::integerRoutines;
}
