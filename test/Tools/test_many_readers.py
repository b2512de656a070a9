"""Inputs and weights that very many ops read."""

import numpy as np
import pytest
from commands import assert_equal, feed, run_all, save


@pytest.mark.parametrize("flags", [[], ["-O0"], ["--reference"]])
def test_no_reader_sees_the_write_of_another(flags):
    count = 70
    steps = " ".join(
        f"s{i} = ScatterND(x, where, x0) m{i} = MatMul(s{i}, x) t{i + 1} = Add(t{i}, m{i})"
        for i in range(count)
    )
    save(f"""(float[8,8] x, float[1,8] x0, float[8,8] t0) => (float[8,8] t{count}, float[8,8] same)
        <int64[1,1] where = {{3}}> {{ {steps} same = Identity(x) }}""")
    x = np.arange(64, dtype=np.float32).reshape(8, 8) % 5
    changed = x.copy()
    changed[3] = 9
    total, same = run_all("m.onnx", *feed(x, changed[3:4], x), *flags)
    assert_equal(total, x + count * (changed @ x))
    assert_equal(same, x)
