//===- Movement.cpp - Kernels that only move data -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OneDNN/Primitives.h"

using namespace nnopt::runtime;

void nnopt::runtime::buildReorder(KernelBuilder &builder) {
  builder.addReorder(builder.bindInput("src"), builder.bindOutput("dst"));
}

void nnopt::runtime::buildConcat(KernelBuilder &builder) {
  std::vector<dnnl::memory::desc> sources;
  Bindings bindings = {{DNNL_ARG_DST, builder.bindOutput("dst")}};
  for (int i = 0;; ++i) {
    std::string name = "src" + std::to_string(i);
    if (!builder.description.hasTensor(name))
      break;
    if (builder.description.getTensor(name).getElements() == 0)
      continue;
    bindings.emplace_back(DNNL_ARG_MULTIPLE_SRC + sources.size(),
                          builder.bindInput(name));
    sources.push_back(builder.getDesc(name));
  }
  builder.addStep(
      dnnl::concat::primitive_desc(builder.engine, builder.getDesc("dst"),
                                   builder.description.getNatural("axis"),
                                   sources, KernelBuilder::getAttributes()),
      std::move(bindings));
}
