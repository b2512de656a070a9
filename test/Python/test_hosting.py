"""nnopt inside a program that has its own descriptors, threads, signals and limits."""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import pytest
from small_models import check_layer, get_rows, make_layer, parse

import nnopt

PRELUDE = f"""
import os, signal, sys, threading, time
# A job in the background starts with the signal ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.path.insert(0, {str(Path(__file__).parent)!r})
import numpy as np, nnopt
from small_models import *
"""


def start(script, **env):
    command = [sys.executable, "-c", PRELUDE + script]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, env=os.environ | env, text=True, **pipes)


def run(script, **env):
    process = start(script, **env)
    printed, errors = process.communicate(timeout=120)
    assert process.returncode == 0, errors
    return printed


def test_closed_descriptors():
    for op in "Neg", "Abs":
        nnopt.compile(parse(f"(int64[2] x) => (int64[2] y) {{ y = {op}(x) }}")).save(f"{op}.so")
    run("""
first = nnopt.load("Neg.so")
os.closerange(3, 64)
assert list(nnopt.load("Abs.so")([1, -2])) == [1, 2] and list(first([1, -2])) == [-1, 2]
mine = [os.open("Neg.so", os.O_RDONLY) for _ in range(8)]
del first
list(map(os.fstat, mine))
""")


@pytest.mark.parametrize("work", ["layer(x)", "layer.explain()"])
def test_exit_while_a_daemon_thread_works(work):
    run(f"""
layer, x = nnopt.compile(make_layer(), threads=2), get_rows(300)
layer(x)
def serve():
    while True:
        {work}
threading.Thread(target=serve, daemon=True).start()
time.sleep(0.2)
""")


def test_compiles_while_the_interpreter_exits():
    script = """
import atexit
atexit.register(lambda: print(nnopt.compile(make_layer())(get_rows(1)).shape))
"""
    assert run(script) == "(1, 48)\n"


def test_ctrl_c_does_not_wait_for_the_compiler():
    # The compiler blocks on a pipe, as it would on a model that takes it for ever.
    os.mkfifo("never")
    process = start("""
compile_natively = nnopt._native.compile
def block(path, label, shapes, options):
    options.tuning = "never"
    print(flush=True)
    return compile_natively(path, label, shapes, options)
nnopt._native.compile = block
try:
    nnopt.compile(make_layer())(get_rows(1))
except KeyboardInterrupt:
    sys.exit(7)
""")
    try:
        process.stdout.readline()
        with open("never", "w"):
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 7
    finally:
        process.kill()


def test_a_model_is_usable_after_ctrl_c():
    run("""
squeeze, compile_natively = nnopt.compile(SQUEEZE), nnopt._native.compile
interrupted, errors = threading.Event(), []
def interrupt(*arguments):
    nnopt._native.compile = compile_natively
    os.kill(os.getpid(), signal.SIGINT)
    interrupted.wait()
    try:
        return compile_natively(*arguments)
    except nnopt.Error as error:
        errors.append(str(error))
        raise
nnopt._native.compile = interrupt
try:
    squeeze(get_rows(1))
except KeyboardInterrupt:
    interrupted.set()
assert (squeeze(get_rows(1)) == get_rows(1)[0]).all()
assert "cancelled" in errors[0]
""")


def test_needs_no_writable_folder(monkeypatch):
    onnx.save(make_layer(), "m.onnx", save_as_external_data=True)
    Path("t.json").write_text('{"version": 1, "cpu": "any", "threads": 1, "microseconds": {}}')
    # Even root can write nothing here.
    monkeypatch.setattr(tempfile, "tempdir", "/proc")
    monkeypatch.setenv("TMPDIR", "/proc")
    x = get_rows(2)
    for model in nnopt.compile(make_layer()), nnopt.compile("m.onnx", tuning="t.json"):
        check_layer(model(x), x)
    model.save("m.so")
    check_layer(pickle.loads(pickle.dumps(nnopt.load("m.so")))(x), x)


@pytest.mark.parametrize(("setting", "threads"), [("1", 1), ("3", 3), ("5,2", 5)])
def test_omp_num_threads(setting, threads):
    script = """
def count():
    return len(os.listdir("/proc/self/task"))
def call():
    before = count()
    nnopt.compile(make_layer())(get_rows(500))
    print(1 + count() - before)
threading.Thread(target=call).start()
"""
    assert int(run(script, OMP_NUM_THREADS=setting)) == threads


def test_dimensions_that_share_a_name_may_differ():
    model = nnopt.compile(parse("(float[N] a, float[N] b) => (y) { y = Concat<axis=0>(a, b) }"))
    np.testing.assert_array_equal(model([1], [2, 3]), [1, 2, 3])


def test_an_input_without_a_rank():
    model = nnopt.compile(parse("(float[] x) => (y) { y = Neg(x) }"))
    assert model.inputs[0].shape is None
    with pytest.raises(ValueError, match="input 'x' has no shape"):
        model.explain()
    for x in np.float32(2), np.ones((2, 3), np.float32):
        np.testing.assert_array_equal(pickle.loads(pickle.dumps(model))(x), -x, strict=True)
