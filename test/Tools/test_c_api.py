"""C programs on compiled models."""

import platform
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from commands import call, feed, parse, run, save
from compiled import IMAGE, compile_model, run_on_onnxruntime, save_network

EXAMPLE = Path(__file__).parents[2] / "examples/c/classify.c"
TESTS = Path(__file__).parent / "Inputs/c_api.c"


def build(source):
    """Against the generated header alone."""
    lib = Path(shutil.which("nnopt-compile")).parents[1] / "lib"
    compiler = shutil.which("clang") or "cc"
    flags = ["-Wall", "-Wextra", "-Werror", "-pthread", "-I.", f"-L{lib}", f"-Wl,-rpath,{lib}"]
    result = call(compiler, source, *flags, "-lNNOptRuntime", "-o", "program")
    assert result.returncode == 0, result.stderr


def run_tests(*arguments):
    build(TESTS)
    result = call("./program", *arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_example():
    compile_model(save_network())
    IMAGE.tofile("image.bin")
    build(EXAMPLE)
    printed = subprocess.check_output(["./program", "model.so", "image.bin"], env={}, text=True)
    label, score = printed.split(" = ")
    expected = run_on_onnxruntime("m.onnx", IMAGE)
    assert label == f"y[{expected.argmax()}]"
    assert float(score) == pytest.approx(expected.max(), rel=1e-4)


@pytest.mark.parametrize("name", ["threads", "errors"])
def test_network(name):
    compile_model(save_network())
    assert run_tests(name) == ""


def test_header_agrees_with_the_api():
    name = 'a "b"\\\né??/1'
    model = parse("(float[2,3] x) => (float[2,3] y) { y = Relu(x) }")
    model.graph.input[0].name = model.graph.node[0].input[0] = name
    compile_model(save(model))
    assert run_tests("specs") == f"{name} 24 3\n"


def test_reloading_gives_the_new_model():
    def save_op(op):
        return save(f"(float[1] x) => (float[1] y) {{ y = {op} }}", f"{op[:3]}.onnx")

    compile_model(save_op("Neg(x)"))
    compile_model(save_op("Add(x, x)"), output="twice.so")
    recompile = f"nnopt-compile {save_op('Mul(x, x)')} -o model.so"
    overwrite = "cat twice.so >model.so && cat twice.weights >model.weights"
    # Each pair is the old model's result, and the new one's.
    assert run_tests("reload", recompile, overwrite).split() == ["-5", "25", "25", "10"]


def test_open_sizes():
    graph = "(float[B,P,4] past, float[B,S,4] x) => (y) { a = Neg(x) y = Concat<axis=1>(past, a) }"
    compile_model(save(graph), "--dynamic")
    build(TESTS.with_name("open_sizes.c"))
    for name in "donation", "threads", "allocator", "errors", "memory":
        result = call("./program", name)
        assert result.returncode == 0, f"{name}: {result.stderr}"


def test_program_of_version_1():
    stored = TESTS.with_name("stored") / "1"
    build(stored / "program.c")
    image = np.random.default_rng(0).standard_normal((1, 4, 8, 8), np.float32)
    image.tofile("image.bin")
    expected = run(stored / "model.mlir", "--reference", *feed(image)).ravel()
    libraries = [compile_model(stored / "model.mlir")]
    if platform.machine() == "x86_64":
        libraries.append(stored / "model.so")
    for library in libraries:
        printed = subprocess.check_output(["./program", library, "image.bin"], text=True)
        np.testing.assert_allclose(np.float32(printed.split()), expected, 1e-4, 1e-5)
