//===- Routines.cpp - Picks the routines for this CPU ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Native/Routines.h"

#include "oneapi/dnnl/dnnl.h"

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
  // The bits of an instruction set include those of the ones that it extends.
  auto has = [](dnnl_cpu_isa_t isa) {
    return (dnnl_get_effective_cpu_isa() & isa) == isa;
  };
  if (has(dnnl_cpu_isa_avx512_core))
    return avx512::routines;
  if (has(dnnl_cpu_isa_avx2))
    return avx2::routines;
#endif
  return generic::routines;
}
