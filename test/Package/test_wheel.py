"""Installs the Python package as users do, in new environments. It takes a build and downloads,
so only `./dev test-package` runs this."""

import os
import shutil
import zipfile
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from projects import ROOT, call

BARE = {"PATH": "/usr/bin:/bin"}
PIP_SETTINGS = {
    name: value
    for name, value in os.environ.items()
    if name.startswith(("PIP_", "SSL_")) or name.lower().endswith("_proxy") or name == "HOME"
}
NEIGHBOURS = Path(__file__).parent / "Inputs/neighbours.py"


def activate(prefix, sources):
    """The second build is the first one again, which ccache sees once paths are relative."""
    environment = {**os.environ, "PATH": f"{prefix}/bin:{BARE['PATH']}", "CONDA_PREFIX": prefix}
    del environment["PYTHONPATH"]
    return {
        **environment,
        "CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
        "CCACHE_BASEDIR": sources,
        "SKBUILD_BUILD_DIR": "build",
    }


@pytest.fixture(scope="module")
def resnet50(tmp_path_factory):
    """A folder with the model, an input, and ONNX Runtime's result."""
    folder = tmp_path_factory.mktemp("elsewhere")
    call(ROOT / "dev", "models", "resnet50")
    path = Path(os.environ["NNOPT_CACHE"], "models/resnet50.onnx")
    shutil.copy(path, folder / "m.onnx")
    session = onnxruntime.InferenceSession(path)
    x = np.random.default_rng(0).standard_normal((1, 3, 224, 224), np.float32)
    np.save(folder / "x.npy", x)
    np.save(folder / "y.npy", session.run(None, {session.get_inputs()[0].name: x})[0])
    return folder


@pytest.fixture(scope="module")
def conda_prefix(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("conda") / "environment"
    create = ["env", "create", "--quiet", "--prefix", prefix, "--file", ROOT / "environment.yml"]
    call(os.environ["NNOPT_CONDA"], *create)
    return prefix


@pytest.fixture(scope="module")
def venv(conda_prefix, tmp_path_factory):
    """Has the repaired wheel. The environment and the build that made it are gone."""
    folder = tmp_path_factory.mktemp("wheel")
    call("git", "clone", "--quiet", ROOT, folder / "source")
    building = {"env": activate(conda_prefix, folder / "source"), "cwd": folder}
    call("pip", "wheel", "--no-deps", "./source", **building)
    shutil.rmtree(folder / "source")
    call("auditwheel", "repair", *folder.glob("*.whl"), **building)
    (wheel,) = folder.glob("wheelhouse/*.whl")
    names = [Path(name).name for name in zipfile.ZipFile(wheel).namelist()]
    assert [name for name in names if "omp" in name and ".so" in name] == ["libnnopt-omp.so"]
    assert {"py.typed", "_native.pyi"} <= set(names)

    call("/usr/bin/python3", "-m", "venv", "--without-pip", folder / "venv")
    install = ["pip", "--python", folder / "venv", "install", "--quiet"]
    call(*install, wheel, "pip", env={**PIP_SETTINGS, "PATH": building["env"]["PATH"]})
    moved = conda_prefix.rename(conda_prefix.with_name("moved"))
    yield folder / "venv"
    moved.rename(conda_prefix)


def check_resnet50(prefix, folder):
    def run(program, *arguments):
        return call(prefix / "bin" / program, *arguments, env=BARE, cwd=folder)

    def check(name):
        expected = np.load(folder / "y.npy")
        np.testing.assert_allclose(np.load(folder / name), expected, 0, 1e-4 * abs(expected).max())
        (folder / name).unlink()

    script = "import nnopt, numpy; numpy.save('z', nnopt.compile('m.onnx')(numpy.load('x.npy')))"
    run("python", "-c", script)
    check("z.npy")
    # The second process finds the first one's entry, and so leaves it in place.
    script = """if True:
        import nnopt, numpy, pathlib
        session = nnopt.InferenceSession("m.onnx", cache_dir="cache")
        numpy.save("z", session.run(None, {session.get_inputs()[0].name: numpy.load("x.npy")})[0])
        (entry,) = pathlib.Path("cache").iterdir()
        print(entry.name, entry.stat().st_ino)
    """
    assert run("python", "-W", "error", "-c", script) == run("python", "-c", script)
    check("z.npy")
    shutil.rmtree(folder / "cache")
    assert "--lit-test" in run("nnopt-lsp-server", "--help")
    run("nnopt-translate", "--import-onnx", "m.onnx", "-o", "m.mlirbc")
    run("nnopt-opt", "--nn-optimize", "--emit-bytecode", "m.mlirbc", "-o", "optimized.mlirbc")
    run("nnopt-compile", "optimized.mlirbc", "-o", "m.so")
    for model in "m.onnx", "m.so":
        run("nnopt-run", model, "--input=x.npy", "--output-dir=.")
        check("output_0.npy")


def pip_install(venv, *packages):
    call(venv / "bin/pip", "install", "--quiet", *packages, env={**PIP_SETTINGS, **BARE})


def test_install_from_git(conda_prefix, resnet50, tmp_path):
    environment = {**activate(conda_prefix, tmp_path), "TMPDIR": tmp_path}
    call("pip", "install", f"git+{ROOT.as_uri()}", env=environment, cwd=tmp_path)
    check_resnet50(conda_prefix, resnet50)


def test_wheel(venv, resnet50):
    check_resnet50(venv, resnet50)


def test_wheel_passes_the_python_tests(venv):
    pip_install(venv, "pytest", "onnx", "onnxruntime")
    pytest_command = [venv / "bin/pytest", "-p", "no:cacheprovider", ROOT / "test/Python"]
    call(*pytest_command, env={"PATH": f"{venv}/bin:{BARE['PATH']}"})


@pytest.mark.parametrize("order", ["nnopt torch onnxruntime", "onnxruntime torch nnopt"])
def test_beside_pytorch_and_onnxruntime(venv, resnet50, order):
    pip_install(venv, "torch", "onnxruntime")
    call(venv / "bin/python", NEIGHBOURS, *order.split(), env=BARE, cwd=resnet50, timeout=600)


def test_pytorch_back_end(venv):
    """This PyTorch has GNU's OpenMP runtime, and finds the back end by its entry point."""
    pip_install(venv, "torch", "pytest")
    files = [ROOT / f"test/PyTorch/test_{name}.py" for name in ("backend", "training", "weights")]
    command = [venv / "bin/pytest", "-p", "no:cacheprovider", *files]
    call(*command, env={"PATH": f"{venv}/bin:{BARE['PATH']}"})


def test_from_jax(venv, tmp_path):
    pip_install(venv, "jax==0.10.*")
    call(venv / "bin/python", ROOT / "examples/python/from_jax.py", env=BARE, cwd=tmp_path)


def test_on_ray(venv, resnet50):
    pip_install(venv, "ray")
    script = """if True:
        import nnopt, numpy, ray
        ray.init(num_cpus=1, include_dashboard=False, _node_ip_address="127.0.0.1")
        # Ray's workers default to one thread, and another number of threads rounds differently.
        model, x = nnopt.compile("m.onnx", threads=2), numpy.load("x.npy")
        remote = ray.remote(lambda model, x: model(x)).remote(ray.put(model), x)
        numpy.testing.assert_array_equal(ray.get(remote), model(x))
    """
    environment = {**BARE, "RAY_USAGE_STATS_ENABLED": "0"}
    call(venv / "bin/python", "-c", script, env=environment, cwd=resnet50, timeout=600)
