"""A full disk, an unwritable folder or a failed allocation is an error, and harms no file."""

import json
import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from commands import call, save

# OpenMP makes a file of this size for itself. Long names make each output larger.
FULL_DISK = {resource.RLIMIT_FSIZE: 1024}
NAME = "n" * 1024
IMAGE = "tensor<1x16x12x12xf32>"
MODEL = f"""
func.func @main(%x: {IMAGE} {{nn.name = "{NAME}"}}) -> (tensor<1x1x1x1xf32>, {IMAGE}) {{
  %w = nn.constant dense<0.5> : {IMAGE}
  %y = nn.conv<NCHW> %x, %w : ({IMAGE}, {IMAGE}) -> tensor<1x1x1x1xf32> loc("{NAME}")
  return %y, %x : tensor<1x1x1x1xf32>, {IMAGE}
}}
"""
RUN = ["nnopt-run", "m.mlir", "--threads=1"]
TRANSLATE = ["nnopt-translate", "--import-onnx", "m.onnx"]

# Each command ends with the flag that takes its file.
ONE_FILE = {
    "trace": [*RUN, "--trace"],
    "graphviz": [*RUN, "--graphviz"],
    "translate": [*TRANSLATE, "-o"],
    "bytecode": [*TRANSLATE, "--emit-bytecode", "-o"],
    "opt": ["nnopt-opt", "m.mlir", "-o"],
}
LARGE_OUTPUT = {
    **ONE_FILE,
    "arrays": [*RUN, "--output-dir"],
    "compile": ["nnopt-compile", "m.mlir", "-o"],
}
ALL = {**LARGE_OUTPUT, "tune": [*RUN, "--tune", "--tuning"]}


@pytest.fixture(autouse=True)
def files(folder, monkeypatch):
    Path("m.mlir").write_text(MODEL)
    save(f"(float[2] {NAME}) => (float[2] y) {{ y = Relu({NAME}) }}")
    Path("tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder / "tmp"))


def read_tree():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def launch(command, limits, stdout=subprocess.PIPE):
    def restrict():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        for kind, value in limits.items():
            resource.setrlimit(kind, (value, value))

    return subprocess.run(
        command, preexec_fn=restrict, stdout=stdout, stderr=subprocess.PIPE, text=True, timeout=120
    )


def assert_fails_cleanly(command, cause, limits=None, **options):
    before = read_tree()
    result = launch(command, limits or {}, **options)
    assert result.returncode == 1, result.stderr
    assert "error: " in result.stderr and cause in result.stderr, result.stderr
    assert "Stack dump" not in result.stderr and "LLVM ERROR" not in result.stderr
    assert read_tree() == before


@pytest.mark.parametrize("kind", LARGE_OUTPUT)
def test_full_disk_leaves_nothing(kind):
    assert_fails_cleanly([*ALL[kind], "out.so"], "File too large", FULL_DISK)


@pytest.mark.parametrize("kind", LARGE_OUTPUT)
def test_full_disk_keeps_the_earlier_output(kind):
    command = [*ALL[kind], "out.so"]
    assert call(*command).returncode == 0
    assert_fails_cleanly(command, "File too large", FULL_DISK)


def test_full_disk_keeps_the_earlier_times():
    command, path = [*ALL["tune"], "times.json"], Path("times.json")
    assert call(*command).returncode == 0
    times = json.loads(path.read_text())
    times["microseconds"][NAME] = {"NCHW": 1}
    path.write_text(json.dumps(times))
    assert_fails_cleanly(command, "File too large", FULL_DISK)


@pytest.mark.parametrize("kind", ALL)
def test_unwritable_folder(kind):
    # Permissions would not stop root, but a file in the place of a folder does.
    assert_fails_cleanly([*ALL[kind], "m.onnx/out.so"], "Not a directory")


def test_arrays_are_replaced_all_or_none():
    Path("out").mkdir()
    Path("out/output_0.npy").write_text("earlier")
    command = [*RUN, "--output-dir=out"]
    # The first array fits, and the second does not.
    assert_fails_cleanly(command, "output_1.npy", FULL_DISK)
    Path("out/output_1.npy").mkdir()
    assert_fails_cleanly(command, "output_1.npy")


@pytest.mark.parametrize("command", [RUN, TRANSLATE, ["nnopt-opt", "m.mlir"]], ids=lambda c: c[0])
def test_full_standard_output(command):
    with open("/dev/full", "w") as full:
        assert_fails_cleanly(command, "No space left", stdout=full)


@pytest.mark.parametrize("kind", ONE_FILE)
def test_device_is_written_and_not_replaced(kind):
    Path("full").symlink_to("/dev/full")
    assert_fails_cleanly([*ONE_FILE[kind], "full"], "No space left")


@pytest.mark.parametrize("kind", ALL)
def test_percent_sign_in_the_folder(kind):
    Path("100%").mkdir()
    result = call(*ALL[kind], "100%/out.so")
    assert result.returncode == 0, result.stderr
    assert Path("100%/out.so").exists() and not list(Path().rglob(".nnopt-*"))


def test_link_is_followed():
    Path("earlier.mlir").write_text("earlier")
    Path("link.mlir").symlink_to("earlier.mlir")
    assert call("nnopt-opt", "m.mlir", "-o", "link.mlir").returncode == 0
    assert Path("link.mlir").is_symlink() and "nn.conv" in Path("earlier.mlir").read_text()


def test_invalid_ir_keeps_the_earlier_output():
    Path("bad.mlir").write_text(MODEL.replace("nn.conv", "nn.absent"))
    assert_fails_cleanly(["nnopt-opt", "bad.mlir", "-o", "m.mlir"], "nn.absent")


GIB = 1 << 30
WEIGHT = "tensor<16384x32768xf32>"
# Two GiB that the runtime packs, or that the tool needs for the input.
HUGE_TENSOR = {
    "weight": f"""func.func @main(%x: tensor<1x16384xf32>) -> tensor<1x32768xf32> {{
      %w = nn.constant dense<1.0> : {WEIGHT}
      %y = nn.matmul %x, %w : (tensor<1x16384xf32>, {WEIGHT}) -> tensor<1x32768xf32>
      return %y : tensor<1x32768xf32>
    }}""",
    "input": f"func.func @main(%x: {WEIGHT}) -> {WEIGHT} {{ return %x : {WEIGHT} }}",
}
limits_memory = pytest.mark.skipif(
    "NNOPT_SANITIZED" in os.environ, reason="ASan cannot start in a limited address space"
)


@limits_memory
@pytest.mark.parametrize("kind", HUGE_TENSOR)
def test_tensor_that_cannot_be_allocated(kind):
    command = [*RUN, "--output-dir=out"]
    assert call(*command).returncode == 0
    Path("m.mlir").write_text(HUGE_TENSOR[kind])
    assert_fails_cleanly(command, "out of memory", {resource.RLIMIT_AS: 2 * GIB})


@limits_memory
@pytest.mark.parametrize("kind", ["translate", "opt", "arrays", "compile"])
def test_failed_allocation_inside_llvm(kind):
    command = [*ALL[kind], "out.so"]
    assert call(*command).returncode == 0
    # Reading a file without an end takes all the memory that there is.
    for model in map(Path, ["m.mlir", "m.onnx"]):
        model.unlink()
        model.symlink_to("/dev/zero")
    assert_fails_cleanly(command, "out of memory", {resource.RLIMIT_AS: GIB})
