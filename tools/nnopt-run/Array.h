//===- Array.h - Tensors in memory ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_TOOLS_NNOPT_RUN_ARRAY_H
#define NNOPT_TOOLS_NNOPT_RUN_ARRAY_H

#include "nnopt/Compiler/Executable.h"

#include "llvm/Support/MemoryBuffer.h"

#include <random>

namespace mlir::nnopt {

/// A contiguous, row-major tensor in the host's byte order.
class Array {
public:
  /// The elements are left uninitialised.
  static llvm::Expected<Array> allocate(TensorSpec spec);

  const TensorSpec &getSpec() const { return spec; }
  MutableArrayRef<char> getBytes() const { return buffer->getBuffer(); }

  /// Converts floats to other floats, and integers to others that hold them.
  llvm::Expected<Array> convert(ElementType type) const;

  /// Floats become standard normal, and anything else 0 or 1.
  void randomize(std::mt19937_64 &generator);

  /// Prints the type, the shape, the range and the first few elements.
  void printSummary(raw_ostream &os) const;

private:
  Array(TensorSpec spec, std::unique_ptr<llvm::WritableMemoryBuffer> buffer)
      : spec(std::move(spec)), buffer(std::move(buffer)) {}

  uint64_t getBits(int64_t index) const;
  void setBits(int64_t index, uint64_t bits);
  int64_t getInteger(int64_t index) const;
  double getNumber(int64_t index) const;
  void setFloat(int64_t index, double value);

  TensorSpec spec;
  std::unique_ptr<llvm::WritableMemoryBuffer> buffer;
};

} // namespace mlir::nnopt

#endif // NNOPT_TOOLS_NNOPT_RUN_ARRAY_H
