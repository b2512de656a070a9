"""Uses an installed tree, which has been moved since."""

import re
import shutil

import numpy as np
import pytest
from projects import (
    BUILD,
    ROOT,
    assert_independent,
    build,
    build_example,
    call,
    check_example,
    cmake,
)

C_PROJECT = """
cmake_minimum_required(VERSION 3.24)
project(Host LANGUAGES C CXX)
find_package(NNOpt REQUIRED)
add_executable(host capi.c)
target_link_libraries(host PRIVATE NNOpt::CAPI)
"""

MODEL = """
func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = nn.relu %x : (tensor<3xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}
"""


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    cmake("--install", BUILD, "--prefix", folder / "installed")
    return (folder / "installed").rename(folder / "moved")


def test_example_in_the_same_build():
    check_example(BUILD / "bin/camera-run")


def test_example(prefix, tmp_path):
    check_example(build_example(tmp_path, f"-DNNOpt_ROOT={prefix}"))


def test_c_api(prefix, tmp_path):
    shutil.copy(ROOT / "test/Embedding/capi.c", tmp_path)
    (tmp_path / "CMakeLists.txt").write_text(C_PROJECT)
    assert "nn.fused_conv<NHWC>" in call(build(tmp_path, "host", f"-DNNOpt_ROOT={prefix}"))


def test_tools(prefix, tmp_path):
    for binary in [*prefix.glob("bin/*"), *prefix.glob("lib*/*.so")]:
        assert_independent(call(shutil.which("ldd"), binary, env={}))

    (tmp_path / "m.mlir").write_text(MODEL)
    np.save(tmp_path / "x.npy", np.float32([-1, 0, 2]))
    for tool, *arguments in [
        ("nnopt-opt", "m.mlir", "--nn-optimize", "-o", "optimized.mlir"),
        ("nnopt-lsp-server", "--version"),
        ("nnopt-compile", "optimized.mlir", "-o", "m.so"),
        ("nnopt-run", "m.so", "--input=x.npy", "--output-dir=."),
    ]:
        call(prefix / "bin" / tool, *arguments, cwd=tmp_path)
    np.testing.assert_array_equal(np.load(tmp_path / "output_0.npy"), [0, 0, 2])


def test_headers_include_only_what_is_installed(prefix):
    included = {
        name
        for path in (prefix / "include").rglob("*.*")
        for name in re.findall(r'^#?include "(.*)"', path.read_text(), re.MULTILINE)
        if not name.startswith(("llvm/", "mlir/", "mlir-c/"))
    }
    assert "nnopt/Dialect/NN/NNOps.h.inc" in included
    assert not [name for name in included if not (prefix / "include" / name).exists()]
