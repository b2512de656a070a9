//===- Constants.cpp - A kernel's packed constants ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Core/Constants.h"

#include <stdexcept>

using namespace nnopt::runtime;

Constants::Constants(const Description &description, const void *const *given,
                     WeightPool &pool)
    : given(given), pool(&pool) {
  for (const Description::Tensor &tensor : description.getTensors()) {
    isConstant.push_back(getGiven(tensor.index));
    if (isConstant.back() && (tensor.isWritten || tensor.isOpen))
      throw std::invalid_argument("'" + tensor.role + "' is " +
                                  (tensor.isWritten ? "written" : "open") +
                                  ", so it cannot be a constant");
  }
}

void Constants::finishLoad() {
  given = nullptr;
  pool = nullptr;
}

const PackedConstant *Constants::find(size_t tensor,
                                      std::string_view form) const {
  std::lock_guard lock(mutex);
  for (const auto &packed : forms)
    if (packed->tensor == tensor && packed->form == form)
      return packed.get();
  return nullptr;
}

std::vector<const PackedConstant *> Constants::getForms(size_t tensor) const {
  std::vector<const PackedConstant *> found;
  std::lock_guard lock(mutex);
  for (const auto &packed : forms)
    if (packed->tensor == tensor)
      found.push_back(packed.get());
  return found;
}

size_t Constants::countBytes() const {
  size_t bytes = 0;
  for (size_t tensor = 0; tensor < isConstant.size(); ++tensor)
    if (std::vector<const PackedConstant *> own = getForms(tensor);
        !own.empty())
      bytes += own.front()->bytes;
  return bytes;
}

const PackedConstant &Constants::pack(size_t tensor, std::string_view form,
                                      size_t bytes,
                                      const std::function<void(char *)> &fill) {
  std::lock_guard lock(mutex);
  if (const PackedConstant *packed = find(tensor, form))
    return *packed;
  Weight data = pool ? pool->add(bytes, fill) : WeightPool().add(bytes, fill);
  return *forms.emplace_back(
      new PackedConstant{tensor, std::string(form), std::move(data), bytes});
}
