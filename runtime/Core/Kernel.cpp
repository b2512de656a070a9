//===- Kernel.cpp - Hands a description to its back end -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Core/Kernel.h"

#include <stdexcept>

using namespace nnopt::runtime;

void *BoundKernel::getBuffer(void *const *buffers, size_t position) {
  if (!buffers || !buffers[position])
    throw std::invalid_argument("buffer " + std::to_string(position) +
                                " is null");
  return buffers[position];
}

std::unique_ptr<Kernel>
nnopt::runtime::createKernel(const KernelSource &source) {
  const Description &description = source.description;
  std::unique_ptr<Kernel> kernel = isNativeKernel(description.getSchema().name)
                                       ? createNativeKernel(source)
                                       : createOneDNNKernel(source);
  kernel->flushesDenormals = description.flushesDenormals();
  return kernel;
}

LoadedKernel::LoadedKernel(std::string_view text, const void *const *given,
                           WeightPool &pool)
    : text(text), description(std::make_unique<Description>(text)),
      constants(*description, given, pool),
      fixed(createKernel({*description, constants})),
      implementation(fixed->implementation) {
  constants.finishLoad();
  if (description->getSizeCount() > 0)
    fixed.reset();
  else
    description.reset();
}
