//===- Recurrence.cpp - Lowers nn.recurrent -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The input is projected for all steps at once. The steps are then plain loops
// over elements, which allocate nothing.
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/Lowering.h"

using namespace mlir;
using namespace mlir::nn;

namespace {
/// The tensors that the loops update in place.
enum Carried : uint8_t { Output, Hidden, Sums, CellState };

/// Builds one step of one sequence, in one direction.
class CellBuilder {
public:
  CellBuilder(LinalgBuilder &b, RecurrentOp op, Value projected,
              int64_t direction, Value step, Value sequence, ValueRange carried)
      : b(b), op(op), projected(projected), size(op.getHiddenSize()),
        functions(op.getFunctions(direction)),
        direction(b.indexConstant(direction)), step(step), sequence(sequence),
        carried(carried) {}

  /// Returns the tensors after the step.
  SmallVector<Value> build();

private:
  /// Runs `body`, which may change `carried`, for each number below `count`.
  void forEach(int64_t count, function_ref<void(Value)> body);

  Value locate(int64_t gate, Value unit) { return b.add(unit, gate * size); }
  Value getInput(int64_t gate, Value unit) {
    int64_t rows = RecurrentOp::countGates(op.getCell()) * size;
    Value column = b.add(b.mul(direction, rows), locate(gate, unit));
    return b.extract(projected, {step, sequence, column});
  }
  Value getSum(int64_t gate, Value unit) {
    return b.extract(carried[Sums], locate(gate, unit));
  }
  Value getTotal(int64_t gate, Value unit) {
    return b.add(getInput(gate, unit), getSum(gate, unit));
  }
  Value getState(Carried state, Value unit) {
    return b.extract(carried[state], {direction, sequence, unit});
  }
  void setState(Carried state, Value unit, Value value) {
    carried[state] = b.insert(b.select(isActive, value, getState(state, unit)),
                              carried[state], {direction, sequence, unit});
  }

  /// Stores the product of a row of the weights and a vector as that row's sum.
  void multiplyRow(Value row, function_ref<Value(Value unit)> getElement);
  Value apply(GateFnAttr function, Value x);
  Value activate(size_t function, Value x);

  /// These return the unit's new hidden state.
  Value updateGru(Value unit);
  Value updateLstm(Value unit);

  LinalgBuilder &b;
  RecurrentOp op;
  Value projected;
  int64_t size;
  SmallVector<GateFnAttr, 3> functions;
  Value direction, step, sequence, isActive;
  SmallVector<Value> carried;
};
} // namespace

void CellBuilder::forEach(int64_t count, function_ref<void(Value)> body) {
  carried = b.iterateMany(b.getSizes(count), SmallVector<Value>(carried),
                          [&](ValueRange index, ValueRange tensors) {
                            carried = tensors;
                            body(index[0]);
                            return carried;
                          });
}

void CellBuilder::multiplyRow(Value row,
                              function_ref<Value(Value)> getElement) {
  Value sum =
      b.iterate(b.getSizes(size), b.constant(getComputeType(projected), 0),
                [&](ValueRange unit, Value sum) {
                  Value weight =
                      b.extract(op.getWeights(), {direction, row, unit[0]});
                  return b.add(sum, b.mul(weight, getElement(unit[0])));
                });
  carried[Sums] = b.insert(sum, carried[Sums], row);
}

Value CellBuilder::apply(GateFnAttr function, Value x) {
  auto applyKind = [&](ScalarKind kind, Value argument) {
    return b.apply(ScalarFnAttr::get(op.getContext(), kind, {}), argument, {});
  };
  double alpha = function.getParameter(0), beta = function.getParameter(1);
  switch (function.getKind()) {
  case GateKind::Affine:
    return b.add(b.mul(x, alpha), beta);
  case GateKind::ScaledTanh:
    return b.mul(applyKind(ScalarKind::Tanh, b.mul(x, beta)), alpha);
  case GateKind::Softsign:
    return b.div(x, b.add(applyKind(ScalarKind::Abs, x), 1));
  case GateKind::ThresholdedRelu:
    return b.select(b.isLess(x, alpha), 0, x);
  default:
    return b.apply(function.getScalarFn(), x, {});
  }
}

Value CellBuilder::activate(size_t function, Value x) {
  if (FloatAttr clip = op.getClipAttr())
    x = b.min(b.max(x, -clip.getValueAsDouble()), clip.getValueAsDouble());
  return apply(functions[function], x);
}

Value CellBuilder::updateGru(Value unit) {
  Value sum = getSum(2, unit);
  if (op.getResetBias())
    sum = b.add(sum, b.extract(op.getResetBias(), {direction, unit}));
  if (op.getCell() == Cell::LinearGru)
    sum = b.mul(sum, activate(0, getTotal(1, unit)));
  Value candidate = activate(1, b.add(sum, getInput(2, unit)));
  Value kept = activate(0, getTotal(0, unit));
  Value fresh = b.mul(b.sub(1, kept), candidate);
  return b.add(fresh, b.mul(kept, getState(Hidden, unit)));
}

Value CellBuilder::updateLstm(Value unit) {
  Value cell = getState(CellState, unit);
  auto getGate = [&](int64_t gate) {
    Value total = getTotal(gate, unit);
    if (Value peepholes = op.getPeepholes()) {
      Value weight = b.extract(peepholes, {direction, locate(gate, unit)});
      total = b.add(total, b.mul(weight, cell));
    }
    return activate(0, total);
  };
  Value taken = getGate(0);
  Value kept = op.getCell() == Cell::CoupledLstm ? b.sub(1, taken) : getGate(2);
  Value fresh = b.mul(taken, activate(1, getTotal(3, unit)));
  cell = b.add(fresh, b.mul(kept, cell));
  setState(CellState, unit, cell);
  Value shown = getGate(1);
  return b.mul(shown, apply(functions[2], cell));
}

SmallVector<Value> CellBuilder::build() {
  Value mask = op.getMask() ? b.extract(op.getMask(), {step, sequence})
                            : b.constant(getComputeType(projected), 1);
  isActive = b.compare(Predicate::Ne, mask, 0);

  Cell cell = op.getCell();
  int64_t gates = cell == Cell::Gru ? 2 : RecurrentOp::countGates(cell);
  forEach(gates * size, [&](Value row) {
    multiplyRow(row, [&](Value unit) { return getState(Hidden, unit); });
  });
  if (cell == Cell::Gru) {
    // The reset state takes the place of its gate's sums.
    forEach(size, [&](Value unit) {
      Value gate = activate(0, getTotal(1, unit));
      Value reset = b.mul(gate, getState(Hidden, unit));
      carried[Sums] = b.insert(reset, carried[Sums], locate(1, unit));
    });
    forEach(size, [&](Value row) {
      multiplyRow(locate(2, row), [&](Value unit) { return getSum(1, unit); });
    });
  }
  forEach(size, [&](Value unit) {
    Value hidden = cell == Cell::Rnn           ? activate(0, getTotal(0, unit))
                   : RecurrentOp::isLstm(cell) ? updateLstm(unit)
                                               : updateGru(unit);
    setState(Hidden, unit, hidden);
    carried[Output] = b.insert(b.select(isActive, hidden, 0), carried[Output],
                               {step, sequence, direction, unit});
  });
  return carried;
}

/// Returns a copy of `initial`, with zeros for the sequences that have no step.
static Value createInitialState(LinalgBuilder &b, RecurrentOp op, Value initial,
                                ArrayRef<OpFoldResult> sizes) {
  Type type = getComputeType(op.getInput());
  if (!initial)
    return b.zeros(sizes, type);
  if (!op.getMask()) {
    Value steps = b.materialize(b.getSizes(op.getInput())[0]);
    return b.map(sizes, type, {initial}, [&](ValueRange args) {
      return b.select(b.isEqual(steps, 0), 0, args[0]);
    });
  }
  Value hasSteps =
      b.reduce(b.zeros(sizes[1], type),
               {{op.getMask(), {b.loop(1), b.loop(0)}}}, [&](ValueRange args) {
                 return b.select(b.isEqual(args[0], 0), args[1], 1);
               });
  return b.map(sizes, type, {initial, {hasSteps, {b.loop(1)}}},
               [&](ValueRange args) {
                 return b.select(b.isEqual(args[1], 0), 0, args[0]);
               });
}

static SmallVector<Value> lowerRecurrent(LinalgBuilder &b, RecurrentOp op) {
  Type type = getComputeType(op.getInput());
  Sizes input = b.getSizes(op.getInput());
  Sizes weights = b.getSizes(op.getWeights());
  Sizes state = {weights[0], input[1], weights[2]};
  SmallVector<Value> carried = {
      b.empty({input[0], input[1], weights[0], weights[2]}, type),
      createInitialState(b, op, op.getInitialHidden(), state),
      b.empty(weights[1], type)};
  if (op.getFinalCell())
    carried.push_back(createInitialState(b, op, op.getInitialCell(), state));

  if (!isEmpty(op.getOutput().getType())) {
    Value projected = op.createProjection(b.getRewriter());
    Value last = b.sub(b.materialize(input[0]), 1);
    for (int64_t direction : llvm::seq(op.getDirections()))
      carried = b.iterateMany({input[0], input[1]}, carried,
                              [&](ValueRange index, ValueRange tensors) {
                                bool goesBack =
                                    direction == 1 || op.getReverse();
                                Value step =
                                    goesBack ? b.sub(last, index[0]) : index[0];
                                return CellBuilder(b, op, projected, direction,
                                                   step, index[1], tensors)
                                    .build();
                              });
  }
  carried.erase(carried.begin() + Sums);
  return carried;
}

void nn::populateRecurrenceLowerings(RewritePatternSet &patterns) {
  addLowerings(patterns, lowerRecurrent);
}
