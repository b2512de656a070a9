//===- Chain.cpp - Elementwise steps beside a native kernel ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Native/Chain.h"

#include <algorithm>
#include <utility>

using namespace nnopt::runtime;

static Formula getClip(const Routines &routines) {
  return routines.findFormula("eltwise_clip_v2");
}

Stage nnopt::runtime::getStage(const PostOp &step, const Routines &routines) {
  // A kernel can clip in its registers.
  if (step.algorithm == "eltwise_relu" && step.alpha == 0)
    return {{}, {}, getClip(routines), 0, kInfinity};
  Formula formula = routines.findFormula(step.algorithm.c_str());
  Loader::require(formula != kIdentity, "a function that native kernels have");
  return {{}, {}, formula, step.alpha, step.beta};
}

Chain::Broadcast Chain::bind(Loader &loader, std::string_view name) const {
  if (loader.isConstant(name) && loader.getSize(name) == 1)
    return {{loader.repeat(name, shape.channels)}};
  Shape own = loader.getShape(name);
  if (own.getPixels() != 1 || own == shape) {
    Operand operand =
        loader.bindImages(name, {own.images == 1 ? 1 : shape.images,
                                 shape.channels, shape.height, shape.width});
    // To broadcast one image over the batch, the offset steps back by one
    // image's size for each image.
    return {operand,
            own.images < shape.images ? -shape.getPixels() * operand.pitch : 0};
  }
  Operand operand = loader.bindImages(
      name, {own.images == 1 ? 1 : shape.images, shape.channels, 1, 1});
  int64_t pitch = std::exchange(operand.pitch, 0);
  return {operand, own.images == 1 ? 0 : pitch};
}

Chain::Chain(Loader &loader, std::string_view name, const Shape &shape)
    : routines(&loader.routines), shape(shape) {
  for (const PostOp &step : loader.description.getChain(name)) {
    bool isSum = step.kind == PostOp::Kind::Sum;
    Loader::require(!isSum || (stages.empty() && name == "post_ops"),
                    "a sum to be the first post-op");
    hasSum |= isSum;
    bool divides = step.algorithm == "binary_div";
    bool scales = divides || step.algorithm == "binary_mul";
    bool adds = isSum || step.algorithm == "binary_add";
    if (stages.empty() || scales || stages.back().stage.divides ||
        stages.back().stage.formula != kIdentity ||
        (adds && stages.back().addend.operand))
      stages.emplace_back();
    BoundStage &last = stages.back();
    last.stage.divides = divides;
    if (scales)
      last.scale = bind(loader, step.operand);
    else if (adds)
      last.addend =
          bind(loader, isSum ? "dst" : std::string_view(step.operand));
    else
      last.stage = getStage(step, *routines);
    variesByImage |= last.scale.imageStride || last.addend.imageStride;
  }
}

const float *Chain::bindBias(Loader &loader, std::string_view name,
                             int64_t channels) {
  Loader::require(
      !loader.description.hasTensor(name) ||
          (loader.isConstant(name) && loader.getSize(name) == channels),
      "a constant bias for each channel");
  return loader.bind(name).constant;
}

Chain Chain::getEpilogue(Loader &loader, std::string_view name,
                         const Shape &shape, std::string_view bias) {
  Chain chain(loader, name, shape);
  chain.bias = bindBias(loader, bias, shape.channels);
  if (chain.stages.empty())
    return chain;
  BoundStage &first = chain.stages.front();
  if (first.scale.operand || first.addend.imageStride != 0)
    return chain;
  std::swap(chain.inRegisters.addend, first.addend);
  if (first.stage.formula == getClip(loader.routines))
    std::swap(chain.inRegisters.stage, first.stage);
  if (first.stage.formula == kIdentity)
    chain.stages.erase(chain.stages.begin());
  return chain;
}

ConstRows Chain::Broadcast::get(const Memory &memory, int64_t image,
                                int64_t row, int64_t channel) const {
  return operand.get(memory).from(0, image * imageStride + row * operand.pitch +
                                         channel);
}

Finish Chain::getFinish(const Memory &memory, int64_t row,
                        int64_t channel) const {
  Finish finish{bias ? bias + channel : nullptr,
                inRegisters.addend.get(memory, 0, row, channel)};
  if (inRegisters.stage.formula != kIdentity) {
    finish.low = inRegisters.stage.alpha;
    finish.high = inRegisters.stage.beta;
  }
  return finish;
}

void Chain::apply(const Memory &memory, ConstRows src, Rows dst, Range rows,
                  Range channels) const {
  if (stages.empty() && src.data != dst.data)
    routines->applyStage({}, src, dst, rows.size(), channels.size());
  for (int64_t row = rows.begin; !stages.empty() && row < rows.end;) {
    int64_t end = variesByImage
                      ? std::min(rows.end, roundUp(row + 1, shape.getPixels()))
                      : rows.end;
    applySpaced(memory, src.from(row - rows.begin), dst.from(row - rows.begin),
                row, end - row, /*step=*/1, channels);
    row = end;
  }
}

void Chain::applySpaced(const Memory &memory, ConstRows src, Rows dst,
                        int64_t row, int64_t count, int64_t step,
                        Range channels) const {
  int64_t image = variesByImage ? row / shape.getPixels() : 0;
  src = src.every(step);
  dst = dst.every(step);
  for (const BoundStage &bound : stages) {
    Stage stage = bound.stage;
    stage.scale =
        bound.scale.get(memory, image, row, channels.begin).every(step);
    stage.addend =
        bound.addend.get(memory, image, row, channels.begin).every(step);
    routines->applyStage(stage, std::exchange(src, dst), dst, count,
                         channels.size());
  }
}
