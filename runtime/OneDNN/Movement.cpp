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
    sources.push_back(builder.getDesc(name));
    bindings.emplace_back(DNNL_ARG_MULTIPLE_SRC + i, builder.bindInput(name));
  }
  builder.addStep(
      dnnl::concat::primitive_desc(builder.engine, builder.getDesc("dst"),
                                   builder.description.getNatural("axis"),
                                   sources, KernelBuilder::getAttributes()),
      std::move(bindings));
}
