//===- Array.h - Tensors in memory ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_TOOLS_NNOPT_RUN_ARRAY_H
#define NNOPT_TOOLS_NNOPT_RUN_ARRAY_H

#include "nnopt/Compiler/Executable.h"

#include "llvm/ADT/APSInt.h"
#include "llvm/Support/MemoryBuffer.h"

#include <optional>
#include <random>

namespace mlir::nnopt {

/// A contiguous, row-major tensor in the host's byte order.
class Array {
public:
  /// The elements are left uninitialised.
  static llvm::Expected<Array> allocate(TensorSpec spec);

  const TensorSpec &getSpec() const { return spec; }
  MutableArrayRef<char> getBytes() const { return buffer->getBuffer(); }
  double getNumber(int64_t index) const;

  /// Converts floats to other floats, and integers or bools to others, unless a
  /// value is out of range.
  llvm::Expected<Array> convert(ElementType type) const;

  /// Floats become standard normal, unless they are indices below `indexRange`.
  /// Anything else becomes a mask: 0 or 1, with a 1 at the start of each row.
  void randomize(std::mt19937_64 &generator, std::optional<int64_t> indexRange);

  /// Prints the type, the shape, the range and the first few elements.
  void printSummary(raw_ostream &os) const;

private:
  Array(TensorSpec spec, std::unique_ptr<llvm::WritableMemoryBuffer> buffer)
      : spec(std::move(spec)), buffer(std::move(buffer)) {}

  uint64_t getBits(int64_t index) const;
  void setBits(int64_t index, uint64_t bits);
  llvm::APSInt getInteger(int64_t index) const;
  void setFloat(int64_t index, double value);
  void printElement(raw_ostream &os, int64_t index) const;
  /// Returns whether the element of `source` is in this type's range.
  bool copyElement(const Array &source, int64_t index);

  TensorSpec spec;
  std::unique_ptr<llvm::WritableMemoryBuffer> buffer;
};

} // namespace mlir::nnopt

#endif // NNOPT_TOOLS_NNOPT_RUN_ARRAY_H
