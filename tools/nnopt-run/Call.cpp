//===- Call.cpp - Runs a model on arrays ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Call.h"

using namespace mlir;
using namespace mlir::nnopt;

llvm::Expected<Call> Call::create(const Executable &executable,
                                  ArrayRef<Array> inputs) {
  llvm::Expected<Executable::Context> context = executable.createContext();
  if (!context)
    return context.takeError();

  Call call(executable, std::move(*context));
  for (const Array &input : inputs) {
    NNOptRtTensor &tensor = call.inputs.emplace_back();
    tensor.data = input.getBytes().data();
    tensor.rank = input.getSpec().shape.size();
    llvm::copy(input.getSpec().shape, tensor.shape);
  }
  return call;
}

llvm::Error Call::run(std::vector<double> *layerSeconds) {
  auto allocate = [&](size_t output, const NNOptRtTensor &tensor,
                      size_t) -> void * {
    std::optional<Array> &array = arrays[output];
    ArrayRef shape(tensor.shape, tensor.rank);
    if (!array || ArrayRef(array->getSpec().shape) != shape)
      array = llvm::expectedToOptional(
          Array::allocate({specs[output].name, specs[output].type, shape}));
    return array ? array->getBytes().data() : nullptr;
  };
  return context.runSized(inputs, outputs, allocate, layerSeconds);
}

std::vector<Array> Call::takeOutputs() {
  std::vector<Array> taken;
  for (std::optional<Array> &array : arrays)
    if (array)
      taken.push_back(*std::exchange(array, std::nullopt));
  return taken;
}
