//===- OpenKernel.cpp - Runs one kernel at many sizes ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OpenKernel.h"

#include <cmath>
#include <list>

using namespace nnopt::test;

NNOptRtStatus nnopt::test::invoke(const Context &context,
                                  const std::function<void()> &body,
                                  const NNOptRtCall &call,
                                  int32_t *brokeAssumption) {
  void *table[] = {const_cast<std::function<void()> *>(&body)};
  int32_t ignored;
  return nnoptRtInvoke(
      context.get(),
      [](NNOptRtContext *running, void *const *buffers) {
        (*static_cast<std::function<void()> *>(buffers[0]))();
        return nnoptRtFinishRun(running);
      },
      table, &call, brokeAssumption ? brokeAssumption : &ignored);
}

void OpenKernel::load(const std::vector<Operand> &operands, const Lists &lists,
                      const Index &typical) {
  std::string text = primitive;
  int holes = 0;
  auto append = [&](const Index &values, char separator, bool isOpen) {
    for (int64_t value : values)
      text += (isOpen ? "$" + std::to_string(holes++) : std::to_string(value)) +
              separator;
    text.pop_back();
  };
  std::list<std::vector<float>> copies;
  std::vector<const void *> constants;
  for (const auto &[role, tensor, given] : operands) {
    text += " %" + role + "=f32:";
    append(tensor.dims, 'x', given == Given::AtRun);
    text += ":" + tensor.order;
    constants.push_back(given == Given::AtLoad
                            ? copies.emplace_back(tensor.data).data()
                            : nullptr);
  }
  for (const auto &[name, values] : lists) {
    text += " " + name + "=";
    append(values, ',', /*isOpen=*/true);
  }
  text += " typical=";
  append(typical, ',', /*isOpen=*/false);
  nnoptRtAddKernel(model.get(), (text + " " + options).c_str(),
                   constants.data());
  // A kernel that went back to the caller's constants would find these.
  for (std::vector<float> &copy : copies)
    std::fill(copy.begin(), copy.end(), NAN);
  ownContext = createContext(model);
}

void OpenKernel::run(const std::vector<Operand> &operands, const Lists &lists,
                     const Context *context) {
  Index sizes;
  std::vector<void *> buffers;
  for (const auto &[role, tensor, given] : operands) {
    buffers.push_back(given == Given::AtRun ? tensor.data.data() : nullptr);
    if (given == Given::AtRun)
      sizes.insert(sizes.end(), tensor.dims.begin(), tensor.dims.end());
  }
  for (const auto &[name, values] : lists)
    sizes.insert(sizes.end(), values.begin(), values.end());
  if (!ownContext)
    load(operands, lists, sizes);
  const Context &used = context ? *context : ownContext;
  if (invoke(used, [&] {
        nnoptRtExecuteSized(used.get(), 0, buffers.data(), sizes.data());
      }) != NNOptRtSuccess)
    throw std::runtime_error(nnoptRtGetLastError());
}
