"""Opens a graph's dimensions, and makes inputs of other sizes for it."""

import copy
import math
import random
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import onnx
from subgraphs import walk_graphs

Inputs = dict[str, npt.NDArray]
# One extent may stand for five axes, and a graph may then enlarge each.
MAX_ELEMENTS = 1 << 22


@dataclass(frozen=True)
class Resizing:
    """Other sizes for a call. Axes that had one extent are likely to need one extent still."""

    extents: dict[int, int]
    """The new extent for each old one that changes."""
    repeated: tuple[str, int] | None = None
    """An input and an axis that alone becomes 1, to broadcast or not to fit."""

    def apply(self, inputs: Inputs, opened: frozenset[int]) -> Inputs:
        """Elements are drawn from the old ones, so that masks and scales stay what they are."""
        rng, resized = np.random.default_rng(0), {}
        for name, array in inputs.items():
            for axis in get_open_axes(array, opened):
                size = self.extents.get(array.shape[axis], array.shape[axis])
                size = 1 if self.repeated == (name, axis) else size
                if size != array.shape[axis]:
                    array = array.take(rng.integers(array.shape[axis], size=size), axis)
            resized[name] = array
        return resized


def get_open_axes(array: npt.NDArray, opened: frozenset[int]) -> list[int]:
    # A list of integers gives an op its sizes, and its length is a rank.
    if array.dtype == np.int64 and array.ndim == 1:
        return []
    return [axis for axis, size in enumerate(array.shape) if size in opened]


def open_model(model: onnx.ModelProto, inputs: Inputs, opened: frozenset[int]) -> onnx.ModelProto:
    """All open dimensions get one name, which must prove nothing."""
    model = copy.deepcopy(model)
    for info in model.graph.input:
        for axis, dim in enumerate(info.type.tensor_type.shape.dim):
            if axis in get_open_axes(inputs[info.name], opened):
                dim.dim_param = "size"
            else:
                dim.dim_value = inputs[info.name].shape[axis]
    for info in model.graph.output:
        info.type.tensor_type.ClearField("shape")
    return model


def can_change(model: onnx.ModelProto, inputs: Inputs, extent: int) -> bool:
    """Returns whether ONNX's shape inference lets the axes of that extent grow."""
    grown = Resizing({extent: 2 * extent + 1}).apply(inputs, frozenset([extent]))
    try:
        onnx.shape_inference.infer_shapes(open_model(model, grown, frozenset()), strict_mode=True)
    except onnx.shape_inference.InferenceError:
        return False
    # Inference does not compare a convolution's channels, or a reshape's elements.
    return all(array.size < 1 << 18 for array in grown.values())


def draw(
    rng: random.Random, model: onnx.ModelProto, inputs: Inputs
) -> tuple[frozenset[int], tuple[Resizing, ...]]:
    """Returns the extents to open, and the other sizes to run at."""
    extents = {size for array in inputs.values() for size in array.shape}
    # A convolution's filter must have a fixed shape.
    for node in (node for graph in walk_graphs(model.graph) for node in graph.node):
        if node.op_type.startswith("Conv") and node.input[1] in inputs:
            extents -= set(inputs[node.input[1]].shape)
    if not (extents := sorted(extents)):
        return frozenset(), ()
    filters = {size for tensor in model.graph.initializer for size in tensor.dims[1:2] if size > 1}
    free = [size for size in extents if size not in filters and can_change(model, inputs, size)]
    opened = [size for size in extents if rng.random() < (0.85 if size in free else 0.3)]
    opened = opened or [rng.choice(extents)]
    changing = [size for size in opened if size in free] or opened

    def vary() -> dict[int, int]:
        return {x: rng.randint(2, 2 * x + 3) for x in changing if rng.random() < 0.7}

    resizings = [
        Resizing(vary()),
        Resizing(vary() | {rng.choice(changing): 1}),
        Resizing(vary() | {rng.choice(changing): 0}),
        Resizing({rng.choice(opened): rng.randint(0, 40)}),
    ]
    axes = [(x, i) for x in inputs for i in get_open_axes(inputs[x], frozenset(opened))]
    if len(inputs) > 1 and axes:
        resizings.append(Resizing({}, rng.choice(axes)))

    def fits_memory(resizing: Resizing) -> bool:
        shapes = ([resizing.extents.get(size, size) for size in x.shape] for x in inputs.values())
        return all(math.prod(shape) < MAX_ELEMENTS for shape in shapes)

    return frozenset(opened), tuple(filter(fits_memory, rng.sample(resizings, len(resizings))))
