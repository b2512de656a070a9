//===- KernelParts.h - A kernel op, taken apart ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_DIALECT_DNNL_KERNELPARTS_H
#define NNOPT_LIB_DIALECT_DNNL_KERNELPARTS_H

#include "nnopt/Dialect/DNNL/DNNLBase.h"

#include "llvm/ADT/StringMap.h"

namespace mlir::dnnl {

/// An integer of a view or of an option, which a run may give.
struct Number {
  Number(int64_t constant = 0) : typical(constant) {}
  Number(Value value, int64_t typical) : value(value), typical(typical) {}

  /// Returns the number as an attribute holds it.
  int64_t getStatic() const { return value ? ShapedType::kDynamic : typical; }

  bool operator==(const Number &other) const {
    return value == other.value && typical == other.typical;
  }

  /// Null if the number is static.
  Value value;
  int64_t typical;
};

using Numbers = SmallVector<Number, 4>;

SmallVector<int64_t> getTypical(ArrayRef<Number> numbers);

/// Returns how many sizes `op`'s views and options call for.
size_t countSizes(PrimitiveOpInterface op);

/// The operands and attributes of a kernel op, with each size in its place.
/// Nothing else needs to know in which order an op lists its sizes.
struct KernelParts {
  struct Buffer {
    Value value;
    std::string role;
    Numbers dims;
    std::string order;
  };
  /// An attribute that is an integer, or a list of them.
  struct Option {
    bool isOpen() const;

    Numbers numbers;
    bool isList = true;
  };

  KernelParts() = default;
  explicit KernelParts(PrimitiveOpInterface op);

  /// Returns the buffer in `role`, or null.
  Buffer *find(StringRef role);

  /// Creates the op called `name`, with a result for each output tensor.
  PrimitiveOpInterface create(OpBuilder &builder, Location loc,
                              StringRef name) const;

  SmallVector<Buffer, 0> inputs, outputs;
  llvm::StringMap<Option> options;
  /// All the other attributes.
  NamedAttrList attributes;
};

/// Returns the floating-point operations that `op` would do, if it had `parts`
/// at their typical sizes.
double countFlops(PrimitiveOpInterface op, KernelParts parts);

} // namespace mlir::dnnl

#endif // NNOPT_LIB_DIALECT_DNNL_KERNELPARTS_H
