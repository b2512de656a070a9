//===- Recurrence.cpp - The steps of a recurrent layer --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each gate of each direction has a packed matrix, which stays in a core's
// cache from step to step. A plan generates no code, so a new length or batch
// costs nothing.
//
//===----------------------------------------------------------------------===//

#include "Native/Cells.h"
#include "Native/Factories.h"
#include "Native/PackedMatrix.h"

using namespace nnopt::runtime;

/// Fewer multiplications than this take less time than waking the threads.
static constexpr int64_t kMinSharedProducts = 128 << 10;

/// A product of fewer rows than this waits for its weights, so to share out
/// those rows gains little.
static constexpr int64_t kMinOwnSequences = 4;

namespace {
/// The sizes of a layer, checked against each other.
struct LayerSizes {
  explicit LayerSizes(const Loader &loader) {
    const Dims &dims = loader.description.getTensor("dst").dims;
    Loader::require(
        dims.size() == 4 && (dims[2] == 1 || dims[2] == 2) && dims[3] > 0,
        "'dst' to have steps, a batch, 1 or 2 directions and units");
    std::tie(steps, batch, directions, hidden) =
        std::tie(dims[0], dims[1], dims[2], dims[3]);
  }

  int64_t steps, batch, directions, hidden;
};

class Recurrence : public NativeKernel, LayerSizes {
public:
  explicit Recurrence(Loader &loader);

  void run(const Memory &memory) const override;

private:
  /// Some sequences of one direction, and some panels of their hidden units.
  struct Share {
    int64_t direction;
    Range sequences, panels;
  };

  /// A GRU needs the whole reset state before it can go on.
  enum class Phase { Reset, Update };

  void pack(const float *given, float *matrices) const;
  Share getShare(int64_t task) const;

  /// Returns the share's first sequence, in a tensor of the states' shape.
  Rows locate(float *states, const Share &share) const {
    return Rows{states, hidden}.from(share.direction * batch +
                                     share.sequences.begin);
  }
  /// Returns the hidden state after `count` steps. Two buffers take turns.
  Rows getHidden(const Memory &memory, const Share &share,
                 int64_t count) const {
    return locate((steps - count) % 2 == 0 ? finalHidden.get(memory).data
                                           : otherHidden.get(memory),
                  share);
  }
  Rows getCell(const Memory &memory, const Share &share) const {
    return locate(finalCell ? finalCell.get(memory).data
                            : resetHidden.get(memory),
                  share);
  }
  int64_t getTime(const Share &share, int64_t step) const {
    return isReversed || share.direction == 1 ? steps - 1 - step : step;
  }
  bool isActive(const Memory &memory, int64_t time, int64_t sequence) const {
    return !mask || mask.get(memory).data[time * batch + sequence] != 0;
  }

  void start(const Memory &memory, const Share &share) const;
  void compute(const Memory &memory, const Share &share, int64_t step,
               Phase phase) const;
  void advance(const Memory &memory, const Share &share, int64_t step,
               Phase phase) const;

  /// Calls `body` with each step and each of its phases, in order.
  template <typename Body>
  void forEachPhase(Body body) const {
    for (int64_t step = 0; step < steps; ++step) {
      if (cells[0].getKind() == Cell::Kind::Gru)
        body(step, Phase::Reset);
      body(step, Phase::Update);
    }
  }

  Cell cells[2];
  int64_t gates;
  bool isReversed;
  /// That of one gate's weights in one direction.
  PackedLayout layout;
  /// The packed weights, or null if each run must pack them.
  const float *packed = nullptr;
  Operand src, weights, resetBias, peepholes, initialHidden, initialCell, mask;
  Operand dst, finalHidden, finalCell;
  Scratch repacked, sums, otherHidden, resetHidden;
  Partition bySequence, byPanel;
  bool isShared;
};
} // namespace

Recurrence::Recurrence(Loader &loader)
    : LayerSizes(loader), isReversed(loader.description.hasOption("reverse")),
      layout(loader.routines, hidden, hidden) {
  for (int64_t direction = 0; direction < directions; ++direction)
    cells[direction] = Cell(loader, direction, directions);
  gates = cells[0].getGates();

  const Description &description = loader.description;
  auto check = [&](const char *role, std::initializer_list<int64_t> shape) {
    const Description::Tensor &tensor = description.getTensor(role);
    Loader::require(
        std::equal(shape.begin(), shape.end(), tensor.dims.begin(),
                   tensor.dims.end()) &&
            std::is_sorted(tensor.order.begin(), tensor.order.end()) &&
            !tensor.isPitched,
        "plain tensors of the shapes that a recurrent layer has");
  };
  auto bindPlain = [&](const char *role, std::initializer_list<int64_t> shape) {
    if (description.hasTensor(role))
      check(role, shape);
    return loader.bind(role);
  };
  src = bindPlain("src", {steps, batch, directions * gates * hidden});
  resetBias = bindPlain("reset_bias", {directions, hidden});
  peepholes = bindPlain("peepholes", {directions, 3 * hidden});
  initialHidden = bindPlain("src_iter", {directions, batch, hidden});
  initialCell = bindPlain("src_iter_c", {directions, batch, hidden});
  mask = bindPlain("mask", {steps, batch});
  dst = bindPlain("dst", {steps, batch, directions, hidden});
  finalHidden = bindPlain("dst_iter", {directions, batch, hidden});
  finalCell = bindPlain("dst_iter_c", {directions, batch, hidden});
  Loader::require(cells[0].getKind() == Cell::Kind::Lstm
                      ? static_cast<bool>(finalCell)
                      : !finalCell && !initialCell && !peepholes,
                  "a cell state in an LSTM, and only there");

  check("weights", {directions, gates * hidden, hidden});
  int64_t floats = directions * gates * layout.getSize();
  if (loader.isConstant("weights")) {
    packed =
        loader.pack("weights", "gates", floats,
                    [&](const float *given, float *to) { pack(given, to); });
  } else {
    weights = loader.bind("weights");
    repacked = loader.reserveShared(floats);
  }
  int64_t states = directions * batch * hidden;
  sums = loader.reserveShared(gates * states);
  otherHidden = loader.reserveShared(states);
  resetHidden = loader.reserveShared(states);

  // Threads that have their own directions and sequences never wait for each
  // other. Those that share the units do so at each step, but each of them
  // keeps only a part of the weights in its cache.
  int64_t threads = divideUp(loader.threads, directions);
  double products = static_cast<double>(gates * hidden * hidden) * batch;
  bool sharesUnits = products >= kMinSharedProducts && layout.getPanels() > 1;
  int64_t groups = std::clamp<int64_t>(
      sharesUnits ? batch / kMinOwnSequences : batch, 1, threads);
  bySequence = {batch, groups};
  byPanel = {layout.getPanels(),
             sharesUnits ? std::min(threads / groups, layout.getPanels()) : 1};
  isShared = products * steps * directions >= kMinSharedProducts;
}

void Recurrence::pack(const float *given, float *matrices) const {
  runTasks(directions * gates, [&](int64_t matrix) {
    for (int64_t panel = 0; panel < layout.getPanels(); ++panel)
      layout.pack(matrices + matrix * layout.getSize(), panel,
                  given + matrix * hidden * hidden, /*rowStride=*/1,
                  /*columnStride=*/hidden);
  });
}

Recurrence::Share Recurrence::getShare(int64_t task) const {
  int64_t group = task / byPanel.parts;
  return {group / bySequence.parts, bySequence[group % bySequence.parts],
          byPanel[task % byPanel.parts]};
}

void Recurrence::start(const Memory &memory, const Share &share) const {
  for (int64_t row = 0; row < share.sequences.size(); ++row) {
    int64_t time = 0;
    while (time < steps && !isActive(memory, time, share.sequences.begin + row))
      ++time;
    auto initialize = [&](const Operand &initial, Rows state) {
      if (initial && time < steps)
        std::copy_n(locate(initial.get(memory).data, share)[row], hidden,
                    state[row]);
      else
        std::fill_n(state[row], hidden, 0.0F);
    };
    initialize(initialHidden, getHidden(memory, share, 0));
    if (finalCell)
      initialize(initialCell, getCell(memory, share));
  }
}

/// All the share's sequences are active.
void Recurrence::compute(const Memory &memory, const Share &share, int64_t step,
                         Phase phase) const {
  const Cell &cell = cells[share.direction];
  Range units = layout.getColumns(share.panels);
  int64_t width = gates * hidden;
  auto getVector = [&](const Operand &operand, int64_t size) {
    return ConstRows{operand.get(memory).data}.from(0, share.direction * size +
                                                           units.begin);
  };
  Rows previous = getHidden(memory, share, step), kept = getCell(memory, share);
  CellBlock block{
      share.sequences.size(),
      units.size(),
      hidden,
      Rows{sums.get(memory), width}.from(
          share.direction * batch + share.sequences.begin, units.begin),
      src.get(memory).from(getTime(share, step) * batch + share.sequences.begin,
                           share.direction * width + units.begin),
      previous.from(0, units.begin),
      getHidden(memory, share, step + 1).from(0, units.begin),
      kept.from(0, units.begin),
      getVector(peepholes, 3 * hidden),
      getVector(resetBias, hidden)};

  bool followsReset =
      cell.getKind() == Cell::Kind::Gru && phase == Phase::Update;
  Range due{followsReset ? 2 : 0, phase == Phase::Reset ? 2 : gates};
  const float *matrices = packed ? packed : repacked.get(memory);
  for (int64_t index = 0; index < due.size(); ++index) {
    // Every other step starts with the weights that the cache has last seen.
    int64_t gate = step % 2 == 0 ? due.begin + index : due.end - 1 - index;
    const float *matrix =
        matrices + (share.direction * gates + gate) * layout.getSize();
    Product product{followsReset ? kept : previous, block.getGate(gate),
                    block.rows, hidden};
    if (cell.getKind() != Cell::Kind::LinearGru || gate < 2)
      product.finish.addend = block.inputs.from(0, gate * hidden);
    layout.multiply(product, {matrix, share.panels, /*next=*/matrix});
  }
  if (phase == Phase::Reset)
    cell.reset(block);
  else
    cell.update(block);
}

void Recurrence::advance(const Memory &memory, const Share &share, int64_t step,
                         Phase phase) const {
  int64_t time = getTime(share, step);
  for (int64_t first = share.sequences.begin; first < share.sequences.end;) {
    int64_t end = first;
    while (end < share.sequences.end && isActive(memory, time, end))
      ++end;
    if (end > first)
      compute(memory, {share.direction, {first, end}, share.panels}, step,
              phase);
    first = end + 1;
  }
  if (phase == Phase::Reset)
    return;

  Range units = layout.getColumns(share.panels);
  Rows previous = getHidden(memory, share, step).from(0, units.begin);
  Rows next = getHidden(memory, share, step + 1).from(0, units.begin);
  for (int64_t row = 0; row < share.sequences.size(); ++row) {
    int64_t sequence = share.sequences.begin + row;
    float *output =
        dst.get(
            memory)[(time * batch + sequence) * directions + share.direction] +
        units.begin;
    if (isActive(memory, time, sequence)) {
      std::copy_n(next[row], units.size(), output);
    } else {
      std::copy_n(previous[row], units.size(), next[row]);
      std::fill_n(output, units.size(), 0.0F);
    }
  }
}

void Recurrence::run(const Memory &memory) const {
  if (batch == 0)
    return;
  if (!packed)
    pack(weights.get(memory).data, repacked.get(memory));

  int64_t tasks = directions * bySequence.parts * byPanel.parts;
  if (byPanel.parts > 1) {
    for (int64_t task = 0; task < tasks; task += byPanel.parts)
      start(memory, getShare(task));
    return forEachPhase([&](int64_t step, Phase phase) {
      runTasks(tasks, [&](int64_t task) {
        advance(memory, getShare(task), step, phase);
      });
    });
  }
  auto runShare = [&](int64_t task) {
    Share share = getShare(task);
    start(memory, share);
    forEachPhase([&](int64_t step, Phase phase) {
      advance(memory, share, step, phase);
    });
  };
  if (isShared)
    return runTasks(tasks, runShare);
  for (int64_t task = 0; task < tasks; ++task)
    runShare(task);
}

std::unique_ptr<Kernel> nnopt::runtime::buildNativeRecurrence(Loader &loader) {
  return loader.finish(std::make_unique<Recurrence>(loader), "recurrence");
}
