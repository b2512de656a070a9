"""Every operator, on each element type, in old opsets, and on empty tensors."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from harness import Array, Runner
from onnx import TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from onnx_graph import describe, run_onnxruntime
from operator_cases import CASES, Case, build_model, draw_operands, is_valid

NEWEST = onnx.defs.onnx_opset_version()
BFLOAT16 = helper.tensor_dtype_to_np_dtype(TensorProto.BFLOAT16)
INTEGERS = [np.dtype(f"{sign}{size}") for sign in "iu" for size in (1, 2, 4, 8)]
F32 = np.dtype(np.float32)

# Relative and absolute: for the narrow types, a few roundings.
TOLERANCES = {"bfloat16": 2**-6, "float16": 2**-9, "float32": 1e-5, "float64": 1e-12}
# Even on f64, ONNX's reference computes parts of these in f32.
ROUNDED_IN_REFERENCE = ("Erf", "Gelu", "GroupNormalization", "HardSwish")


def replace_bfloat16(model: onnx.ModelProto, operands: dict[str, Array]) -> None:
    """Converts at the model's edges, since an .npy file cannot hold bfloat16."""
    graph = model.graph
    nodes = list(graph.node)
    for info in graph.input:
        nodes.insert(0, helper.make_node("Cast", [f"{info.name}_f32"], [info.name], to=16))
        operands[f"{info.name}_f32"] = operands.pop(info.name).astype(F32)
        info.CopyFrom(describe(f"{info.name}_f32", operands[f"{info.name}_f32"]))
    for info in graph.output:
        if info.type.tensor_type.elem_type == TensorProto.BFLOAT16:
            nodes.append(helper.make_node("Cast", [info.name], [f"{info.name}_f32"], to=1))
            info.CopyFrom(onnx.ValueInfoProto(name=f"{info.name}_f32"))
    graph.CopyFrom(
        helper.make_graph(nodes, graph.name, graph.input, graph.output, graph.initializer)
    )


def run(
    folder: Path, model: onnx.ModelProto, operands: dict[str, Array], is_constant: bool = False
) -> list[Array]:
    if operands["x"].dtype == BFLOAT16:
        replace_bfloat16(model, operands := dict(operands))
    if is_constant:
        model.graph.initializer.extend(numpy_helper.from_array(v, k) for k, v in operands.items())
    onnx.save(model, folder / "model.onnx")
    inputs = [] if is_constant else list(operands.values())
    return Runner(folder, []).run(folder / "model.onnx", inputs, threads=1)


def compare(cases: list[Case], actual: list[Array], expected: list[Array], limit: float) -> None:
    producers = [case for case in cases for _ in case.node.output]
    wrong = []
    for case, got, wanted in zip(producers, actual, expected, strict=True):
        own = max(limit, 1e-6) if case.node.op_type in ROUNDED_IN_REFERENCE else limit
        if got.shape != wanted.shape or not np.allclose(got, wanted, own, own, equal_nan=True):
            wrong.append(f"{case.label}: {got.tolist()} is not {wanted.tolist()}")
    assert not wrong, "\n".join(wrong)


def evaluate(case: Case, operands: dict[str, Array]) -> list[Array]:
    """ONNX's reference, in f64 wherever it would otherwise round or refuse the type."""
    dtype, operator = operands["x"].dtype, case.node.op_type
    model = build_model([case], operands, NEWEST)
    # The reference fails on these scalars.
    if case.label in ("Softsign(s)", "ReduceLogSumExp(s)") and operands["s"].ndim == 0:
        return [evaluate(case, operands | {"s": operands["s"].reshape(1)})[0].reshape(())]
    is_real = operator in ("ReduceL2", "ReduceLogSum", "ReduceLogSumExp") or (
        operator == "Resize" and dtype.kind == "b"
    )
    if is_real or dtype.name in TOLERANCES:
        operands = {name: array.astype(np.float64) for name, array in operands.items()}
    results = [np.asarray(result) for result in ReferenceEvaluator(model).run(None, operands)]
    return [results[0].astype(dtype)] if is_real and dtype.name not in TOLERANCES else results


@pytest.mark.parametrize("is_constant", [False, True], ids=["computed", "folded"])
@pytest.mark.parametrize("dtype", [*map(np.dtype, "?efd"), BFLOAT16, *INTEGERS], ids=str)
def test_types(tmp_path: Path, dtype: np.dtype[np.generic], is_constant: bool) -> None:
    operands = draw_operands(dtype, batch=2)
    cases = [case for case in CASES if is_valid(case, operands, NEWEST)]
    assert len(cases) > 40
    actual = run(tmp_path, build_model(cases, operands, NEWEST), operands, is_constant)
    expected = [result for case in cases for result in evaluate(case, operands)]
    compare(cases, actual, expected, TOLERANCES.get(dtype.name, 0))


def test_empty_batch(tmp_path: Path) -> None:
    operands = draw_operands(F32, batch=0)
    cases = [
        case
        for case in CASES
        # The first two are not empty, and ONNX infers no shape for the third.
        if case.node.op_type not in ("Shape", "Size", "GroupNormalization")
        and any(name in operands and operands[name].size == 0 for name in case.node.input)
        and is_valid(case, operands, NEWEST)
    ]
    assert len(cases) > 100
    model = build_model(cases, operands, NEWEST)
    shapes = [
        [dim.dim_value for dim in out.type.tensor_type.shape.dim] for out in model.graph.output
    ]
    compare(cases, run(tmp_path, model, operands), [np.empty(shape) for shape in shapes], 0)


@pytest.mark.parametrize("opset", range(7, NEWEST))
def test_old_opsets(tmp_path: Path, opset: int) -> None:
    """Takes the versions that the next opset replaces. ONNX Runtime starts at opset 7."""
    operands = draw_operands(F32, batch=2)
    cases = [
        case
        for case in CASES
        if is_valid(case, operands, opset)
        and onnx.defs.get_schema(case.node.op_type, opset + 1).since_version > opset
    ]
    if not cases:
        pytest.skip("the next opset changes none of the operators")
    model = build_model(cases, operands, opset)
    compare(cases, run(tmp_path, model, operands), run_onnxruntime(model, operands), 1e-5)
