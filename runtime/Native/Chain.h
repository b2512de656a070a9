//===- Chain.h - Elementwise steps beside a native kernel -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_NATIVE_CHAIN_H
#define NNOPT_RUNTIME_NATIVE_CHAIN_H

#include "Native/Loader.h"
#include "Native/Tasks.h"

namespace nnopt::runtime {

/// Returns the stage that applies an eltwise step, and throws if none can.
Stage getStage(const PostOp &step, const Routines &routines);

/// A chain from a description, packed into as few passes as possible. Ranges
/// of rows and channels are those of the whole tensor, and the data given with
/// them starts at their beginning.
class Chain {
public:
  /// Reads the chain `name`, which works on a tensor of `shape`.
  Chain(Loader &loader, std::string_view name, const Shape &shape);
  /// The same, for a kernel that does what it can of it in registers, after
  /// adding the tensor `bias`, if there is one.
  static Chain getEpilogue(Loader &loader, std::string_view name,
                           const Shape &shape, std::string_view bias);

  /// Returns null if there is no tensor `name`.
  static const float *bindBias(Loader &loader, std::string_view name,
                               int64_t channels);

  /// Returns what the kernel is to do in registers.
  Finish getFinish(const Memory &memory, int64_t row, int64_t channel) const;
  bool hasStages() const { return !stages.empty(); }
  bool readsDestination() const { return hasSum; }
  /// Does the rest. `src` may be `dst`.
  void apply(const Memory &memory, ConstRows src, Rows dst, Range rows,
             Range channels) const;
  /// The same for `count` rows of one image, from `row` on and `step` apart.
  void applySpaced(const Memory &memory, ConstRows src, Rows dst, int64_t row,
                   int64_t count, int64_t step, Range channels) const;

private:
  /// An operand that may repeat over pixels, or over pixels and images.
  struct Broadcast {
    ConstRows get(const Memory &memory, int64_t image, int64_t row,
                  int64_t channel) const;

    Operand operand;
    int64_t imageStride = 0;
  };
  struct BoundStage {
    Broadcast scale, addend;
    Stage stage;
  };

  Broadcast bind(Loader &loader, std::string_view name) const;

  const Routines *routines;
  Shape shape;
  const float *bias = nullptr;
  /// Its formula is a clip, if it has one.
  BoundStage inRegisters;
  std::vector<BoundStage> stages;
  bool hasSum = false;
  bool variesByImage = false;
};

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_NATIVE_CHAIN_H
