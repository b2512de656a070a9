"""Makes a case from a seed, and from nothing else."""

import dataclasses

import onnx
import opening
from builder import Builder, Value
from case import Case, Settings
from motifs import CHANNELS, MOTIFS
from newer_graphs import make_newer
from training_graphs import make_gradients, make_switched

# A graph gets another motif while it has fewer nodes than one of these. Each node costs a loop or
# two at the reference level, and compiling those is most of a case's time.
NODE_COUNTS = [1, 1, 2, 2, 3, 3, 4, 5, 6, 10]


def draw_shape(g: Builder) -> list[int]:
    rank = g.choice([2, 2, 3, 3, 4, 4, 4, 4, 4, 5])
    if g.chance(0.2):
        # Equal extents let a wrong axis pass every check of shapes.
        return [g.choice([2, 3, 4] if rank > 3 else [3, 4, 8, 16])] * rank
    shape = [g.randint(1, 3), *(g.randint(1, 7 if rank < 5 else 4) for _ in range(rank - 1))]
    shape[g.choice([1, 1, -1])] = g.choice(CHANNELS)
    return shape


def expose(g: Builder, value: Value) -> None:
    """Makes an intermediate result needed elsewhere, which most rewrites must respect."""
    if value.type.tensor_type.elem_type == onnx.TensorProto.FLOAT and g.chance(0.5):
        g.kept.append(value.op(g.choice(["Neg", "Abs", "Transpose"])))
    else:
        g.kept.append(value)


def make_onnx(g: Builder) -> Case:
    shape, count = draw_shape(g), g.choice(NODE_COUNTS)
    x: Value | None = None
    while x is None or len(g.results) < count:
        rank = x.rank if x else len(shape)
        fitting = [each for each in MOTIFS if (rank in each.ranks if each.ranks else x is None)]
        (motif,) = g.choices(fitting, [each.weight for each in fitting])
        x = motif.add(g, x or g.input(shape)) if motif.ranks else motif.add(g)
    for _ in range(g.choice([0, 0, 0, 1, 1, 2])):
        expose(g, g.choice(g.results))
    return Case(g.build(), g.inputs)


def generate(seed: int, is_open: bool = False) -> Case:
    g = Builder(seed)
    if is_open:
        case = make_onnx(g)
        opened, resizings = opening.draw(g, case.model, case.inputs)
        return Case(case.model, case.inputs, Settings.draw(g), opened=opened, resizings=resizings)
    (make,) = g.choices([make_onnx, make_gradients, make_switched, make_newer], [94, 2.5, 2, 1.5])
    return dataclasses.replace(make(g), settings=Settings.draw(g))
