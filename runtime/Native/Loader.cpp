//===- Loader.cpp - What a native kernel is built from --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Native/Loader.h"

#include <algorithm>
#include <stdexcept>

using namespace nnopt::runtime;

static constexpr int64_t kCacheLine = 64;

Loader::Loader(const KernelSource &source)
    : description(source.description), routines(getRoutines()),
      threads(OpenMP::get().getMaxThreads()), source(source) {
  require(description.isOrdinary(), "f32 tensors without blocks");
}

void Loader::require(bool condition, const char *expectation) {
  if (!condition)
    throw std::invalid_argument(std::string("expected ") + expectation);
}

Dims Loader::getDims(const std::string &name) const {
  return description.getTensor(name).dims;
}

int64_t Loader::getSize(const std::string &name) const {
  int64_t size = 1;
  for (int64_t dim : getDims(name))
    size *= dim;
  return size;
}

Shape Loader::getShape(const std::string &name) const {
  Dims dims = getDims(name);
  require(dims.size() == 4, "images of four dimensions");
  return {dims[0], dims[1], dims[2], dims[3]};
}

bool Loader::hasChannelsLast(const std::string &name) const {
  return description.getTensor(name).order == "acdb";
}

const float *Loader::getConstant(const std::string &name) const {
  return static_cast<const float *>(source.getConstant(name));
}

Operand Loader::bind(const std::string &name) {
  if (!description.hasTensor(name))
    return {};
  const Description::Tensor &tensor = description.getTensor(name);
  const float *constant = getConstant(name);
  if (!constant) {
    usedBuffers.push_back(tensor.index);
    return {nullptr, static_cast<int64_t>(tensor.index), tensor.pitch};
  }
  require(!tensor.isPitched, "constants to be contiguous");
  int64_t size = getSize(name);
  return {keep(size, [&](float *to) { std::copy_n(constant, size, to); }), -1,
          tensor.pitch};
}

Operand Loader::bindImages(const std::string &name, const Shape &shape) {
  require(getShape(name) == shape && hasChannelsLast(name),
          "images of matching shapes, with channels last");
  return bind(name);
}

const float *Loader::keep(int64_t floats,
                          const std::function<void(float *)> &fill) {
  weights.push_back(source.pool.add(
      (floats + routines.lanes) * sizeof(float), [&](char *bytes) {
        auto *data = reinterpret_cast<float *>(bytes);
        fill(data);
        std::fill_n(data + floats, routines.lanes, 0.0F);
      }));
  return reinterpret_cast<const float *>(weights.back().get());
}

const float *Loader::keepRepeated(int64_t floats, float value) {
  return keep(floats, [&](float *to) { std::fill_n(to, floats, value); });
}

Partition Loader::divideRows(int64_t rows, int64_t floats) const {
  constexpr int64_t kTaskFloats = 8 << 10;
  return Partition::get(rows, kTaskFloats / floats,
                        rows * floats > kTaskFloats ? threads : 1);
}

Scratch Loader::reserveShared(int64_t floats) {
  Scratch scratch{scratchBytes};
  scratchBytes += roundUp(floats * int64_t{sizeof(float)}, kCacheLine);
  return scratch;
}

Scratch Loader::reservePerThread(int64_t floats) {
  // A page lies between the threads' parts, because hardware prefetchers work
  // within a page and would pull in another thread's cache lines.
  constexpr int64_t kGap = 1024;
  int64_t share = roundUp(floats, kCacheLine / sizeof(float)) + kGap;
  Scratch scratch = reserveShared(share * threads);
  scratch.perThread = share * sizeof(float);
  return scratch;
}

std::unique_ptr<Kernel> Loader::finish(std::unique_ptr<NativeKernel> kernel,
                                       const std::string &method) {
  kernel->usedBuffers = std::move(usedBuffers);
  kernel->keptWeights = std::move(weights);
  kernel->scratchBytes = scratchBytes;
  kernel->implementation = method + ':' + routines.name;
  return kernel;
}
