"""Threads, processes, and the cache of specialisations."""

import multiprocessing
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from small_models import SQUEEZE, check_layer, get_resident_bytes, get_rows, make_layer, parse

import nnopt


def test_keeps_the_latest_shapes(compiled_shapes):
    squeeze = nnopt.compile(SQUEEZE, cache_size=2)
    for rows in 1, 2, 1, 3, 1, 2:
        x = get_rows(rows)
        np.testing.assert_array_equal(squeeze(x), x.squeeze(), strict=True)
    assert [rows for rows, _ in compiled_shapes] == [-1, 1, 2, 3, 2]


def test_shapes_share_weights():
    # One is packed by a kernel, and the other is read by a generated loop.
    table, weights = np.random.default_rng(0).standard_normal((2, 4096, 4096), np.float32)
    graph = "(int64[N] i) => (float[N,4096] y) { a = Gather(table, i) y = MatMul(a, w) }"
    source = parse(graph, table=table, w=weights).SerializeToString()
    models = [nnopt.compile(source, input_shapes={"i": (8,)})]
    before = get_resident_bytes()
    for rows in 9, 10, 11:
        models.append(nnopt.compile(source, input_shapes={"i": (rows,)}))
        np.testing.assert_allclose(models[-1](range(rows)), table[:rows] @ weights, 1e-4, 1e-3)
    assert get_resident_bytes() - before < weights.nbytes


def test_weights_that_start_alike_stay_apart():
    first = np.ones((512, 48), np.float32)
    second = first.copy()
    second[-1, -1] = 3
    x = np.ones((1, 512), np.float32)
    models = [nnopt.compile(make_layer(w), input_shapes={"x": x.shape}) for w in (first, second)]
    assert [model(x)[0, -1] for model in models] == [512, 514]


def test_weights_outlive_the_model_that_packed_them():
    first, second = (nnopt.compile(make_layer(), input_shapes={"x": (2, 64)}) for _ in range(2))
    del first
    nnopt.compile(make_layer(np.zeros((64, 48), np.float32)))(get_rows(2))
    check_layer(second(get_rows(2)), get_rows(2))


def test_eight_threads_get_serial_results(compiled_shapes):
    batches = [get_rows(30 + seed % 2, seed) for seed in range(400)]
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(nnopt.compile(make_layer(), threads=2), batches))
    assert len(compiled_shapes) == 1
    serial = nnopt.compile(make_layer(), threads=2)
    for result, x in zip(results, batches, strict=True):
        np.testing.assert_array_equal(result, serial(x))


def test_releases_the_gil():
    # With no forced switch, this thread can only go on while the other is in the model.
    layer, x = nnopt.compile(make_layer(), input_shapes={"x": (4, 64)}), get_rows(4)
    calls, stop = [], threading.Event()

    def work():
        while not stop.is_set() and len(calls) < 100_000:
            calls.append(layer(x))

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        worker = threading.Thread(target=work)
        worker.start()
        stop.set()
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert len(calls) < 100_000


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_process_pool_after_a_run(method):
    layer = nnopt.compile(make_layer(), threads=2)
    batches = [get_rows(500), get_rows(501)]
    layer(batches[0])
    with ProcessPoolExecutor(2, multiprocessing.get_context(method)) as pool:
        for result, x in zip(pool.map(layer, batches, timeout=120), batches, strict=True):
            check_layer(result, x)


def test_forked_child_runs_the_inherited_model():
    layer, x = nnopt.compile(make_layer(), threads=2), get_rows(500)
    layer(x)
    child = multiprocessing.get_context("fork").Process(target=lambda: check_layer(layer(x), x))
    child.start()
    child.join(120)
    child.kill()
    assert child.exitcode == 0
