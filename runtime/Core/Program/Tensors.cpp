//===- Tensors.cpp - The inputs and outputs of a run ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Core/Program/Tensors.h"

#include <cstring>
#include <stdexcept>

using namespace nnopt::runtime;

static std::string formatSizes(const int64_t *sizes, size_t rank,
                               bool marksOpen = false) {
  std::string text;
  for (size_t i = 0; i < rank; ++i)
    text +=
        (i == 0 ? "" : "x") +
        (marksOpen && sizes[i] == kOpenSize ? "?" : std::to_string(sizes[i]));
  return rank == 0 ? "scalar" : text;
}

double nnopt::runtime::countElements(const NNOptRtTensor &tensor) {
  double elements = 1;
  for (size_t i = 0; i < tensor.rank; ++i)
    elements *= double(std::max<int64_t>(tensor.shape[i], 1));
  return elements;
}

void nnopt::runtime::checkInput(const Manifest::Tensor &spec,
                                const NNOptRtTensor &tensor) {
  auto refuse = [&](const std::string &cause) {
    throw std::invalid_argument("input '" + spec.name + "' " + cause);
  };
  auto refuseShape = [&] {
    refuse("must have the shape " +
           formatSizes(spec.shape.data(), spec.shape.size(), true) + ", not " +
           (tensor.rank > NNOPT_RT_MAX_RANK
                ? "one of rank " + std::to_string(tensor.rank)
                : formatSizes(tensor.shape, tensor.rank)));
  };
  if (tensor.rank != spec.shape.size())
    refuseShape();

  bool isEmpty = false;
  for (size_t i = 0; i < tensor.rank; ++i) {
    int64_t size = tensor.shape[i];
    if (size < 0 || (spec.shape[i] != kOpenSize && spec.shape[i] != size))
      refuseShape();

    isEmpty |= size == 0;
  }
  if (countElements(tensor) > kMaxTensorElements)
    refuse("passes the limit of 2^40 elements");
  if (!tensor.data && (!isEmpty || tensor.capacity != 0))
    throw std::invalid_argument("the buffer of '" + spec.name + "' is null");
}

std::string
nnopt::runtime::describeOpenInputs(const std::vector<Manifest::Tensor> &specs,
                                   const NNOptRtTensor *inputs) {
  // A decoder's many caches are all alike, and would bury the other inputs.
  constexpr size_t kMaxNames = 3;
  struct Group {
    std::string shape, names;
    size_t count;
  };
  std::vector<Group> groups;
  for (size_t i = 0; i < specs.size(); ++i) {
    if (!isOpen(specs[i].shape))
      continue;
    std::string shape = formatSizes(inputs[i].shape, inputs[i].rank);
    std::string name = "'" + specs[i].name + "'";
    auto group = std::find_if(groups.begin(), groups.end(),
                              [&](Group &old) { return old.shape == shape; });
    if (group == groups.end())
      groups.push_back({shape, name, 1});
    else if (++group->count <= kMaxNames)
      group->names += ", " + name;
  }

  std::string text;
  for (const Group &group : groups) {
    text += (group.count == 1 ? "; input " : "; inputs ") + group.names;
    if (group.count > kMaxNames)
      text += " and " + std::to_string(group.count - kMaxNames) + " more";
    text += (group.count == 1 ? " is " : " are ") + group.shape;
  }
  return text;
}

Rows::Rows(const NNOptRtTensor &tensor, size_t axis, size_t elementBytes)
    : data(static_cast<char *>(tensor.data)), entries(tensor.shape[axis]),
      capacity(std::max<size_t>(tensor.capacity, entries)),
      entryBytes(elementBytes) {
  for (size_t i = 0; i < tensor.rank; ++i)
    if (i != axis)
      (i < axis ? count : entryBytes) *= tensor.shape[i];
}

void Rows::copyTo(const Rows &to, NNOptRtContext *context) const {
  // Threads share the bytes and not the rows, of which there may be just one.
  NNOptRtTask copyBytes = [](int64_t begin, int64_t end, void *captures) {
    auto &[from, to] = *static_cast<std::pair<Rows, Rows> *>(captures);
    size_t length = from.entries * from.entryBytes;
    size_t row = begin / length, offset = begin % length;
    for (size_t left = end - begin; left > 0; ++row, offset = 0) {
      size_t bytes = std::min(left, length - offset);
      std::memcpy(to.data + row * to.capacity * to.entryBytes + offset,
                  from.data + row * from.capacity * from.entryBytes + offset,
                  bytes);
      left -= bytes;
    }
  };
  constexpr int64_t kMinSharedBytes = 64 << 10;
  std::pair ends(*this, to);
  auto bytes = static_cast<int64_t>(count * entries * entryBytes);
  if (bytes >= kMinSharedBytes)
    nnoptRtParallelFor(context, bytes, copyBytes, &ends);
  else if (bytes > 0)
    copyBytes(0, bytes, &ends);
}
