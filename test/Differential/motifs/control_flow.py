"""Branches and loops around other motifs."""

import numpy as np
from builder import Builder, Value

from .registry import MOTIFS, motif


def add_any(g: Builder, x: Value) -> Value:
    fitting = [each for each in MOTIFS if each.ranks and x.rank in each.ranks]
    (drawn,) = g.choices(fitting, [each.weight for each in fitting])
    return drawn.add(g, x)


def add_of_same_rank(g: Builder, x: Value) -> Value:
    y = add_any(g, x)
    return y if y.rank == x.rank else x + y.op("Tanh").op("ReduceL2", keepdims=0).op("Tanh")


@motif(4)
def branch(g: Builder, x: Value) -> Value:
    """The sides may give different shapes. What follows fits the one that is taken."""
    sides = [
        g.subgraph([], lambda: [add_of_same_rank(g, x)] if g.chance(0.8) else [x]) for _ in range(2)
    ]
    (then_branch, _), (else_branch, _) = sides
    takes_first = g.chance(0.5)
    condition = (g.constant if g.chance(0.1) else g.feed)(np.array(takes_first))
    _, (taken,) = sides[0 if takes_first else 1]
    attributes = {"then_branch": then_branch, "else_branch": else_branch}
    return g.typed("If", [taken.shape], condition, **attributes)[0]


def step(g: Builder, state: Value, read: Value) -> list[Value]:
    """Returns the next state, and a result to stack. The tanh keeps errors from growing."""
    y = add_any(g, read)
    return [(y if y.shape == state.shape and g.chance(0.8) else state).op("Tanh"), y]


@motif(4, range(2, 5))
def loop(g: Builder, x: Value) -> Value:
    count, ends_early = g.randint(1, 3), g.chance(0.4)

    def add_body(index: Value, goes_on: Value, state: Value) -> list[Value]:
        more = index.op("Less", np.array(count - 1)) if ends_early else goes_on
        return [more, *step(g, state, state)]

    counter, flag = np.array(count + ends_early), np.array(True)
    body, (*_, stacked) = g.subgraph([counter, flag, np.empty(x.shape, np.float32)], add_body)
    limit = (g.feed if g.chance(0.5) else g.constant)(counter)
    shapes = [x.shape, [count, *stacked.shape]]
    state, _ = g.typed("Loop", shapes, limit, flag, x, body=body)
    return state


@motif(2, range(3, 6))
def scan(g: Builder, x: Value) -> Value:
    axis = g.randrange(x.rank)
    entry = np.empty([size for i, size in enumerate(x.shape) if i != axis], np.float32)
    body, (_, stacked) = g.subgraph([entry, entry], lambda state, row: step(g, state, state + row))
    start = x.op("ReduceMean", [axis], keepdims=0)
    attributes = {"scan_input_axes": [axis], "scan_input_directions": [g.randint(0, 1)]}
    shapes = [entry.shape, [x.shape[axis], *stacked.shape]]
    state, _ = g.typed("Scan", shapes, start, x, body=body, num_scan_inputs=1, **attributes)
    return state
