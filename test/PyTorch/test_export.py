"""Runs what nnopt-translate --export-torch writes. nnopt's reference level gives the answers."""

import importlib.util
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import nnopt

HERE = Path(__file__).parent
# NNOPT_EXPORT_SEEDS=FIRST,COUNT runs other random graphs.
FIRST_SEED, SEEDS = map(int, os.environ.get("NNOPT_EXPORT_SEEDS", "0,80").split(","))
REFUSED = [
    "dropout",
    "linear_attention",
    "random_key",
    "roi_pool",
    "split_mix",
    "suppress_overlaps",
]


def export(source, *flags):
    """Optimises with `flags`, if there are any, and returns the path of the module."""
    if source.suffix == ".onnx":
        imported = source.with_suffix(".mlirbc")
        subprocess.run(["nnopt-translate", "--import-onnx", source, "-o", imported], check=True)
        source = imported
    if flags:
        optimised = source.with_name("optimised.mlirbc")
        subprocess.run(
            ["nnopt-opt", source, *flags, "--emit-bytecode", "-o", optimised], check=True
        )
        source = optimised
    script = source.with_name("exported.py")
    command = ["nnopt-translate", "--export-torch", source, "-o", script]
    finished = subprocess.run(command, capture_output=True, text=True)
    if finished.returncode:
        assert finished.returncode == 1 and not script.exists()
        raise nnopt.Error(finished.stderr)
    return script


def load(script):
    spec = importlib.util.spec_from_file_location("exported", script)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.Model()


def check(model, inputs, expected):
    tensors = [torch.tensor(array) for array in inputs]
    results = tree_leaves(model(*tensors))
    for got, wanted in zip([*results, *tensors], [*expected, *inputs], strict=True):
        scale = np.abs(wanted[np.isfinite(wanted)].astype("d")).max(initial=0).clip(0.1, 10)
        tolerance = {"rtol": 1e-4, "atol": 1e-4 * scale} if wanted.dtype.kind == "f" else {}
        torch.testing.assert_close(got, torch.tensor(wanted), equal_nan=True, **tolerance)


def write(folder, text):
    (path := folder / "model.mlir").write_text(text)
    return path


def read_examples():
    page = (HERE.parents[1] / "docs/reference/nn.md").read_text()
    return dict(
        re.findall(r"^### `nn\.(\w+)`.*?```mlir\n(.*?)\n```", page, re.MULTILINE | re.DOTALL)
    )


def wrap(example):
    """Returns a function that has the example as its body."""
    head, _, signature = example.rpartition(" : ")
    names, operands = (re.findall(r"%[\w:]+", part) for part in head.split("=", 1))
    if ":" in names[0]:
        names = [f"%0#{index}" for index in range(int(names[0][3:]))]
    types = re.findall(r"tensor<[^>]*>", signature)
    types *= len(operands) + 1 if len(types) == 1 else 1
    arguments = ", ".join(map(": ".join, zip(operands, types, strict=False)))
    results = ", ".join(types[len(operands) :])
    body = f"{example}\nreturn {', '.join(names)} : {results}"
    return f"func.func @main({arguments}) -> ({results}) {{\n{body}\n}}"


EXAMPLES = read_examples()


@pytest.mark.parametrize("op", EXAMPLES)
def test_the_example_of_each_op(op, tmp_path):
    source = write(tmp_path, wrap(EXAMPLES[op].replace("xf16", "xf32").replace("?", "3")))
    if op in REFUSED:
        with pytest.raises(nnopt.Error, match=f"cannot export this 'nn.{op}' to PyTorch"):
            export(source)
        return
    reference, random = nnopt.compile(source, strict_math=True), np.random.default_rng(0)
    is_positive = op.startswith(("batch_norm", "gather", "scatter", "shift"))
    inputs = [
        np.asarray(random.uniform(0.1 if is_positive else -3, 3, spec.shape))
        .astype(int)
        .astype(spec.dtype)
        if spec.dtype.kind != "f"
        else np.asarray(random.uniform(0.1 if is_positive else -3, 3, spec.shape), spec.dtype)
        for spec in reference.inputs
    ]
    check(load(export(source)), inputs, tree_leaves(reference(*inputs)))


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    command = ["python", HERE / "Inputs/write_cases.py", folder, str(FIRST_SEED), str(SEEDS)]
    subprocess.run(command, check=True)
    return folder


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + SEEDS))
def test_random_graph(seed, cases):
    folder = cases / str(seed)
    (source,) = folder.glob("model.*")
    try:
        # The reference computes f16 in f32, and the graphs rely on that.
        devices = f"devices=gpu:sm_90 allow-tf32={seed % 3 != 0}"
        script = export(source, "--nn-widen-floats", f"--nn-optimize={devices}")
    except nnopt.Error as error:
        assert re.search(rf"cannot export this 'nn\.({'|'.join(REFUSED)}|recurrent)'", str(error))
        pytest.skip(str(error))
    inputs, results = (
        list(np.load(folder / f"{name}.npz").values()) for name in ("inputs", "results")
    )
    check(load(script), inputs, results)


RESIDUAL = """
func.func @main(%x: tensor<2x8x6x6xTYPE>) -> tensor<2x8x6x6xTYPE> {
  %w = nn.constant dense<0.03125> : tensor<8x8x3x3xTYPE>
  %0 = nn.conv<NCHW> %x, %w pads = [1, 1, 1, 1]
    : (tensor<2x8x6x6xTYPE>, tensor<8x8x3x3xTYPE>) -> tensor<2x8x6x6xTYPE>
  %1 = nn.relu %0 : tensor<2x8x6x6xTYPE>
  %2 = nn.conv<NCHW> %1, %w pads = [1, 1, 1, 1]
    : (tensor<2x8x6x6xTYPE>, tensor<8x8x3x3xTYPE>) -> tensor<2x8x6x6xTYPE>
  %3 = nn.add %2, %1 : tensor<2x8x6x6xTYPE>
  %4 = nn.relu %3 : tensor<2x8x6x6xTYPE>
  return %4 : tensor<2x8x6x6xTYPE>
}"""


class Formats(TorchDispatchMode):
    """Lists whether the input and the filter of each convolution have their channels last."""

    def __init__(self):
        super().__init__()
        self.are_last = []

    def __torch_dispatch__(self, function, types, arguments=(), named=None):
        if function is torch.ops.aten.convolution.default:
            self.are_last += [each.stride(1) == 1 for each in arguments[:2]]
        return function(*arguments, **named or {})


@pytest.mark.parametrize(("element", "dtype"), [("f16", torch.float16), ("f32", torch.float32)])
def test_convolutions_run_in_the_chosen_format(element, dtype, tmp_path):
    source = write(tmp_path, RESIDUAL.replace("TYPE", element))
    model = load(export(source, "--nn-optimize=devices=gpu:sm_90"))
    with Formats() as formats:
        assert model(torch.randn(2, 8, 6, 6).to(dtype)).is_contiguous()
    assert formats.are_last == [dtype == torch.float16] * 4


def test_cudnn_is_called_as_its_schemas_demand(tmp_path, monkeypatch):
    """With no GPU at hand, the two operators get CPU kernels that do what cuDNN documents."""
    calls = []

    def convolve(x, weight, bias, *window):
        calls.append(len(window))
        return torch.conv2d(x, weight, bias, *window).relu()

    def convolve_and_add(x, weight, addend, alpha, bias, *window):
        calls.append(alpha)
        return (torch.conv2d(x, weight, bias, *window) + alpha * addend).relu()

    model = load(export(write(tmp_path, RESIDUAL.replace("TYPE", "f32")), "--nn-optimize"))
    x = torch.randn(2, 8, 6, 6)
    expected = model(x)
    with torch.library._scoped_library("aten", "IMPL") as library:
        library.impl("cudnn_convolution_relu", convolve, "CPU")
        library.impl("cudnn_convolution_add_relu", convolve_and_add, "CPU")
        monkeypatch.setitem(model.forward.__globals__, "can_fuse", lambda _: True)
        torch.testing.assert_close(model(x), expected)
    assert calls == [4, 1.0]


def test_names_stay_text_and_nnopt_is_not_needed(tmp_path):
    names = [r"x\22\22\22\0Aimport os", "class", "torch", "", "2", "x", "x", r"\FF"]
    arguments = ", ".join(
        f'%a{i}: tensor<?xf32> {{nn.name = "{name}"}}' for i, name in enumerate(names)
    )
    body = "".join(
        f'%a{i + 8} = nn.add %a{i}, %a{i + 7} : tensor<?xf32> loc("{name}")\n'
        for i, name in enumerate(names)
    )
    text = (
        f"func.func @main({arguments}) -> tensor<?xf32> {{\n{body}return %a15 : tensor<?xf32>\n}}"
    )
    script = export(write(tmp_path, text), "--nn-resolve-sizes")
    program = "import exported, torch; print(exported.Model()(*torch.arange(8.0)[:, None]))"
    environment = {**os.environ, "PYTHONPATH": str(script.parent)}
    assert b"[35.]" in subprocess.check_output([sys.executable, "-c", program], env=environment)
    with pytest.raises(ValueError, match="the sizes do not fit"):
        load(script)(torch.ones(2), *torch.ones(7, 3))
