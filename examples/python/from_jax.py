"""Takes JAX functions through StableHLO's own passes to linalg, and runs them on nnopt.

It writes NAME.mlir for each, which nnopt-run and nnopt-opt take too. It needs `pip install jax`.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo
from jaxlib.mlir.passmanager import PassManager

import nnopt

# Until it is canonicalised, the body of a reduction wraps each scalar in a tensor.
PIPELINE = """builtin.module(
    func.func(stablehlo-legalize-composite-to-call, chlo-legalize-to-stablehlo),
    stablehlo-legalize-to-linalg,
    canonicalize)"""

Function = Callable[[Any], Any]
RANDOM = np.random.default_rng(0)


def to_linalg(function: Function, example: Any) -> str:
    """The shapes are those of `example`. Arrays that `function` closes over become constants."""
    traced = jax.jit(function).lower(example).compiler_ir()
    with traced.context:
        # JAX keeps its module for later calls, so the passes get a copy.
        module = ir.Module.parse(str(traced))
        PassManager.parse(PIPELINE).run(module.operation)
    return str(module)


def draw(*shape: int) -> Any:
    return (RANDOM.standard_normal(shape) / np.sqrt(np.prod(shape[:-1]))).astype(np.float32)


def convolve(x: Any, size: int, channels: int, stride: int = 1, groups: int = 1) -> Any:
    weights = draw(size, size, x.shape[-1] // groups, channels)
    formats = "NHWC", "HWIO", "NHWC"
    y = lax.conv_general_dilated(x, weights, (stride, stride), "SAME", None, None, formats, groups)
    return y * (1 + 0.1 * draw(channels)) + 0.1 * draw(channels)


def classify(image: Any) -> Any:
    x = jax.nn.relu(convolve(image, 7, 64, stride=2))
    x = lax.reduce_window(x, -jnp.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), "SAME")
    x = jax.nn.relu(x + convolve(jax.nn.relu(convolve(x, 3, 64)), 3, 64))
    x = jax.nn.relu6(convolve(x, 3, 64, groups=64))
    return jax.nn.log_softmax(x.mean((1, 2)) @ draw(64, 10))


def attend(tokens: Any) -> Any:
    x = jnp.asarray(draw(1000, 256))[tokens]
    normal = jax.nn.standardize(x)
    query, key, value = ((normal @ draw(256, 256)).reshape(1, -1, 4, 64) for _ in range(3))
    heads = jax.nn.dot_product_attention(query, key, value, is_causal=True)
    x += heads.reshape(x.shape) @ draw(256, 256)
    return x + jax.nn.gelu(jax.nn.standardize(x) @ draw(256, 1024)) @ draw(1024, 256)


def recur(steps: Any) -> Any:
    weights = draw(64, 64)

    def step(state: Any, x: Any) -> Any:
        state = jnp.tanh(state @ weights + x)
        return state, state

    return lax.scan(step, jnp.zeros(64), steps, unroll=True)[1]


def main() -> None:
    stablehlo.register_stablehlo_passes()
    for function, x in [
        (classify, RANDOM.standard_normal((1, 96, 96, 3), np.float32)),
        (attend, RANDOM.integers(0, 1000, (1, 32), np.int32)),
        (recur, RANDOM.standard_normal((8, 64), np.float32)),
    ]:
        path = Path(f"{function.__name__}.mlir")
        path.write_text(to_linalg(function, x))
        model = nnopt.compile(path)
        # JAX traces a function only once, so this has the same weights.
        expected = jax.jit(function)(x)
        np.testing.assert_allclose(model(x), expected, 1e-4, 1e-5, strict=True)
        layers = model.profile(x)
        kernels = sum(1 for layer in layers if layer.implementation)
        print(f"{path} agrees with JAX; {kernels} of its {len(layers)} layers are kernels")


if __name__ == "__main__":
    main()
