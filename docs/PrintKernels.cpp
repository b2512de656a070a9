//===- PrintKernels.cpp - Writes reference/kernels.md ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Support/KernelSchema.h"

#include <iostream>

static void printCell(const nnopt::NameList &list) {
  const char *separator = " ";
  for (auto [name, isOptional] : list.getEntries()) {
    std::cout << separator << (isOptional ? "[`" : "`") << name
              << (isOptional ? "`]" : "`");
    separator = ", ";
  }
  std::cout << " |";
}

int main() {
  std::cout
      << R"(<!-- Generated from lib/Support/KernelSchema.h; don't manually edit -->

# Kernels

The roles of the operands of each [`dnnl`](dnnl.md) and [`native`](native.md) op, and its parameters.
Brackets mark what is optional, and `#` stands for any number. The kernel `native_NAME` is the op
`native.NAME`, and any other is `dnnl.NAME`.

A parameter that ends in `_ops` is a chain. A binary step at position K of `post_ops` reads one more
operand, in the role `postK`, and likewise for the other chains.

| Kernel | Reads | Writes | Parameters |
|---|---|---|---|
)";
  for (const nnopt::KernelSchema &schema : nnopt::kKernelSchemas) {
    std::cout << "| `" << schema.name << "` |";
    printCell(schema.reads);
    printCell(schema.writes);
    printCell(schema.parameters);
    std::cout << '\n';
  }
}
