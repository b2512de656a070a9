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
  for (const NameList::Entry &output :
       description.getSchema().writes.getEntries())
    if (std::string role(output.name);
        description.hasTensor(role) && source.getConstant(role))
      throw std::invalid_argument("'" + role +
                                  "' is written, so it cannot be a constant");
  std::unique_ptr<Kernel> kernel = isNativeKernel(description.getSchema().name)
                                       ? createNativeKernel(source)
                                       : createOneDNNKernel(source);
  kernel->flushesDenormals = description.flushesDenormals();
  return kernel;
}
