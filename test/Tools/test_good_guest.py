"""The tools and the runtime among other programs' OpenMP runtimes, signals and files."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from commands import assert_equal, assert_refused, call, feed, parse, run, save
from compiled import compile_model, save_network

LIB = Path(shutil.which("nnopt-compile")).parents[1] / "lib"


@pytest.fixture(params=["gnu", "llvm"])
def host(request):
    """Returns a function that runs a program that was built with OpenMP."""
    source = Path(__file__).parent / "Inputs/own_openmp.c"
    if os.environ.get("NNOPT_SANITIZED") and request.param == "gnu":
        pytest.skip("the runtime needs clang's sanitizers")
    # The system's GCC brings GNU's runtime. That of a conda environment is LLVM's by another name.
    compiler = shutil.which("gcc", path=os.defpath) if request.param == "gnu" else "clang"
    if not compiler:
        pytest.skip("there is no GCC")

    def build_and_run(*arguments, **env):
        flags = ["-fopenmp", "-I.", f"-L{LIB}", f"-Wl,-rpath,{LIB},--allow-shlib-undefined"]
        subprocess.run([compiler, source, *flags, "-lNNOptRuntime", "-o", "host"], check=True)
        command = ["./host", "model.so", *arguments]
        return subprocess.check_output(command, env=os.environ | env, text=True, timeout=120)

    return build_and_run


@pytest.mark.parametrize("setting", ["OMP_THREAD_LIMIT=1", "OMP_NUM_THREADS=5", "OMP_DYNAMIC=true"])
def test_a_host_with_its_own_openmp(host, setting):
    # The first product runs on oneDNN, and the attention on a kernel with scratch for each thread.
    text = "(float[1,4,128,128] x) => (y) { a = MatMul(x, x) y = Attention(x, x, a) }"
    compile_model(save(parse(text, opset=23)))
    printed = host("3", "1", **dict([setting.split("=")]))
    assert printed == "status 0, values 128, flushing 0\n"


@pytest.mark.parametrize("flags", [[], ["--disable=native-kernels"], ["--strict-math"]])
def test_denormals_are_flushed_on_every_thread_and_only_meanwhile(host, flags):
    model = parse("(float[4096,64] x) => (y) { y = MatMul(x, w) }")
    weights = np.full((64, 64), 2.0**100, np.float32)
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
    compile_model(save(model), *flags)
    value = 2.0**-34 if "--strict-math" in flags else 0
    assert host("3", repr(2.0**-140)) == f"status 0, values {value:g}, flushing 0\n"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
@pytest.mark.parametrize("is_python", [False, True])
def test_a_signal_leaves_no_files(folder, number, is_python):
    # This linker waits, when all the staging folders exist, until its parent has gone.
    for name in "bin", "out", "tmp":
        os.mkdir(name)
    os.mkfifo("linking")
    Path("bin/ld.lld").write_text("#!/bin/sh\nexec cat linking\n")
    Path("bin/ld.lld").chmod(0o755)
    model = save("(float[2] x) => (y) { y = Relu(x) }")
    command = ["nnopt-compile", model, "-o", "out/model.so"]
    if is_python:
        if os.environ.get("NNOPT_SANITIZED"):
            pytest.skip("plain Python cannot load the sanitized module")
        pytest.importorskip("nnopt")
        command = [sys.executable, "-c", "import nnopt; nnopt.compile('m.onnx').save('out/m.so')"]
    env = {"PATH": f"{folder / 'bin'}:{os.environ['PATH']}", "TMPDIR": str(folder / "tmp")}
    process = subprocess.Popen(
        command,
        env=os.environ | env,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    )
    with open("linking", "w"):
        assert os.listdir("out")
        process.send_signal(number)
        assert process.wait(60) == -number
    assert not os.listdir("out") and not os.listdir("tmp")


def test_a_library_holds_no_path(folder):
    compile_model(folder / save_network(), output=folder / "model.so")
    for name in "model.so", "model.h":
        contents = Path(name).read_bytes()
        for path in folder, LIB.parent, sys.prefix:
            assert os.fsencode(path) not in contents
    dynamic = call("llvm-readelf", "--dynamic", "model.so").stdout
    assert re.findall(r"runpath: \[(.*)\]", dynamic) == ["$ORIGIN"]


def make_hub_cache(cache, shares_model):
    """Lays a model out as Hugging Face's client does, and returns its path."""
    model = parse("(float[300] x) => (y) { y = Mul(x, w) }")
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.full(300, 2, np.float32), "w"))
    onnx.save(model, "m.onnx", save_as_external_data=True, location="data")
    own, snapshot = cache / "models--m/blobs", cache / "models--m/snapshots/1"
    for folder in own, snapshot, cache / "blobs/aa", cache / "blobs/bb":
        folder.mkdir(parents=True)
    (cache / "blobs/.huggingface-shared-blobs").write_text("1\n")
    for name, blob in ("m.onnx", "aa/aa11"), ("data", "bb/bb22"):
        if name == "data" or shares_model:
            Path(name).rename(cache / "blobs" / blob)
            (own / blob[3:]).symlink_to(f"../../blobs/{blob}")
        else:
            Path(name).rename(own / blob[3:])
        (snapshot / name).symlink_to(f"../../blobs/{blob[3:]}")
    return snapshot / "m.onnx"


@pytest.mark.parametrize("shares_model", [False, True])
def test_hugging_faces_shared_blobs(folder, shares_model):
    model, x = make_hub_cache(folder / "hub", shares_model), np.ones(300, np.float32)
    assert_equal(run(model, *feed(x)), 2 * x)

    # A model from elsewhere has no business with the cache's files.
    os.mkdir("apart")
    shutil.copy(model, "apart")
    Path("apart/data").symlink_to("../hub/blobs/bb/bb22")
    assert_refused(["apart/m.onnx"], "outside the model's folder")
    Path("hub/blobs/.huggingface-shared-blobs").unlink()
    assert_refused([model], "outside the model's folder")
