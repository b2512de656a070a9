//===- Loader.cpp - What a native kernel is built from --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Native/Loader.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>

using namespace nnopt::runtime;

static constexpr int64_t kCacheLine = 64;

Loader::Loader(const KernelSource &source)
    : description(source.description), routines(getRoutines()),
      threads(OpenMP::get().getMaxThreads()), source(source) {
  usedBuffers.reserve(description.getTensors().size());
}

void Loader::require(bool condition, const char *expectation) {
  if (!condition)
    throw std::invalid_argument(std::string("expected ") + expectation);
}

int64_t Loader::getSize(std::string_view name) const {
  return description.getTensor(name).getElements();
}

Shape Loader::getShape(std::string_view name) const {
  const Dims &dims = description.getTensor(name).dims;
  require(dims.size() == 4, "images of four dimensions");
  return {dims[0], dims[1], dims[2], dims[3]};
}

bool Loader::hasChannelsLast(std::string_view name) const {
  return description.getTensor(name).order == "acdb";
}

Operand Loader::bind(std::string_view name, ElementType type) {
  if (!description.hasTensor(name))
    return {};
  const Description::Tensor &tensor = description.getTensor(name);
  require(tensor.type == type && !tensor.block,
          "each tensor to have its role's type, and no blocks");
  int64_t size = tensor.getBytes();
  if (!source.constants.has(tensor.index)) {
    if (size > 0)
      usedBuffers.push_back(tensor.index);
    return {nullptr, static_cast<int64_t>(tensor.index), tensor.pitch};
  }
  require(!tensor.isPitched, "constants to be contiguous");
  return {pack(name, "plain", divideUp(size, sizeof(float)),
               [&](const float *from, float *to) {
                 to[size / sizeof(float)] = 0;
                 std::memcpy(to, from, size);
               }),
          -1, tensor.pitch};
}

Operand Loader::bindImages(std::string_view name, const Shape &shape,
                           ElementType type) {
  require(getShape(name) == shape && hasChannelsLast(name),
          "images of matching shapes, with channels last");
  return bind(name, type);
}

Operand Loader::bindScalar(std::string_view name, ElementType type) {
  require(getSize(name) == 1, "one element in each scalar");
  return bind(name, type);
}

const float *
Loader::packNew(size_t tensor, std::string_view form, int64_t floats,
                const std::function<void(const float *, float *)> &fill) {
  const auto *given =
      static_cast<const float *>(source.constants.getGiven(tensor));
  require(given, "constants to be packed alike at all sizes");
  auto write = [&](char *bytes) {
    auto *data = reinterpret_cast<float *>(bytes);
    fill(given, data);
    std::fill_n(data + floats, routines.lanes, 0.0F);
  };
  return reinterpret_cast<const float *>(
      source.constants
          .pack(tensor, form, (floats + routines.lanes) * sizeof(float), write)
          .data.get());
}

const float *Loader::repeat(std::string_view name, int64_t floats) {
  require(description.getTensor(name).type == ElementType::F32,
          "an operand of f32");
  // The number of channels may be open, and then more than was typical.
  const PackedConstant *packed =
      source.constants.find(description.getTensor(name).index, "repeated");
  if (packed && packed->bytes < (floats + routines.lanes) * sizeof(float))
    return ownConstants
        .emplace_back(floats + routines.lanes,
                      *reinterpret_cast<const float *>(packed->data.get()))
        .data();
  constexpr int64_t kMaxTypicalChannels = 1 << 14;
  if (source.isTrial())
    floats = std::min(floats, kMaxTypicalChannels);
  return pack(name, "repeated", floats, [&](const float *from, float *to) {
    std::fill_n(to, floats, *from);
  });
}

const float *Loader::getZeros(std::string_view name, int64_t floats) {
  return pack(name, "zeros", floats,
              [&](const float *, float *to) { std::fill_n(to, floats, 0.0F); });
}

Partition Loader::divideRows(int64_t rows, int64_t floats) const {
  constexpr int64_t kTaskFloats = 8 << 10;
  return Partition::get(rows, kTaskFloats / std::max<int64_t>(floats, 1),
                        rows * floats > kTaskFloats ? threads : 1);
}

Scratch Loader::reserveShared(int64_t floats) {
  if (source.isTrial())
    return {};
  if (floats < 0 || floats > kMaxSize)
    throw std::bad_alloc();
  Scratch scratch{scratchBytes};
  scratchBytes += roundUp(floats * int64_t{sizeof(float)}, kCacheLine);
  return scratch;
}

Scratch Loader::reservePerThread(int64_t floats) {
  // A page lies between the threads' parts, because hardware prefetchers work
  // within a page and would pull in another thread's cache lines.
  constexpr int64_t kGap = 1024;
  int64_t share = roundUp(floats, kCacheLine / sizeof(float)) + kGap;
  Scratch scratch = reserveShared(floats > kMaxSize ? floats : share * threads);
  scratch.perThread = share * sizeof(float);
  return scratch;
}

std::unique_ptr<Kernel> Loader::finish(std::unique_ptr<NativeKernel> kernel,
                                       std::string_view method,
                                       const char *isa) {
  kernel->usedBuffers = std::move(usedBuffers);
  for (const std::vector<float> &constant : ownConstants)
    kernel->planBytes += constant.size() * sizeof(float);
  kernel->ownConstants = std::move(ownConstants);
  kernel->scratchBytes = scratchBytes;
  if (source.constants.isLoading())
    kernel->implementation =
        std::string(method) + ':' + (isa ? isa : routines.name);
  return kernel;
}
