//===- KernelBuilder.cpp - Assembles a kernel step by step ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OneDNN/KernelBuilder.h"

#include "Core/OpenMP.h"
#include "Support/Limits.h"

#include <algorithm>
#include <cstring>
#include <future>
#include <stdexcept>
#include <utility>

using namespace nnopt::runtime;
using dnnl::memory;

/// oneDNN's kernels expect scratch memory to start on a page.
static constexpr size_t kScratchAlignment = 4096;

/// What an open kernel keeps of one constant, for sizes that want different
/// layouts. Any other layout is made on each run.
static constexpr size_t kMaxForms = 3;
/// A guess at the code and tables of a primitive, which oneDNN does not tell.
static constexpr size_t kPrimitiveBytes = 64 << 10;

/// It is never destroyed, since a model may outlive static objects.
static const dnnl::engine &getEngine() {
  static const auto *kEngine = new dnnl::engine(dnnl::engine::kind::cpu, 0);
  return *kEngine;
}

static std::string getForm(memory::desc desc) {
  std::vector<uint8_t> blob = desc.get_blob();
  return {blob.begin(), blob.end()};
}

static memory::desc getPackedDesc(const PackedConstant &packed) {
  return {std::vector<uint8_t>(packed.form.begin(), packed.form.end())};
}

/// If oneDNN's assembler fails, as it does on offsets that pass 32 bits, it
/// keeps failing on that thread for ever. So a thread of its own takes that
/// risk for a tensor of many `bytes`, and stands in for a caller that it has
/// spoilt.
static dnnl::primitive createPrimitive(const dnnl::primitive_desc_base &desc,
                                       size_t bytes) {
  constexpr size_t kRiskyBytes = 1 << 30;
  try {
    if (bytes < kRiskyBytes)
      return {desc.get()};
  } catch (const dnnl::error &error) {
    if (error.status != dnnl_runtime_error &&
        error.status != dnnl_out_of_memory)
      throw;
  }
  auto create = [&](int threads) {
    OpenMP::get().setNumThreads(threads);
    return dnnl::primitive(desc.get());
  };
  return std::async(std::launch::async, create, OpenMP::get().getMaxThreads())
      .get();
}

static bool isSum(const PostOp &postOp) {
  return postOp.kind == PostOp::Kind::Sum;
}

KernelBuilder::KernelBuilder(const KernelSource &source, bool convertsTensors)
    : description(source.description), engine(getEngine()), source(source),
      convertsTensors(convertsTensors) {
  kernel.engine = engine;
  kernel.needsAllThreads = true;
}

dnnl::primitive_attr KernelBuilder::getAttributes() {
  dnnl::primitive_attr attributes;
  // The only mode in which several threads may run one primitive at once.
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  // The environment must not be able to trade f32 for bf16.
  attributes.set_fpmath_mode(dnnl::fpmath_mode::strict);
  // Without this, oneDNN does not promise the same bits from run to run.
  attributes.set_deterministic(true);
  return attributes;
}

void KernelBuilder::seeRowsAsPixels() {
  auto fits = [](const Description::Tensor &tensor) {
    return tensor.order == "abc" && tensor.dims[2] == 1 &&
           (tensor.isOpen || tensor.dims[0] == 1);
  };
  const std::vector<Description::Tensor> &tensors = description.getTensors();
  rowsArePixels =
      !convertsTensors && std::all_of(tensors.begin(), tensors.end(), fits);
}

memory::desc
KernelBuilder::getArgumentDesc(const Description::Tensor &tensor) const {
  memory::desc desc = getGivenDesc(tensor);
  if (!rowsArePixels || !tensor.isOpen)
    return desc;
  return {{1, tensor.dims[1], tensor.dims[0]},
          desc.get_data_type(),
          memory::format_tag::acb};
}

memory::desc KernelBuilder::getAnyDesc(const std::string &name) const {
  memory::desc desc = getDesc(name);
  return {desc.get_dims(), desc.get_data_type(), memory::format_tag::any};
}

std::vector<memory::desc>
KernelBuilder::getPackedDescs(const std::string &name) const {
  std::vector<memory::desc> descs;
  for (const PackedConstant *packed :
       source.constants.getForms(description.getTensor(name).index))
    descs.push_back(getPackedDesc(*packed));
  return descs;
}

Binding KernelBuilder::bindConstant(size_t tensor, const memory::desc &wanted) {
  auto bind = [&](const memory::desc &desc, const void *data) {
    return Binding{Binding::Kind::Constant, desc, 0,
                   memory(desc, engine, const_cast<void *>(data))};
  };
  Constants &constants = source.constants;
  std::vector<const PackedConstant *> forms = constants.getForms(tensor);
  for (const PackedConstant *packed : forms)
    if (getPackedDesc(*packed) == wanted)
      return bind(wanted, packed->data.get());

  Binding from =
      constants.isLoading()
          ? bind(getGivenDesc(description.getTensors()[tensor]),
                 constants.getGiven(tensor))
          : bind(getPackedDesc(*forms.at(0)), forms.at(0)->data.get());
  if (!constants.isLoading() && forms.size() >= kMaxForms) {
    Binding reordered = bindTemporary(wanted);
    addReorder(from, reordered);
    return reordered;
  }
  auto fill = [&](char *bytes) {
    memory packed(wanted, engine, bytes);
    dnnl::stream stream(engine);
    createPrimitive(dnnl::reorder::primitive_desc(from.constant, packed),
                    wanted.get_size())
        .execute(stream,
                 {{DNNL_ARG_FROM, from.constant}, {DNNL_ARG_TO, packed}});
    stream.wait();
  };
  return bind(wanted,
              constants.pack(tensor, getForm(wanted), wanted.get_size(), fill)
                  .data.get());
}

Binding KernelBuilder::bindInput(const std::string &name,
                                 const memory::desc &wanted) {
  const Description::Tensor &tensor = description.getTensor(name);
  if (isConstant(name))
    return bindConstant(tensor.index, wanted);
  Binding given = bindArgument(name);
  if (getArgumentDesc(tensor) == wanted)
    return given;
  Binding reordered = bindTemporary(wanted);
  addReorder(given, reordered);
  return reordered;
}

Binding KernelBuilder::bindArgument(const std::string &name) const {
  const Description::Tensor &tensor = description.getTensor(name);
  return {Binding::Kind::Argument, getArgumentDesc(tensor), tensor.index};
}

Binding KernelBuilder::bindOutput(const std::string &name,
                                  const memory::desc &produced) {
  Binding given = bindArgument(name);
  if (given.desc == produced)
    return given;
  return finalReorders.emplace_back(bindTemporary(produced), given).first;
}

Binding KernelBuilder::bindOpaque(const std::string &name,
                                  const memory::desc &desc) const {
  const Description::Tensor &tensor = description.getTensor(name);
  if (getGivenDesc(tensor).get_size() < desc.get_size())
    throw std::invalid_argument("'" + name + "' needs " +
                                std::to_string(desc.get_size()) + " bytes");
  return {Binding::Kind::Argument, desc, tensor.index};
}

Binding KernelBuilder::bindTemporary(const memory::desc &desc) {
  Binding binding{Binding::Kind::Scratch, desc, kernel.scratchBytes};
  size_t pages = (desc.get_size() + kScratchAlignment - 1) / kScratchAlignment;
  kernel.scratchBytes += pages * kScratchAlignment;
  return binding;
}

Binding KernelBuilder::bindFilled(const memory::desc &desc, float value) {
  Binding binding = bindTemporary(desc);
  kernel.fills.push_back(
      {binding.position, desc.get_size() / sizeof(float), value});
  return binding;
}

Binding KernelBuilder::bindDestination() {
  const std::vector<PostOp> &chain = description.getChain("post_ops");
  Binding dst = bindOutput("dst");
  if (dst.kind == Binding::Kind::Scratch &&
      std::any_of(chain.begin(), chain.end(), isSum))
    addReorder(bindArgument("dst"), dst);
  return dst;
}

void KernelBuilder::addStep(const dnnl::primitive_desc_base &primitive,
                            Bindings bindings) {
  if (memory::desc scratchpad = primitive.scratchpad_desc();
      scratchpad.get_size() != 0)
    bindings.emplace_back(DNNL_ARG_SCRATCHPAD, bindTemporary(scratchpad));
  size_t bytes = 0;
  for (const auto &[number, binding] : bindings)
    bytes = std::max(bytes, binding.desc.get_size());
  kernel.steps.push_back(
      {createPrimitive(primitive, bytes), std::move(bindings)});
  kernel.planBytes += kPrimitiveBytes;
  if (!kernel.implementation.empty())
    kernel.implementation += ' ';
  kernel.implementation += primitive.impl_info_str();
}

void KernelBuilder::addReorder(const Binding &from, const Binding &to) {
  addStep(dnnl::reorder::primitive_desc(engine, from.desc, engine, to.desc,
                                        getAttributes()),
          {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}});
}

dnnl::primitive_attr
KernelBuilder::getAttributes(const std::vector<PostOp> &chain,
                             size_t length) const {
  dnnl::post_ops postOps;
  for (size_t i = 0; i < length; ++i) {
    const PostOp &postOp = chain[i];
    if (postOp.kind == PostOp::Kind::Sum)
      postOps.append_sum();
    else if (postOp.kind == PostOp::Kind::Eltwise)
      postOps.append_eltwise(findAlgorithm(postOp.algorithm), postOp.alpha,
                             postOp.beta);
    else
      postOps.append_binary(findAlgorithm(postOp.algorithm),
                            getDesc(postOp.operand));
  }
  dnnl::primitive_attr attributes = getAttributes();
  attributes.set_post_ops(postOps);
  return attributes;
}

/// Applies `postOp` to `value` in place, except that a sum ends up in `dst`.
void KernelBuilder::addSeparateStep(const PostOp &postOp, Binding &value,
                                    const Binding &dst) {
  if (postOp.kind == PostOp::Kind::Eltwise) {
    addStep(dnnl::eltwise_forward::primitive_desc(
                engine, dnnl::prop_kind::forward_inference,
                findAlgorithm(postOp.algorithm), value.desc, value.desc,
                postOp.alpha, postOp.beta, getAttributes()),
            {{DNNL_ARG_SRC, value}, {DNNL_ARG_DST, value}});
    return;
  }
  Binding other =
      isSum(postOp) ? std::exchange(value, dst) : bindInput(postOp.operand);
  addStep(dnnl::binary::primitive_desc(
              engine,
              isSum(postOp) ? dnnl::algorithm::binary_add
                            : findAlgorithm(postOp.algorithm),
              value.desc, other.desc, value.desc, getAttributes()),
          {{DNNL_ARG_SRC_0, value},
           {DNNL_ARG_SRC_1, other},
           {DNNL_ARG_DST, value}});
}

/// Describes an optimised kernel with the first `length` post-ops, if there is
/// one.
dnnl::primitive_desc
KernelBuilder::describeFast(const Describe &describe,
                            const std::vector<PostOp> &chain,
                            size_t length) const {
  try {
    dnnl::primitive_desc primitive = describe(getAttributes(chain, length));
    if (!std::strstr(primitive.impl_info_str(), "ref"))
      return primitive;
  } catch (const dnnl::error &) { // NOLINT(bugprone-empty-catch)
    // If the chain is not at fault, the separate steps report the cause.
  }
  return {};
}

void KernelBuilder::addStepWithPostOps(const Describe &describe,
                                       const BindInputs &bind) {
  std::vector<PostOp> chain = description.getChain("post_ops");
  if (std::count_if(chain.begin(), chain.end(), isSum) > 1)
    throw std::invalid_argument("a chain may have only one sum");

  size_t fused = std::min(chain.size(), kMaxPostOps);
  dnnl::primitive_desc primitive;
  while (fused > 0 && !(primitive = describeFast(describe, chain, fused)))
    --fused;
  if (fused == 0)
    primitive = describe(getAttributes(chain, fused));

  Binding dst = bindDestination();
  Bindings bindings = bind(primitive);
  for (size_t i = 0; i < fused; ++i)
    if (chain[i].kind == PostOp::Kind::Binary)
      bindings.emplace_back(
          DNNL_ARG_ATTR_MULTIPLE_POST_OP(static_cast<int>(i)) | DNNL_ARG_SRC_1,
          bindInput(chain[i].operand));

  // Until a sum has read `dst`, nothing may overwrite it.
  chain.erase(chain.begin(), chain.begin() + static_cast<ptrdiff_t>(fused));
  Binding value = std::any_of(chain.begin(), chain.end(), isSum)
                      ? bindTemporary(dst.desc)
                      : dst;
  bindings.emplace_back(DNNL_ARG_DST, value);
  addStep(primitive, std::move(bindings));
  for (const PostOp &postOp : chain)
    addSeparateStep(postOp, value, dst);
}

void KernelBuilder::addPostOpsAlone(Binding value) {
  const std::vector<PostOp> &chain = description.getChain("post_ops");
  Binding dst = bindDestination();
  for (const PostOp &postOp : chain)
    addSeparateStep(postOp, value, dst);
  if (std::none_of(chain.begin(), chain.end(), isSum))
    addReorder(value, dst);
}

std::unique_ptr<Kernel> KernelBuilder::finish() {
  for (const auto &[from, to] : finalReorders)
    addReorder(from, to);
  return std::make_unique<PrimitiveKernel>(std::move(kernel));
}
