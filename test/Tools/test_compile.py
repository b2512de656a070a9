"""nnopt-compile, and nnopt-run on what it writes."""

import json
import os
import platform
import re
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from commands import assert_equal, assert_refused, call, feed, run, run_all, save
from compiled import IMAGE, compile_model, run_on_onnxruntime, save_network

FILES = ["model.h", "model.so", "model.weights"]
needs_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="names x86 CPUs")


def assert_matches_onnxruntime(library, x=IMAGE):
    actual = run(library, *feed(x))
    np.testing.assert_allclose(actual, run_on_onnxruntime("m.onnx", x), rtol=1e-4, atol=1e-5)
    return actual


def read_folder():
    return {path.name: path.is_file() and path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize("mode", [[], ["-O0"], ["--reference"]])
def test_results_equal_the_jit_and_onnxruntime(mode):
    library = compile_model(save_network(), "--input-shape=x=2x8x16x16", *mode)
    assert sorted(os.listdir()) == ["m.onnx", *FILES]
    x = np.concatenate([IMAGE, -IMAGE])
    assert_equal(assert_matches_onnxruntime(library, x), run("m.onnx", *feed(x), *mode))


@pytest.mark.parametrize("cpu", ["native", pytest.param("x86-64", marks=needs_x86)])
def test_element_types_and_no_weights(cpu):
    model = save("""(double[3] x, int64 n, uint8[0] none) =>
        (float16[3] half, float[3] brain, bool positive, uint8[0] same) {
      half = Cast<to=10>(x)
      narrow = Cast<to=16>(x)
      brain = Cast<to=1>(narrow)
      positive = Cast<to=9>(n)
      same = Identity(none)
    }""")
    x, none = np.array([1.5, -3, 0.15625]), np.zeros(0, np.uint8)
    library = compile_model(model, f"--target-cpu={cpu}")
    expected = [x.astype(np.float16), x.astype(np.float32), np.array(True), none]
    for pair in zip(run_all(library, *feed(x, np.array(7), none)), expected, strict=True):
        assert_equal(*pair)


def test_weight_that_is_a_splat_and_has_two_readers():
    Path("m.mlir").write_text("""
      func.func @main(%x: tensor<32x32xf32>) -> (tensor<32x32xf32>, tensor<32x32xf32>) {
        %w = nn.constant dense<2.0> : tensor<32x32xf32>
        %y = nn.matmul %x, %w : (tensor<32x32xf32>, tensor<32x32xf32>) -> tensor<32x32xf32>
        return %y, %w : tensor<32x32xf32>, tensor<32x32xf32>
      }""")
    x = np.arange(1024, dtype=np.float32).reshape(32, 32)
    y, w = run_all(compile_model("m.mlir"), *feed(x))
    assert_equal(w, np.full((32, 32), 2, np.float32))
    assert_equal(y, x @ w)


def test_copy_needs_no_environment_and_no_compiler():
    os.mkdir("a 100%")
    compile_model(save_network(), output="a 100%/model.so")
    shutil.move("a 100%", "b")
    for suffix in (".so", ".weights"):
        os.rename("b/model" + suffix, "b/renamed" + suffix)
    os.symlink("b/renamed.so", "link.so")
    assert_matches_onnxruntime("link.so")
    subprocess.run([shutil.which("nnopt-run"), "b/renamed.so"], env={}, check=True)
    # The library finds the runtime beside itself, or else in the process that loads it.
    shutil.copy(Path(shutil.which("nnopt-run")).parents[1] / "lib/libNNOptRuntime.so", "b")
    needed = subprocess.check_output([shutil.which("ldd"), "b/renamed.so"], env={}, text=True)
    assert "libNNOptRuntime" in needed and "libdnnl" in needed
    assert not re.search("libLLVM|libMLIR|not found", needed)


def test_bench_and_profile():
    library = compile_model(save_network())
    assert len(json.loads(call("nnopt-run", library, "--bench=2", "--json").stdout)["run_ms"]) == 2
    layers = []
    for model in (library, "m.onnx"):
        profile = call("nnopt-run", model, "--profile", "--trace=trace.json").stdout
        assert re.search(r"(dnnl|native)\.", profile)
        events = json.loads(Path("trace.json").read_text())["traceEvents"]
        # A limit is measured anew in each process.
        assert all(event["args"].pop("limit_us") > 0 for event in events)
        layers.append([event["args"] for event in events])
    assert layers[0] == layers[1]


def test_what_is_fixed_cannot_change():
    library = compile_model(save_network())
    assert_refused([library, *feed(IMAGE[:, :4])], "input 'x' must have the shape 1x8x16x16")
    assert_refused([library, "--input-shape=x=2x8x16x16"], "must have the shape 1x8x16x16")
    assert_refused([library, "--reference"], "compiled already", "reference")


def test_error_during_a_run():
    library = compile_model(save("(float[4] x, int64[1] i) => (float[1] y) { y = Gather(x, i) }"))
    assert_refused([library, *feed(np.ones(4, np.float32), np.array([4]))], "out of range")


def test_damage():
    compile_model(save_network(seed=1), output="other.so")
    compile_model(save_network())
    library, weights = Path("model.so").read_bytes(), Path("model.weights").read_bytes()

    def flip(data, position):
        return data[:position] + bytes([data[position] ^ 1]) + data[position + 1 :]

    for path, data, cause in [
        ("model.weights", flip(weights, 0), "damaged"),
        ("model.weights", flip(weights, len(weights) - 1), "damaged"),
        ("model.weights", weights[:-1], "cut off"),
        ("model.weights", b"", "cut off"),
        ("model.weights", Path("other.weights").read_bytes(), "another compilation"),
        ("model.so", flip(library, len(library) // 2), "damaged"),
        ("model.so", flip(library, len(library) - 32), "damaged"),
        ("model.so", library[: len(library) // 2], "cut off"),
        ("model.so", b"", "not a compiled model"),
        ("model.so", Path(shutil.which("ls")).read_bytes(), "not a compiled model"),
        ("model.so", library[:-16] + struct.pack("<Q", 99) + library[-8:], "format version 99"),
    ]:
        Path(path).write_bytes(data)
        assert_refused(["model.so"], path, cause)
    Path("model.so").write_bytes(library)
    os.remove("model.weights")
    assert_refused(["model.so"], "model.weights", "No such file")


@needs_x86
@pytest.mark.parametrize(
    ("cpu", "isa", "feature"),
    [
        ("x86-64", "x86-64", "sse2"),
        ("haswell", "x86-64-v3", "avx2"),
        ("x86-64-v4", "x86-64-v4", "avx512bw"),
    ],
)
def test_target_cpu(cpu, isa, feature):
    library = compile_model(save_network(), f"--target-cpu={cpu}")
    assert struct.pack("<Q", len(isa)) + isa.encode() in Path(library).read_bytes()
    if feature in Path("/proc/cpuinfo").read_text().split():
        assert_matches_onnxruntime(library)
    else:
        assert_refused([library], isa, "this CPU lacks")


def test_failure_leaves_the_earlier_files():
    compile_model(save_network())
    save_network(seed=1)
    save("(float[1,N] x) => (float[1,N] y) { y = Relu(x) }", "symbolic.onnx")
    os.mkdir("folder.weights")
    before = read_folder()
    for arguments, cause in [
        (["m.onnx", "-o=model.so", "--linker=absent-ld"], "cannot find the linker 'absent-ld'"),
        (["m.onnx", "-o=model.so", "--linker=false"], "false' failed"),
        (["m.onnx", "-o=model.so", "--target-cpu=z80"], "target CPU"),
        (["symbolic.onnx", "-o=model.so"], "with --input-shape"),
        (["model.so", "-o=again.so"], "compiled already"),
        (["m.onnx", "-o=m.onnx"], "NAME.so"),
        (["m.onnx", "-o=absent/model.so"], "cannot write 'absent/'"),
        (["m.onnx", "-o=folder.so"], "folder.weights"),
    ]:
        result = call("nnopt-compile", *arguments)
        assert result.returncode == 1 and cause in result.stderr, result.stderr
        assert read_folder() == before
