"""The folder of compilations that processes share."""

import os
import pickle
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import onnx
import pytest
from small_models import DECODER, SQUEEZE, WEIGHTS, check_layer, get_rows, make_layer, parse

import nnopt

CACHE = Path("cache")
RUN = """if True:
    import sys, nnopt, numpy
    numpy.save(sys.argv[1], nnopt.compile("m.onnx")(numpy.load("x.npy")))
"""


def list_entries():
    """An entry that is written again gets a new inode, since it is renamed into place."""
    return {path.name: path.stat().st_ino for path in CACHE.glob("*")}


def compile_twice(model, **options):
    """Returns a model that was compiled, and one that was loaded from its entry."""
    before = list_entries()
    compiled = nnopt.compile(model, cache_dir=CACHE, **options)
    written = list_entries()
    assert len(written) == len(before) + 1
    loaded = nnopt.compile(model, cache_dir=CACHE, **options)
    assert list_entries() == written
    return compiled, loaded


def start_process(output, **environment):
    # No linker is on this path.
    settings = {**os.environ, "PATH": "", "NNOPT_CACHE_DIR": str(CACHE), **environment}
    return subprocess.Popen([sys.executable, "-W", "error", "-c", RUN, output], env=settings)


def make_scaled(size, seed):
    """Its weights are folded, so an entry must hold them."""
    weights = np.random.default_rng(seed).standard_normal((64, size), np.float32)
    return parse("(float[N,64] x) => (float[N,?] y) { v = Neg(w) y = MatMul(x, v) }", w=weights)


def test_every_kind_of_weight():
    random = np.random.default_rng(0)
    weights = {
        "table": random.standard_normal((20000, 64), np.float32),
        "kept": random.standard_normal((100, 64), np.float32),
        "plain": random.standard_normal((64, 128), np.float32),
        "folded": random.standard_normal((128, 32), np.float32),
        "splat": np.full((32, 32), 0.25, np.float32),
    }
    model = parse(
        """(int64[N] i, int64[N] j) => (float[N,32] y) {
          a = Gather(table, i)  b = Gather(kept, j)  c = Add(a, b)  d = Sin(c)
          e = MatMul(d, plain)  f = Relu(e)  v = Neg(folded)  g = MatMul(f, v)  h = Abs(g)
          y = MatMul(h, splat)
        }""",
        **weights,
    )
    onnx.save(model, "m.onnx")
    compiled, loaded = compile_twice("m.onnx")
    (entry,) = CACHE.iterdir()
    assert entry.stat().st_size < weights["table"].nbytes / 10
    # A model needs neither its file nor its entry.
    for path in entry, Path("m.onnx"):
        path.write_bytes(b"")

    i, j = np.array([0, 19999, 77]), np.array([99, 0, 5])
    hidden = np.sin(weights["table"][i] + weights["kept"][j]) @ weights["plain"]
    expected = abs(np.maximum(hidden, 0) @ -weights["folded"]) @ weights["splat"]
    np.testing.assert_allclose(loaded(i, j), expected, 1e-5)
    np.testing.assert_array_equal(loaded(i, j), compiled(i, j))
    assert (loaded.inputs, loaded.outputs) == (compiled.inputs, compiled.outputs)
    assert [layer.op for layer in loaded.profile()] == [layer.op for layer in compiled.profile()]


def test_donation():
    _, loaded = compile_twice(DECODER, donate=True)
    x = np.ones((1, 2, 1, 16), np.float32)
    _, keys, values = loaded(x, x.repeat(8, 2), x.repeat(8, 2))
    assert np.shares_memory(loaded(x, keys, values)[1], keys)


def test_compilations_of_later_calls():
    for _ in range(2):
        before = list_entries()
        model = nnopt.compile(SQUEEZE, cache_dir=CACHE)
        for rows in 1, 3:
            np.testing.assert_array_equal(model(get_rows(rows)), get_rows(rows).squeeze())
    assert list_entries() == before
    assert len(before) == 2


@pytest.mark.filterwarnings("ignore:.*no instructions for bf16")
def test_precision_has_an_entry_of_its_own():
    model, x = make_scaled(1024, seed=0), get_rows(256)
    exact = compile_twice(model)[1](x)
    rounded = nnopt.compile(model, precision="bf16")(x)
    np.testing.assert_array_equal(compile_twice(model, precision="bf16")[1](x), rounded)
    np.testing.assert_array_equal(nnopt.compile(model, cache_dir=CACHE)(x), exact)


def test_options_have_entries_of_their_own():
    compile_twice(make_layer())
    for options in {"strict_math": True}, {"kernels": "onednn"}, {"input_shapes": {"x": (3, 64)}}:
        check_layer(compile_twice(make_layer(), **options)[1](get_rows(3)), get_rows(3))

    before = list_entries()
    model = nnopt.compile(make_layer(), cache_dir=CACHE, threads=3, cache_size=2, donate=True)
    check_layer(model(get_rows(70)), get_rows(70))
    assert list_entries() == before


@pytest.mark.parametrize("is_external", [False, True])
def test_other_weights_under_the_same_name_and_time(is_external):
    for weights in WEIGHTS, -WEIGHTS:
        Path("m.data").unlink(missing_ok=True)
        onnx.save(
            make_layer(weights), "m.onnx", save_as_external_data=is_external, location="m.data"
        )
        for path in Path().glob("m.*"):
            os.utime(path, (0, 0))
        x = get_rows(2)
        expected = np.maximum(x @ weights, 0)
        np.testing.assert_allclose(compile_twice("m.onnx")[1](x), expected, 1e-4, 1e-5)


def test_damaged_entries_are_rebuilt():
    model, x = make_scaled(48, seed=0), get_rows(5)
    nnopt.compile(make_scaled(48, seed=1), cache_dir=CACHE)
    (other,) = CACHE.iterdir()
    expected = nnopt.compile(model, cache_dir=CACHE)(x)
    (entry,) = set(CACHE.iterdir()) - {other}
    intact = entry.read_bytes()

    def flip(at):
        return intact[:at] + bytes([intact[at] ^ 1]) + intact[at + 1 :]

    positions = 0, 16, 23, 60, 1000, len(intact) - 6000, len(intact) - 1
    for damaged in b"", intact[:10], intact[:-4], other.read_bytes(), *map(flip, positions):
        entry.write_bytes(damaged)
        np.testing.assert_array_equal(nnopt.compile(model, cache_dir=CACHE)(x), expected)
        assert entry.read_bytes() != damaged


def test_processes_share_a_folder():
    onnx.save(make_layer(), "m.onnx")
    np.save("x.npy", get_rows(3))
    assert [each.wait() for each in [start_process(f"{i}.npy") for i in range(3)]] == [0] * 3
    written = list_entries()
    assert len(written) == 1
    assert start_process("3.npy").wait() == 0
    assert list_entries() == written
    # To nnopt, this is another CPU.
    assert start_process("4.npy", ONEDNN_MAX_CPU_ISA="SSE41").wait() == 0
    assert len(list_entries()) == 2
    for number in range(5):
        check_layer(np.load(f"{number}.npy"), get_rows(3))


def test_the_least_recently_used_entries_go(monkeypatch):
    monkeypatch.setenv("NNOPT_CACHE_MIB", "1")
    CACHE.mkdir()
    (CACHE / "notes.nnopt").write_bytes(bytes(2 << 20))
    abandoned, in_progress = CACHE / ".nnopt-0123456789ab", CACHE / ".nnopt-ba9876543210"
    abandoned.touch()
    in_progress.touch()
    os.utime(abandoned, (0, 0))

    def add(seed):
        before = list_entries()
        nnopt.compile(make_scaled(1600, seed), cache_dir=CACHE)
        # File times are coarse.
        time.sleep(0.03)
        return list_entries().keys() - before.keys()

    first, _, again, third = add(1), add(2), add(1), add(3)
    assert not again
    assert list_entries().keys() == {*first, *third, "notes.nnopt", in_progress.name}
    with pytest.warns(RuntimeWarning, match="needs 2 MiB, and NNOPT_CACHE_MIB allows 1"):
        nnopt.compile(make_scaled(5000, seed=4), cache_dir=CACHE)


def test_a_folder_that_cannot_be_written_gives_a_warning():
    CACHE.touch()
    with pytest.warns(RuntimeWarning, match="the compilation is not cached: .*cache"):
        check_layer(nnopt.compile(make_layer(), cache_dir=CACHE)(get_rows(2)), get_rows(2))


def test_choice_of_the_folder(monkeypatch):
    monkeypatch.delenv("NNOPT_CACHE_DIR", raising=False)
    nnopt.compile(make_layer())
    monkeypatch.setenv("NNOPT_CACHE_DIR", str(CACHE))
    nnopt.compile(make_layer(), cache_dir="")
    assert not os.listdir()
    nnopt.InferenceSession(make_layer().SerializeToString())
    written = list_entries()
    assert len(written) == 1

    pickled = pickle.dumps(nnopt.compile(make_layer()))
    monkeypatch.delenv("NNOPT_CACHE_DIR")
    (CACHE / next(iter(written))).unlink()
    check_layer(pickle.loads(pickled)(get_rows(2)), get_rows(2))
    assert list_entries().keys() == written.keys()
