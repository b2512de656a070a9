"""Builds projects that use nnopt, with the toolchain of the build whose tools are on PATH."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(shutil.which("nnopt-opt")).parents[1]
CACHE = dict(re.findall(r"^(\w+):\w+=(.*)", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE))
EXAMPLE = ROOT / "examples/compiler"
TOOLCHAIN = [
    "CMAKE_C_COMPILER",
    "CMAKE_CXX_COMPILER",
    "CMAKE_CXX_COMPILER_LAUNCHER",
    "CMAKE_LINKER_TYPE",
    "CMAKE_PREFIX_PATH",
    "MLIR_DIR",
]


def call(*command, **options):
    """Returns all that the command prints."""
    result = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )
    assert result.returncode == 0, result.stdout
    return result.stdout


def cmake(*arguments):
    return call(CACHE["CMAKE_COMMAND"], *arguments)


def assert_independent(text):
    for folder in (BUILD, ROOT / "include", ROOT / "lib"):
        assert not re.search(rf"{re.escape(str(folder))}\b", text)


def build(source, target, *settings):
    """Builds a program, and checks that nothing of this checkout or its build went into it."""
    folder = source / "build"
    toolchain = [f"-D{name}={CACHE[name]}" for name in TOOLCHAIN if name in CACHE]
    cmake("-S", source, "-B", folder, "-GNinja", *toolchain, *settings)
    commands = cmake("--build", folder, "--target", target, "--verbose")
    assert_independent(commands + call("ldd", folder / target))
    return folder / target


def build_example(folder, *settings):
    return build(shutil.copytree(EXAMPLE, folder / "example"), "camera-run", *settings)


def check_example(program):
    code, result = call(program, EXAMPLE / "selfie.mlir", env={}).split("result:")
    assert "camera.mirror channels_last" in code
    assert "nn.fused_conv<NHWC>" in code
    assert "nn.transpose" not in code

    image = np.arange(12).reshape(2, 3, 2)
    expected = np.maximum(image[:, ::-1] @ np.array([[1, 2], [-3, 2]]).T, 0)
    np.testing.assert_array_equal([float(x) for x in result.split(",")], expected.ravel())
