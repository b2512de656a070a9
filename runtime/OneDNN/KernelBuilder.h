//===- KernelBuilder.h - Assembles a kernel step by step ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_ONEDNN_KERNELBUILDER_H
#define NNOPT_RUNTIME_ONEDNN_KERNELBUILDER_H

#include "OneDNN/PrimitiveKernel.h"
#include "OneDNN/Translation.h"

#include <functional>

namespace nnopt::runtime {

/// Binds a description's tensors to primitives, packing constants on the way.
class KernelBuilder {
public:
  /// If `convertsTensors`, primitives get each tensor in its ordinary form, and
  /// reorders convert it on the way in and out.
  KernelBuilder(const KernelSource &source, bool convertsTensors);

  const Description &description;
  const dnnl::engine &engine;

  /// The attributes that every primitive starts from.
  static dnnl::primitive_attr getAttributes();

  /// The tensor as primitives are to see it.
  dnnl::memory::desc getDesc(const std::string &name) const {
    const Description::Tensor &tensor = description.getTensor(name);
    return convertsTensors ? getOrdinaryDesc(tensor) : getArgumentDesc(tensor);
  }
  /// Has primitives see an open `dst` of [n, c, 1], and its operands, as one
  /// image of n pixels. oneDNN's elementwise kernels would otherwise give a
  /// post-op the wrong channel of its operand.
  void seeRowsAsPixels();
  /// The tensor's shape, leaving its layout for a primitive to choose.
  dnnl::memory::desc getAnyDesc(const std::string &name) const;

  dnnl::algorithm getAlgorithm() const {
    return findAlgorithm(description.getAlgorithm());
  }

  bool isConstant(const std::string &name) const {
    return source.isConstant(name);
  }
  /// Returns the layouts in which a tensor is packed already.
  std::vector<dnnl::memory::desc> getPackedDescs(const std::string &name) const;

  /// Binds an input in the layout `wanted`. A constant is reordered now, and
  /// any other tensor on each run.
  Binding bindInput(const std::string &name, const dnnl::memory::desc &wanted);
  Binding bindInput(const std::string &name) {
    return bindInput(name, getDesc(name));
  }
  Binding bindOutput(const std::string &name) {
    return bindOutput(name, getDesc(name));
  }
  /// Binds an output that a primitive writes in the layout `produced`. If the
  /// caller's differs, the kernel ends with a reorder.
  Binding bindOutput(const std::string &name,
                     const dnnl::memory::desc &produced);
  /// Binds a tensor that only oneDNN interprets, as `desc`, which must fit.
  Binding bindOpaque(const std::string &name,
                     const dnnl::memory::desc &desc) const;
  Binding bindTemporary(const dnnl::memory::desc &desc);
  /// Binds a temporary of f32 that starts each run full of `value`.
  Binding bindFilled(const dnnl::memory::desc &desc, float value);

  void addStep(const dnnl::primitive_desc_base &primitive, Bindings bindings);
  void addReorder(const Binding &from, const Binding &to);

  /// Describes a primitive under the given attributes.
  using Describe =
      std::function<dnnl::primitive_desc(const dnnl::primitive_attr &)>;
  using BindInputs = std::function<Bindings(const dnnl::primitive_desc &)>;

  /// Adds a primitive that writes `dst`, and the description's post-ops. Those
  /// that would send it to a reference kernel become steps of their own.
  void addStepWithPostOps(const Describe &describe, const BindInputs &bind);

  /// Applies all the post-ops to `value`, a temporary, and writes it to `dst`.
  void addPostOpsAlone(Binding value);

  std::unique_ptr<Kernel> finish();

private:
  dnnl::primitive_attr getAttributes(const std::vector<PostOp> &chain,
                                     size_t length) const;
  dnnl::primitive_desc describeFast(const Describe &describe,
                                    const std::vector<PostOp> &chain,
                                    size_t length) const;
  void addSeparateStep(const PostOp &postOp, Binding &value,
                       const Binding &dst);
  dnnl::memory::desc getArgumentDesc(const Description::Tensor &tensor) const;
  Binding bindArgument(const std::string &name) const;
  Binding bindConstant(size_t tensor, const dnnl::memory::desc &wanted);
  /// Binds `dst`, with what it held if the post-ops read that.
  Binding bindDestination();

  const KernelSource &source;
  bool convertsTensors;
  bool rowsArePixels = false;
  PrimitiveKernel kernel;
  /// Pairs of source and destination.
  std::vector<std::pair<Binding, Binding>> finalReorders;
};

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_ONEDNN_KERNELBUILDER_H
