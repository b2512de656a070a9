"""TOSA and linalg. With --reference, they are only lowered, and nothing is converted to nn."""

import ctypes
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import Expected, Random, Runner, compare
from nn_function import DTYPES

LIT_TESTS = Path(__file__).parent.parent / "Conversion"
SIGNATURE = re.compile(r"func\.func @(\w+)\((.*?)\)", re.DOTALL)
BATCH = 2

# Every module of the conversions' lit tests, converted or not.
MODULES = {
    f"{path.parent.name}-{path.stem}-{SIGNATURE.search(text)[1]}": text
    for path in sorted(LIT_TESTS.glob("*ToNN/*.mlir"))
    for text in path.read_text().split("// -----")
}


def call(*command, text=None):
    result = subprocess.run(command, input=text, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
    return result.stdout


def make_inputs(text):
    generator = np.random.default_rng(0)
    inputs = []
    for tensor in re.findall(r"tensor<(.*?)>", SIGNATURE.search(text)[2]):
        *sizes, element = tensor.split("x")
        values = generator.standard_normal([BATCH if n == "?" else int(n) for n in sizes])
        inputs.append(np.asarray(values if "f" in element else 10 * values).astype(DTYPES[element]))
    return inputs


def run(folder, text, inputs, *flags):
    (folder / "m.mlir").write_text(text)
    return Runner(folder, list(flags)).run(folder / "m.mlir", inputs, threads=1)


def run_reference(folder, text, inputs):
    return [Expected("", y) for y in run(folder, text, inputs, "--reference")]


def check_conversion(folder, text, inputs):
    """Runs the converted module with --reference too, which keeps NaN in every op."""
    converted = call("nnopt-opt", "--convert-tosa-to-nn", "--convert-linalg-to-nn", text=text)
    compare(run(folder, converted, inputs, "--reference"), run_reference(folder, text, inputs))


@pytest.mark.parametrize("name", MODULES)
def test_agrees_with_mlir(tmp_path, name):
    text, inputs = MODULES[name], make_inputs(MODULES[name])
    compare(run(tmp_path, text, inputs), run_reference(tmp_path, text, inputs))


@pytest.mark.parametrize("name", [name for name in MODULES if re.search("elementwise|nan", name)])
def test_nan_and_infinity(tmp_path, name):
    inputs = make_inputs(MODULES[name])
    for x in inputs:
        if x.dtype.kind == "f":
            x.flat[::3] = np.resize([np.nan, np.inf, -np.inf, 0], x.flat[::3].shape)
    check_conversion(tmp_path, MODULES[name], inputs)


def test_every_comparison_and_limit(tmp_path):
    values = np.array([np.nan, -np.inf, -1, 0.5, 2, np.inf], np.float32)
    orders = ["eq", "ne", "lt", "le", "gt", "ge"]
    predicates = ["false", "true", "ord", "uno", *(k + order for k in "ou" for order in orders)]
    operands = [("%a, %b", "%a, %c"), ("%a, %c", "%a, %c"), ("%a, %c", "%c, %a")]
    ops = [
        f"""linalg.generic #each ins(%x, %y : !t, !t) outs(%x : !t) {{
        ^bb0(%a: f32, %b: f32, %out: f32):
          %test = arith.cmpf {predicate}, {compared} : f32
          %chosen = arith.select %test, {choices} : f32
          linalg.yield %chosen : f32
        }} -> !t"""
        for predicate in predicates
        for compared, choices in operands
    ]
    types = ", ".join(["!t"] * len(ops))
    body = "\n".join(f"%{i} = {op}" for i, op in enumerate(ops))
    text = f"""!t = tensor<36xf32>
    #i = affine_map<(i) -> (i)>
    #each = {{indexing_maps = [#i, #i, #i], iterator_types = ["parallel"]}}
    func.func @main(%x: !t, %y: !t) -> ({types}) {{
      %c = arith.constant 0.5 : f32
      {body}
      return {", ".join(f"%{i}" for i in range(len(ops)))} : {types}
    }}"""
    assert "linalg" not in call("nnopt-opt", "--convert-linalg-to-nn", text=text)
    check_conversion(tmp_path, text, [np.repeat(values, 6), np.tile(values, 6)])


@pytest.mark.parametrize("flag", [False, True])
def test_loops_and_branches(runner, flag):
    text = MODULES["TosaToNN-partial-control_flow"]
    x, y, _ = make_inputs(text)
    a, b = x, y
    for _ in range(3):
        a, b = np.sin(a @ b), a
    expected = [Expected("branch", np.tanh(a) if flag else np.abs(a)), Expected("swapped", b)]
    compare(run(runner.folder, text, [x, y, np.array(flag)], *runner.flags), expected)


def dense(array):
    return f'dense<"0x{array.tobytes().hex()}"> : tensor<{"x".join(map(str, array.shape))}xf32>'


@pytest.mark.parametrize("lowering", [None, "tosa-to-linalg-named,tosa-to-linalg,tosa-to-tensor"])
def test_block_is_one_kernel(tmp_path, lowering):
    random = Random()
    x, w, b = random.normal(1, 6, 6, 8), random.filter(8, 1, 1, 8), random.normal(8)
    text = f"""!t = tensor<1x6x6x8xf32>
    func.func @main(%x: !t) -> !t {{
      %w = "tosa.const"() <{{values = {dense(w)}}}> : () -> tensor<8x1x1x8xf32>
      %b = "tosa.const"() <{{values = {dense(b)}}}> : () -> tensor<8xf32>
      %z = "tosa.const"() <{{values = dense<0.0> : tensor<1xf32>}}> : () -> tensor<1xf32>
      %0 = tosa.conv2d %x, %w, %b, %z, %z {{acc_type = f32, dilation = array<i64: 1, 1>,
          pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}}
        : (!t, tensor<8x1x1x8xf32>, tensor<8xf32>, tensor<1xf32>, tensor<1xf32>) -> !t
      %1 = tosa.add %0, %x : (!t, !t) -> !t
      %2 = tosa.clamp %1 {{min_val = 0.0 : f32, max_val = 1.0 : f32}} : (!t) -> !t
      return %2 : !t
    }}"""
    if lowering:
        pipeline = f"--pass-pipeline=builtin.module(func.func({lowering},tosa-to-arith))"
        text = call("nnopt-opt", pipeline, text=text)
    compare(run(tmp_path, text, [x]), [Expected("", np.clip(x @ w[:, 0, 0].T + b + x, 0, 1))])
    profile = call("nnopt-run", tmp_path / "m.mlir", "--threads=1", "--profile")
    assert "total of 1 layers" in profile and "linalg" not in profile, profile


@pytest.mark.parametrize(
    ("element", "op", "cause"),
    [
        (
            "f32",
            'tosa.custom %x {operator_name = "a", domain_name = "b", implementation_attrs = ""}',
            "tosa.custom",
        ),
        ("!quant.uniform<i8:f32, 0.5>", "tosa.identity %x", "cannot run on"),
        ("f8E5M2", "tosa.exp %x", "floats of at least 16 bits"),
        ("ui8", "tosa.abs %x", "expected signless integers"),
    ],
)
def test_refusals(tmp_path, element, op, cause):
    (tmp_path / "m.mlir").write_text(f"""!t = tensor<4x{element}>
    func.func @main(%x: !t) -> !t {{
      %0 = {op} : (!t) -> !t
      return %0 : !t
    }}""")
    result = subprocess.run(["nnopt-run", tmp_path / "m.mlir"], capture_output=True, text=True)
    assert result.returncode == 1
    assert "m.mlir:3:" in result.stderr and cause in result.stderr, result.stderr


def check_fails(folder, text, inputs, flags, cause):
    with pytest.raises(AssertionError, match=f"(?s)status 1 from .*error: .*({cause})"):
        run(folder, text, inputs, *flags)


def test_a_branch_may_read_an_empty_tensor(tmp_path):
    text = """#same = affine_map<(i) -> (i)>
    func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
      %none = tensor.empty() : tensor<0xf32>
      %zero = arith.constant 0.0 : f32
      %y = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
          ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) {
      ^bb0(%in: f32, %out: f32):
        %i = linalg.index 0 : index
        %negative = arith.cmpf olt, %in, %zero : f32
        %chosen = scf.if %negative -> f32 {
          %read = tensor.extract %none[%i] : tensor<0xf32>
          scf.yield %read : f32
        } else {
          scf.yield %in : f32
        }
        linalg.yield %chosen : f32
      } -> tensor<4xf32>
      return %y : tensor<4xf32>
    }"""
    x = np.float32([1, 2, 3, 4])
    np.testing.assert_array_equal(run(tmp_path, text, [x])[0], x)
    check_fails(tmp_path, text, [x - 2], [], "out of range for an empty tensor")


def get_rows(index):
    """Returns a table of four rows, and two indices into it."""
    return [Random().normal(1, 4, 3), np.array([[index, 0]], np.int32)]


GATHER = """func.func @main(%x: tensor<1x4x3xf32>, %i: tensor<1x2xi32>) -> tensor<1x2x3xf32> {
  %0 = tosa.gather %x, %i : (tensor<1x4x3xf32>, tensor<1x2xi32>) -> tensor<1x2x3xf32>
  return %0 : tensor<1x2x3xf32>
}"""
SCATTER = """!t = tensor<1x4x3xf32>
func.func @main(%x: !t, %i: tensor<1x2xi32>) -> !t {
  %new = "tosa.const"() <{values = dense<7.0> : tensor<1x2x3xf32>}> : () -> tensor<1x2x3xf32>
  %0 = tosa.scatter %x, %i, %new : (!t, tensor<1x2xi32>, tensor<1x2x3xf32>) -> !t
  return %0 : !t
}"""


def at_index(op, result):
    return f"""!t = tensor<1x4x3xf32>
    func.func @main(%x: !t, %i: tensor<1x2xi32>) -> {result} {{
      %c0 = arith.constant 0 : index
      %seven = arith.constant 7.0 : f32
      %first = tensor.extract %i[%c0, %c0] : tensor<1x2xi32>
      %at = arith.index_cast %first : i32 to index
      %0 = {op} {result}
      return %0 : {result}
    }}"""


def with_sevens(x, where):
    y = x.copy()
    y[where] = 7
    return y


INDEXED = {
    "gather": (GATHER, range(4), lambda x, i: x[:, [i, 0]]),
    "scatter": (SCATTER, range(4), lambda x, i: with_sevens(x, np.s_[:, [i, 0]])),
    "insert": (
        at_index("tensor.insert %seven into %x[%c0, %at, %c0] :", "!t"),
        range(4),
        lambda x, i: with_sevens(x, (0, i, 0)),
    ),
    "slice": (
        at_index(
            "tensor.extract_slice %x[0, %at, 0] [1, 2, 3] [1, 2, 1] : !t to", "tensor<2x3xf32>"
        ),
        range(2),
        lambda x, i: x[0, [i, i + 2]],
    ),
}


@pytest.mark.parametrize("name", INDEXED)
def test_indices_are_checked(runner, name):
    text, valid, compute = INDEXED[name]
    inputs = get_rows(valid[-1])
    expected = [Expected(name, compute(inputs[0], valid[-1]))]
    compare(run(runner.folder, text, inputs, *runner.flags), expected)
    for index in -1, valid.stop, 2**30:
        check_fails(runner.folder, text, get_rows(index), runner.flags, "axis 1 of size 4")


def test_integer_division(runner):
    text = """!t = tensor<4xi32>
    func.func @main(%x: !t, %y: !t) -> (!t, !t) {
      %0 = tosa.intdiv %x, %y : (!t, !t) -> !t
      %1 = arith.remsi %x, %y : !t
      return %0, %1 : !t, !t
    }"""
    x, y = np.int32([-7, 7, -(2**31), -(2**31)]), np.int32([2, -1, -1, 2])
    quotients, remainders = np.int32([-3, -7, -(2**31), -(2**30)]), np.int32([-1, 0, 0, 0])
    expected = [Expected("quotient", quotients), Expected("remainder", remainders)]
    compare(run(runner.folder, text, [x, y], *runner.flags), expected)
    check_fails(runner.folder, text, [x, 0 * y], runner.flags, "divided by zero")


@pytest.mark.parametrize(
    ("op", "cause"),
    [
        ("tensor.cast %x : tensor<?xf32> to", "expects .*300xf32.*, but is given .*4xf32"),
        ("tensor.extract_slice %x[1] [300] [1] : tensor<?xf32> to", "out-of-bounds|outside"),
        (
            "tensor.pad %x low[-1] high[297] { ^bb0(%i: index): tensor.yield %zero : f32 }"
            " : tensor<?xf32> to",
            "negative amount",
        ),
    ],
)
def test_sizes_that_do_not_fit(runner, op, cause):
    text = f"""func.func @main(%x: tensor<?xf32>) -> tensor<300xf32> {{
      %zero = arith.constant 0.0 : f32
      %0 = {op} tensor<300xf32>
      return %0 : tensor<300xf32>
    }}"""
    check_fails(runner.folder, text, [Random().normal(4)], runner.flags, cause)


@pytest.mark.skipif("NNOPT_SANITIZED" in os.environ, reason="this Python has no ASan runtime")
def test_host_lowers_the_rest(tmp_path):
    """Only the kernels are nnopt's: upstream passes bufferize and lower everything else."""
    random = Random()
    x, w = random.normal(1, 8, 6, 6), random.filter(8, 8, 3, 3)
    text = f"""!t = tensor<1x8x6x6xf32>
    func.func private @host(%x: !t) -> !t {{
      %0 = arith.negf %x : !t
      return %0 : !t
    }}
    func.func @f(%x: !t) -> !t {{
      %w = nn.constant {dense(w)}
      %0 = call @host(%x) : (!t) -> !t
      %1 = nn.conv<NCHW> %0, %w pads = [1, 1, 1, 1] : (!t, tensor<8x8x3x3xf32>) -> !t
      %2 = nn.relu %1 : (!t) -> !t
      %3 = call @host(%2) : (!t) -> !t
      return %3 : !t
    }}"""
    text = call(
        "nnopt-opt",
        "--nn-optimize=target=dnnl",
        "--convert-nn-to-dnnl",
        "--convert-nn-to-linalg",
        "--convert-elementwise-to-linalg",
        "--one-shot-bufferize=bufferize-function-boundaries"
        " function-boundary-type-conversion=identity-layout-map",
        "--buffer-results-to-out-params",
        "--buffer-deallocation-pipeline",
        "--convert-dnnl-to-runtime",
        text=text,
    )
    assert "nnoptRtExecute" in text and "linalg.conv" not in text
    text = call(
        "mlir-opt",
        "--convert-linalg-to-loops",
        "--expand-strided-metadata",
        "--lower-affine",
        "--convert-scf-to-cf",
        "--convert-func-to-llvm=use-bare-ptr-memref-call-conv",
        "--convert-to-llvm",
        "--reconcile-unrealized-casts",
        text=text,
    )
    text = call("mlir-translate", "--mlir-to-llvmir", text=text)
    path = Path(shutil.which("nnopt-opt")).parent.parent / "lib/libNNOptRuntime.so"
    call("clang", "-shared", "-fPIC", "-o", tmp_path / "f.so", path, "-x", "ir", "-", text=text)

    runtime, library = ctypes.CDLL(path), ctypes.CDLL(tmp_path / "f.so")
    model, context, y = ctypes.c_void_p(), ctypes.c_void_p(), np.empty_like(x)
    assert runtime.nnoptRtCreateModel(1, ctypes.byref(model)) == 0
    assert library["f.load"](model) == 0
    assert runtime.nnoptRtCreateContext(model, ctypes.c_size_t(0), ctypes.byref(context)) == 0
    # Upstream bufferization lets a function overwrite its arguments.
    assert library.f(context, x.copy().ctypes, y.ctypes) == 0
    runtime.nnoptRtDestroyContext(context)
    runtime.nnoptRtDestroyModel(model)
    windows = np.lib.stride_tricks.sliding_window_view(
        np.pad(-x, [(0, 0), (0, 0), (1, 1), (1, 1)]), (3, 3), axis=(2, 3)
    )
    compare([y], [Expected("", -np.maximum(np.einsum("nchwij,fcij->nfhw", windows, w), 0))])
