"""Values that very many ops read, or overwrite in turn."""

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


@pytest.mark.parametrize("flags", [[], ["-O0"], ["--reference"]])
def test_a_long_chain_of_sums_spares_what_is_read_later(flags):
    # The entry point is long enough to be cut into parts.
    count = 300
    steps = " ".join(f"m{i} = MatMul(x, w) t{i + 1} = Add(t{i}, m{i})" for i in range(count))
    save(f"""(float[8,8] x, float[8,8] w) => (float[8,8] t{count}, float[8,8] t100, float[64] late)
        <int64[1] flat = {{64}}>
        {{ t0 = Neg(x) {steps} view = Reshape(t200, flat) late = Neg(view) }}""")
    x = np.arange(64, dtype=np.float32).reshape(8, 8) % 5
    last, early, late = run_all("m.onnx", *feed(x, x.T.copy()), *flags)
    assert_equal(last, count * (x @ x.T) - x)
    assert_equal(early, 100 * (x @ x.T) - x)
    assert_equal(late, (x - 200 * (x @ x.T)).ravel())


@pytest.mark.parametrize("count", [512, 513])
def test_a_concatenation_of_hundreds(count):
    pieces = ", ".join(["x"] * count)
    save(f"(float[1,8] x) => (float[{count},8] y) {{ y = Concat<axis = 0>({pieces}) }}")
    x = np.arange(8, dtype=np.float32).reshape(1, 8)
    assert_equal(run_all("m.onnx", *feed(x))[0], np.tile(x, (count, 1)))
