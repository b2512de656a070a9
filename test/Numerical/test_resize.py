"""Resize and Upsample."""

import numpy as np
import pytest
from onnx_graph import Graph

COORDINATES = (
    "half_pixel",
    "pytorch_half_pixel",
    "half_pixel_symmetric",
    "align_corners",
    "asymmetric",
)
ROUNDINGS = ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
MODES = ('mode="linear"', *(f'nearest_mode="{rounding}"' for rounding in ROUNDINGS))


@pytest.mark.parametrize("coordinates", COORDINATES)
def test_modes(g: Graph, coordinates: str) -> None:
    x = g.input(1, 2, 5, 7)
    for mode in MODES:
        resize = f'Resize<{mode}, coordinate_transformation_mode="{coordinates}">'
        x.op(resize, None, [1.0, 1.0, 2.0, 2.5])
        # To align corners, interpolation must shrink to a whole length.
        if coordinates != "align_corners" or "nearest" in mode:
            x.op(resize, None, [1.0, 1.0, 2.0, 0.5])
            x.op(resize, None, [1.0, 1.0, 0.75, 2.5])
        x.op(resize, None, None, [1, 2, 1, 13])
    g.check()


@pytest.mark.parametrize("coordinates", ["half_pixel", "align_corners", "asymmetric"])
def test_cubic_and_antialias(g: Graph, coordinates: str) -> None:
    x = g.input(1, 2, 9, 7)
    for mode in ('"cubic"', '"cubic", antialias=1, cubic_coeff_a=-0.5', '"linear", antialias=1'):
        for outside in (0, 1):
            options = f'exclude_outside={outside}, coordinate_transformation_mode="{coordinates}"'
            x.op(f"Resize<mode={mode}, {options}>", None, None, [1, 2, 4, 12])
    g.check()


def test_crop(g: Graph) -> None:
    x = g.input(1, 2, 5, 7)
    options = 'coordinate_transformation_mode="tf_crop_and_resize", extrapolation_value=9.0'
    for mode in ("nearest", "linear", "cubic"):
        resize = f'Resize<mode="{mode}", {options}>'
        x.op(resize, [0, 0, 0.1, -0.3, 1, 1, 0.8, 1.2], None, [1, 2, 3, 9])
        x.op(resize, [0, 0, 0.9, 0.2, 1, 1, 0.3, 0.7], None, [1, 2, 4, 1])
    g.check()


def test_inexact_scales(g: Graph) -> None:
    x = g.input(1, 1, 10, 9)
    for mode in MODES:
        for scales in ([0.7, 1 / 3], [0.6, 1.7], [2**0.5, np.pi]):
            # ONNX Runtime misses a boundary here: see the next test.
            if (mode, scales[0]) != ('nearest_mode="floor"', 0.6):
                x.op(f"Resize<{mode}, axes=[2,3]>", None, scales)
    g.check()


def test_position_on_a_boundary(g: Graph) -> None:
    """Element 1 samples 1.5 / 0.6 - 0.5, which is 2, but 1.9999999 in float."""
    g.feed(np.arange(10, dtype=np.float32)).op('Resize<nearest_mode="floor">', None, [0.6])
    g.check([np.array([0, 2, 3, 5, 7, 8])])


def test_axes_and_aspect_ratios(g: Graph) -> None:
    x = g.input(1, 2, 4, 7)
    for policy in ("stretch", "not_larger", "not_smaller"):
        options = f'mode="linear", axes=[3,2], keep_aspect_ratio_policy="{policy}"'
        x.op(f"Resize<{options}>", None, None, [5, 6])
    g.check()


def test_ranks_and_types(g: Graph) -> None:
    g.input(3, 4).op('Resize<mode="linear">', None, None, [5, 3])
    g.input(1, 2, 3, 1, 4).op('Resize<mode="linear">', None, None, [1, 2, 5, 3, 2])
    g.feed(np.arange(12, dtype=np.int32).reshape(3, 4) + 2**30).op("Resize", None, [2.0, 0.5])
    g.feed(g.random.normal(3, 4).astype(np.float16)).op('Resize<mode="linear">', None, [2.0, 3.0])
    g.check()


def test_opset_11(g: Graph) -> None:
    g.opset = 11
    x, empty = g.input(1, 2, 3, 4), np.zeros(0, np.float32)
    for rounding in ROUNDINGS:
        options = (
            f'nearest_mode="{rounding}", coordinate_transformation_mode="tf_half_pixel_for_nn"'
        )
        x.op(f"Resize<{options}>", empty, empty, [1, 2, 6, 2])
    g.check()


@pytest.mark.parametrize(("opset", "operator", "scale"), [(9, "Upsample", 3), (10, "Resize", 0.75)])
def test_old_opsets(g: Graph, opset: int, operator: str, scale: float) -> None:
    g.opset = opset
    for mode in ("nearest", "linear"):
        g.input(1, 2, 8, 5).op(f'{operator}<mode="{mode}">', [1.0, 1.0, scale, 1.5])
    g.check()


def test_between_transposes_and_convolutions(g: Graph) -> None:
    for mode in ("nearest", "linear"):
        resize, scales = f'Resize<mode="{mode}">', [1.0, 1.0, 2.0, 1.5]
        x = g.input(4, 4, 4, 4).op("Transpose<perm=[0,3,1,2]>")
        x.op(resize, None, scales).op("Transpose<perm=[0,2,3,1]>")
        y = g.conv(x, (16, 4, 1, 1)).op(resize, None, scales)
        g.conv(y, (16, 16, 3, 3))
    g.conv(
        g.conv(g.input(1, 16, 4, 4), (16, 16, 1, 1)).op("Resize", None, [1, 2.0, 1, 1]),
        (16, 32, 1, 1),
    )
    g.check()
