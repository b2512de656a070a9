//===- Optimizers.cpp - The steps of gradient descent ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Formula.h"
#include "Import/ONNX/Handlers.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

namespace {
/// The learning rate, and the number of steps so far. Both are f64.
struct Schedule {
  Formula rate, steps;
};
} // namespace

/// Returns a tensor's new value, and updates its `states` from its `gradient`.
using Descent = Formula (*)(Node &node, const Schedule &schedule, Type element,
                            const Formula &tensor, const Formula &gradient,
                            MutableArrayRef<Formula> states);

static Formula descendAdagrad(Node &node, const Schedule &schedule,
                              Type element, const Formula &tensor,
                              const Formula &gradient,
                              MutableArrayRef<Formula> states) {
  Formula rate =
      schedule.rate / (schedule.steps * node.getFloat("decay_factor") + 1);
  states[0] = states[0] + gradient * gradient;
  return tensor -
         rate.to(element) * gradient /
             (states[0].apply<SqrtOp>() + node.getFloat("epsilon", 1e-6F));
}

static Formula descendAdam(Node &node, const Schedule &schedule, Type element,
                           const Formula &tensor, const Formula &gradient,
                           MutableArrayRef<Formula> states) {
  double alpha = node.getFloat("alpha", 0.9F),
         beta = node.getFloat("beta", 0.999F);
  states[0] = states[0] * alpha + gradient * (1 - alpha);
  states[1] = states[1] * beta + gradient * gradient * (1 - beta);
  auto getShare = [&](double decay) {
    return Formula(node,
                   node.createScalar(node.getBuilder().getF64Type(), decay))
                   .apply<PowOp>(schedule.steps) *
               -1 +
           1;
  };
  Formula rate =
      schedule.rate * getShare(beta).apply<SqrtOp>() / getShare(alpha);
  rate = rate.where(schedule.steps.is(Predicate::Gt, 0), schedule.rate)
             .to(element);
  Formula step = rate * states[0] /
                 (states[1].apply<SqrtOp>() + node.getFloat("epsilon", 1e-6F));
  return (tensor - step) * (1.0 - node.getFloat("norm_coefficient_post"));
}

static Formula descendMomentum(Node &node, const Schedule &schedule,
                               Type element, const Formula &tensor,
                               const Formula &gradient,
                               MutableArrayRef<Formula> states) {
  StringRef mode = node.getString("mode", "");
  if (mode != "standard" && mode != "nesterov")
    node.emitError() << "has the unknown mode '" << mode << "'";
  double alpha = node.getFloat("alpha");
  Formula damped = (gradient * node.getFloat("beta"))
                       .where(schedule.steps.is(Predicate::Gt, 0), gradient);
  states[0] = states[0] * alpha + damped;
  return tensor -
         schedule.rate.to(element) *
             (mode == "nesterov" ? gradient + states[0] * alpha : states[0]);
}

/// After the schedule come all the tensors, all their gradients, and then each
/// kind of state. The outputs are the same but for the gradients.
template <Descent Descend, size_t NumStates>
static LogicalResult importOptimizer(Node &node) {
  ArrayRef<Value> lists = node.getInputs().drop_front(2);
  size_t count = lists.size() / (NumStates + 2);
  if (lists.size() != count * (NumStates + 2) ||
      node.getOutputs().size() != count * (NumStates + 1))
    return node.emitError() << "expects " << NumStates + 2 << " inputs and "
                            << NumStates + 1 << " outputs for each tensor";
  Schedule schedule{Formula(node, getScalarInput(node, 0, "R")).toF64(),
                    Formula(node, getScalarInput(node, 1, "T")).toF64()};
  SmallVector<Value> results(node.getOutputs().size());
  for (size_t number : llvm::seq(count)) {
    Formula tensor(node, lists[number]);
    Formula gradient = tensor * node.getFloat("norm_coefficient") +
                       Formula(node, lists[count + number]);
    SmallVector<Formula, 2> states;
    for (size_t kind : llvm::seq(NumStates))
      states.emplace_back(node, lists[(kind + 2) * count + number]);
    results[number] =
        Descend(node, schedule, getElementTypeOrSelf(lists[number]), tensor,
                gradient, states)
            .getValue();
    for (size_t kind : llvm::seq(NumStates))
      results[(kind + 1) * count + number] = states[kind].getValue();
  }
  return node.setOutputs(results);
}

void nnopt::addOptimizerHandlers(HandlerTable &table) {
  constexpr StringRef kInputs = "R T inputs...";
  table["ai.onnx.preview.training.Adagrad"] =
      withoutSchema(kInputs, importOptimizer<descendAdagrad, 1>);
  table["ai.onnx.preview.training.Adam"] =
      withoutSchema(kInputs, importOptimizer<descendAdam, 2>);
  table["ai.onnx.preview.training.Momentum"] =
      withoutSchema(kInputs, importOptimizer<descendMomentum, 1>);
}
